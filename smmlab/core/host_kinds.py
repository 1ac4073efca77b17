"""The kinds of host: their groups in the inventory, their defaults, and what may be done to them.

Playbooks and roles read this through the filters `kind` and `groups_where`.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from smmlab.core.places import CONTROLLER


@dataclass(frozen=True)
class Kind:
    """By default, nothing may be done to a host."""

    boards: Mapping[str, str]  # each of its groups, with the usual firmware_board there

    # The defaults of the variables of these names.
    firmware_source: str = "stock"
    flash_programmer: str = ""
    flash_chip: str = ""
    power_driver: str = "manual"

    is_lab_host: bool = True
    is_vm: bool = False  # the lab makes it, and its vm_host flashes it and sends its load
    is_laptop: bool = False  # the lab sets up its system, and can make its disk image
    is_dedicated: bool = False  # the lab may stop its timers, set its MTU and read all its memory
    may_flash: bool = False
    may_send_smi: bool = False
    may_switch_power: bool = False  # which includes a reboot

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(self.boards)

    def never(self, host: str, action: str) -> str:
        """Says why something is not done, as in `never("box", "flashed")`."""
        if not self.is_lab_host:
            return f"{host} is not one of the lab's hosts, so it is never {action}"
        return f"{host} is in the group {' or '.join(self.groups)}, so it is never {action}"


VM = Kind(
    boards={"vm": "q35"},
    firmware_source="coreboot",
    flash_programmer="dummy:emulate=MX25L6436,image=chip.bin",
    flash_chip="MX25L6405D",
    power_driver="qemu",
    is_vm=True,
    is_dedicated=True,
    may_flash=True,
    may_send_smi=True,
    may_switch_power=True,
)
LAPTOP = Kind(
    boards={"x200": "x200", "t60": "t60"},
    firmware_source="",  # nobody should replace its firmware by leaving a line out
    is_laptop=True,
    is_dedicated=True,
    may_flash=True,
    may_send_smi=True,
    may_switch_power=True,
)
LINUX = Kind(boards={"linux": ""})
# The controller, and machines that only hold a clip, run VMs or send load.
OTHER = Kind(boards={}, firmware_source="", is_lab_host=False)

KINDS = (VM, LAPTOP, LINUX)
GROUPS = tuple(group for kind in KINDS for group in kind.groups)


def kind_of(groups: Collection[str]) -> Kind:
    """Nothing may be done to a host that is in two of the groups. `group_fault` tells the user."""
    own = _own_groups(groups)
    if len(own) != 1:
        return OTHER
    return next(kind for kind in KINDS if own[0] in kind.groups)


def group_fault(host: str, groups: Collection[str]) -> str | None:
    own = _own_groups(groups)
    if len(own) > 1:
        return (
            f"{host} is in both {own[0]} and {own[1]}, and a host can be of only one kind. "
            "Take it out of one"
        )
    if host == CONTROLLER and own:
        return (
            f"{host} is the lab's name for the controller, so it cannot be in the group {own[0]}. "
            "Give that host another name"
        )
    if "lab" in groups and not own:
        return f"{host} is in the group lab, so it must be in {group_list()} too"
    return None


def kind_fields(groups: Collection[str]) -> dict[str, object]:
    """The kind of a host in these groups, as a template sees it."""
    fields = asdict(kind_of(groups))
    boards = fields.pop("boards")
    return fields | {"board": next((boards[group] for group in groups if group in boards), "")}


def groups_where(field: str) -> list[str]:
    """The groups of the kinds for which that field is true."""
    return [group for kind in KINDS if getattr(kind, field) for group in kind.groups]


def group_list(field: str = "is_lab_host") -> str:
    """For a message, as in "x200 or t60"."""
    *others, last = groups_where(field)
    return f"{', '.join(others)} or {last}" if others else last


def _own_groups(groups: Collection[str]) -> list[str]:
    return sorted(group for group in GROUPS if group in groups)
