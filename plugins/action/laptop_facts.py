"""Says whether a laptop may be set up now, and what it has already.

It returns `is_ready` and, if that is true, `has_python`, `has_grub`, `logind_obeys_lid`,
`argument_in_menu` and `argument_in_effect`. It refuses a host that is not a laptop.
"""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Power
from smmlab.core.errors import HostLostError, UsageError
from smmlab.hosts.grub import has_grub, is_in_menu
from smmlab.hosts.software import has_program
from smmlab.power.switch import Switch

_ASK_LOGIND = (
    *("busctl", "get-property", "org.freedesktop.login1", "/org/freedesktop/login1"),
    *("org.freedesktop.login1.Manager", "HandleLidSwitch"),
)


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        kernel_argument: Annotated[str, "The one that is looked for."],
        power: Power,
        only_if_ready: Annotated[bool, "Pass over a laptop that is off or on hold."] = False,
    ) -> Result:
        name, shell = self.host.name, self.host.shell
        if not self.host.kind.is_laptop:
            raise UsageError(f"{name} is not a laptop, so it is not set up as one")
        # Before flashing, a laptop may be off for its clip, or in a state that must be kept.
        may_pass_over = only_if_ready or self._task.check_mode
        switch = Switch(self.host, power)
        facts = switch.look()
        if facts is None:
            if may_pass_over:
                return _passed_over("it does not answer")
            raise HostLostError(f"{name} does not answer. `smmlab up` starts it")
        if may_pass_over and switch.held_for is not None:
            return _passed_over(f"its power is on hold: {switch.held_for}")
        return {
            "is_ready": True,
            "has_python": has_program(shell, "python3"),
            "logind_obeys_lid": shell.run(_ASK_LOGIND).stdout.strip() not in ("", 's "ignore"'),
            "has_grub": has_grub(shell),
            "argument_in_menu": is_in_menu(shell, kernel_argument),
            "argument_in_effect": kernel_argument in facts.kernel_arguments.split(),
        }


def _passed_over(reason: str) -> Result:
    return {"is_ready": False, "msg": f"passed over, as {reason}"}
