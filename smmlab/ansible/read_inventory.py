"""The inventory as Ansible reads it, for those who run no playbook."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from smmlab.ansible.request import Request, launching
from smmlab.core.errors import UsageError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab


@dataclass(frozen=True)
class InventoryHost:
    name: str
    groups: frozenset[str]
    variables: dict[str, object]
    kind_fault: str | None = None  # how its groups or variables contradict its kind


def read_inventory(lab: Lab, flags: Sequence[str] = ()) -> list[InventoryHost]:
    hosts = ask_ansible(lab, Request("inventory", flags))
    return [
        InventoryHost(it["name"], frozenset(it["groups"]), it["variables"], it["kind_fault"])
        for it in hosts
    ]


def ask_ansible(lab: Lab, request: Request) -> Any:
    require_lab(lab)
    with launching(lab, request) as launch:
        launch.start({}, stdout=subprocess.DEVNULL).wait()
        reply = launch.reply()
    if reply is None:
        raise UsageError(f"Ansible cannot read {lab.inventory}; its reason is above")
    return reply
