"""Says which of some Debian packages a machine lacks. It needs neither Python there nor root.

It returns them as `missing`. If there are any, it also returns as `prerequisites` what the apt
module itself would lack.
"""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Machine, Packages
from smmlab.core.packages import missing_on_controller, require_supported_controller
from smmlab.core.places import CONTROLLER
from smmlab.hosts.software import missing_packages

_FOR_THE_APT_MODULE = "python3-apt"


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, names: Packages, host: Machine) -> Result:
        shell = self.shell_on(host, root=False)
        asked = [*names, _FOR_THE_APT_MODULE]
        is_controller = host == CONTROLLER
        absent = missing_on_controller(asked) if is_controller else missing_packages(shell, asked)
        missing = [name for name in dict.fromkeys(names) if name in absent]
        if not missing:
            return {"missing": []}
        if is_controller:
            require_supported_controller(missing)
        where = "" if host == self.variables["inventory_hostname"] else f"on {host}, "
        listing = "".join(f"{name}\n" for name in missing)
        doing = "would install" if self._task.check_mode else "installing"
        return {
            "changed": bool(self._task.check_mode),
            "msg": f"{where}{doing}: {' '.join(missing)}",
            "diff": {"before": "", "after": listing} if self._task.diff else {},
            "missing": missing,
            "prerequisites": [_FOR_THE_APT_MODULE] if _FOR_THE_APT_MODULE in absent else [],
        }
