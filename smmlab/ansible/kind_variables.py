"""The variables for what a kind of host rules out, such as flashing a host in the group `linux`.

One that the host only inherits, as from [all:vars], is meant for other hosts and is ignored. One
that the host or its kind's group states is refused.
"""

from collections.abc import Collection

from ansible.template import trust_as_template
from ansible.vars.manager import VariableManager
from ansible.vars.plugins import get_vars_from_inventory_sources

from smmlab.ansible.variables import lab_variables
from smmlab.core.host_kinds import Kind, group_fault, kind_of

_HARMLESS = ("_timeout", "_console_command")
_ASKS_FOR_NOTHING = ("", "none", "false", "no", "stock", "manual")


def ruled_out_variables(kind: Kind) -> dict[str, str]:
    """Each with what is never done to such a host."""
    never: dict[str, str] = {}
    if kind.is_lab_host and not kind.may_flash:
        never |= {"firmware": "flashed", "flash": "flashed"}
    if kind.is_lab_host and not kind.may_switch_power:
        never |= {"power": "turned on or off"}
    names = [name for name in lab_variables() if not name.endswith(_HARMLESS)]
    return {name: never[role] for name in names if (role := name.partition("_")[0]) in never}


def forced_defaults(groups: Collection[str]) -> dict[str, object]:
    """The values that a host in these groups has, whatever it inherits."""
    defaults = {name: lab_variables()[name] for name in ruled_out_variables(kind_of(groups))}
    return {name: trust_as_template(v) if isinstance(v, str) else v for name, v in defaults.items()}


def kind_fault(manager: VariableManager, host: str, groups: Collection[str]) -> str | None:
    kind = kind_of(groups)
    ruled_out = ruled_out_variables(kind)
    own = _own_variables(manager, host, kind) if ruled_out else {}
    for name, action in ruled_out.items():
        if str(own.get(name, "")).lower() not in _ASKS_FOR_NOTHING:
            return f"{kind.never(host, action)}. Remove its {name} from the inventory"
    return group_fault(host, groups)


def _own_variables(manager: VariableManager, host: str, kind: Kind) -> dict[str, object]:
    """Those of the host itself and of its kind's group, wherever the inventory keeps them."""
    inventory, loader = manager._inventory, manager._loader
    groups = [inventory.groups[name] for name in kind.groups if name in inventory.groups]
    found: dict[str, object] = {}
    for owner in (*groups, inventory.get_host(host)):
        found |= owner.vars
        found |= get_vars_from_inventory_sources(loader, inventory._sources, [owner], "task")
    return found
