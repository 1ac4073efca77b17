"""The inventory as Ansible reads it, for those who run no playbook."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from smmlab.ansible.request import Request, launching
from smmlab.core.errors import UsageError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab


@dataclass(frozen=True)
class InventoryHost:
    name: str
    groups: frozenset[str]
    variables: dict[str, object]


def read_inventory(lab: Lab, flags: Sequence[str] = ()) -> list[InventoryHost]:
    require_lab(lab)
    with launching(lab, Request("inventory", [*flags, "no playbook"])) as launch:
        launch.start({}, stdout=subprocess.DEVNULL).wait()
        hosts = launch.reply()
    if hosts is None:
        raise UsageError(f"Ansible cannot read {lab.inventory}; its reason is above")
    return [InventoryHost(it["name"], frozenset(it["groups"]), it["variables"]) for it in hosts]
