"""The inventory as Ansible reads it, for those who run no playbook."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from smmlab.ansible.playbook import ansible_environment
from smmlab.core.errors import UsageError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab


@dataclass(frozen=True)
class InventoryHost:
    name: str
    groups: frozenset[str]
    variables: dict[str, object]


def read_inventory(lab: Lab) -> list[InventoryHost]:
    require_lab(lab)
    argv = [sys.executable, "-P", "-m", "ansible.cli.inventory", "-i", lab.inventory.name, "--list"]
    done = subprocess.run(
        argv, cwd=lab.root, env=ansible_environment(lab), input="", capture_output=True, text=True
    )
    if done.returncode:
        said = next((line for line in done.stderr.splitlines() if "plugin:" in line), done.stderr)
        cause = re.sub(r', found "<class .*', "", said.partition("plugin: ")[2] or said)
        raise UsageError(f"Ansible cannot read {lab.inventory}: {cause}")
    listing = json.loads(done.stdout, object_hook=lambda it: it.get("__ansible_unsafe", it))
    groups: dict[str, set[str]] = {}
    for group in listing:
        for host in _members(listing, group):
            groups.setdefault(host, set()).add(group)
    variables = listing["_meta"]["hostvars"]
    return [
        InventoryHost(name, frozenset(groups[name]), variables.get(name, {})) for name in groups
    ]


def _members(listing: dict[str, Any], group: str) -> Iterator[str]:
    yield from listing.get(group, {}).get("hosts", ())
    for child in listing.get(group, {}).get("children", ()):
        yield from _members(listing, child)
