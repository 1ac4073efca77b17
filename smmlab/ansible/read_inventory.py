"""The inventory as Ansible reads it, for those who run no playbook."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from smmlab.ansible.request import Request, launching
from smmlab.core.errors import UsageError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab


@dataclass(frozen=True)
class InventoryHost:
    name: str
    groups: frozenset[str]
    variables: dict[str, object]  # as written
    kind_fault: str | None = None  # how its groups or variables contradict its kind
    # The values of its templates and vaults, which may be secret.
    evaluated: dict[str, object] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, object]:
        return self.variables | self.evaluated


def read_inventory(lab: Lab, flags: Sequence[str] = ()) -> list[InventoryHost]:
    hosts = ask_ansible(lab, Request("inventory", flags))
    return [InventoryHost(**it | {"groups": frozenset(it["groups"])}) for it in hosts]


def ask_ansible(lab: Lab, request: Request) -> Any:
    require_lab(lab)
    with launching(lab, request) as launch:
        launch.start({}, stdout=subprocess.DEVNULL).wait()
        reply = launch.reply()
    if reply is None:
        raise UsageError(f"Ansible cannot read {lab.inventory}; its reason is above")
    return reply
