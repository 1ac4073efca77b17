"""Making a laptop's own Debian fit for the lab."""

from collections.abc import Sequence

from smmlab.core.errors import LabError
from smmlab.firmware.bootstrap import overlay_files
from smmlab.firmware.laptop_system import (
    GRUB_DROP_IN,
    KERNEL_ARGUMENT,
    OVERLAY,
    laptop_packages,
)
from smmlab.hosts.facts import Facts
from smmlab.hosts.grub import GRUB_MENU, has_grub
from smmlab.hosts.host import Host
from smmlab.hosts.software import ensure_packages, missing_packages, require_supported
from smmlab.hosts.sync import differing, sync_files
from smmlab.power.switch import Switch

_BY_HAND = f"Add {KERNEL_ARGUMENT} to the kernel's arguments in the boot loader that it uses"


def reason_to_skip(switch: Switch, facts: Facts | None) -> str | None:
    """Before flashing, a laptop may be off for its clip, or in a state that must be kept."""
    if facts is None:
        return "it does not answer"
    return None if switch.held_for is None else f"its power is on hold: {switch.held_for}"


def prepare(switch: Switch, facts: Facts, *, dry_run: bool) -> list[str]:
    """Returns what was done, or in a dry run what would be."""
    host = switch.host
    require_supported(host.name, facts)
    uses_grub = has_grub(host.shell)
    in_effect = _in_effect(facts)
    if not (in_effect or uses_grub):
        raise LabError(
            f"{host.name} has no GRUB (update-grub and {GRUB_MENU}). {_BY_HAND}, reboot it, "
            "and run this again"
        )
    missing = missing_packages(host.shell, laptop_packages())
    wanted = [file for file in overlay_files(OVERLAY) if uses_grub or file.path != GRUB_DROP_IN]
    stale = [file.path for file in differing(host.shell, wanted)]
    # By the menu too, so that an interrupted preparation is finished.
    update_grub = uses_grub and (GRUB_DROP_IN in stale or not in_effect or not _in_menu(host))
    if not dry_run:
        if stale:
            sync_files(host.shell, wanted)
            # It fails only where logind is not running, and then there is nothing to tell.
            host.shell.run(["systemctl", "kill", "--signal=HUP", "systemd-logind.service"])
        if missing:
            _install(host, missing)
        if update_grub:
            host.shell.run(["update-grub"], timeout=600).check()
        if not in_effect:
            _reboot_into_argument(switch)
        switch.driver.arm()
    steps = [f"write {path}" for path in stale]
    if missing:
        steps.append(f"install {' '.join(missing)}")
    if update_grub:
        steps.append("update GRUB's menu")
    if not in_effect:
        steps.append(f"reboot for {KERNEL_ARGUMENT}")
    return steps


def _in_effect(facts: Facts) -> bool:
    return KERNEL_ARGUMENT in facts.kernel_arguments.split()


def _in_menu(host: Host) -> bool:
    grep = ["grep", "--quiet", "--word-regexp", KERNEL_ARGUMENT, GRUB_MENU]
    return host.shell.run(grep).status == 0


def _install(host: Host, missing: Sequence[str]) -> None:
    if "nginx" in missing:
        # First, or its package would start it on port 80. The user's own nginx is left alone.
        host.shell.run(["systemctl", "mask", "nginx.service"]).check()
    ensure_packages(host.shell, missing, host.say)


def _reboot_into_argument(switch: Switch) -> None:
    name = switch.host.name
    if not _in_menu(switch.host):
        raise LabError(
            f"update-grub on {name} left {KERNEL_ARGUMENT} out of {GRUB_MENU}. A file after "
            f"{GRUB_DROP_IN} probably sets GRUB_CMDLINE_LINUX anew: add it there"
        )
    if not _in_effect(switch.reboot()):
        raise LabError(
            f"{name} rebooted without {KERNEL_ARGUMENT}, so it does not boot from {GRUB_MENU}. "
            f"{_BY_HAND}"
        )
