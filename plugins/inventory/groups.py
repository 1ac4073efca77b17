"""Gives every inventory the group `lab`."""

from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin

from smmlab.core.host_kinds import GROUPS

DOCUMENTATION = """
name: groups
short_description: Add the group C(lab) to any inventory
description:
  - Adds a group for each kind of host, and the group C(lab) that holds them all.
  - It reads no source itself, and passes each on to the next plugin.
    So name it first in C(enable_plugins).
author: The smmlab authors
"""


class InventoryModule(BaseInventoryPlugin):  # type: ignore[misc]
    NAME = "smmlab.lab.groups"

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        inventory.add_group("lab")
        inventory.add_child("all", "lab")
        # A deeper group's variables win. This keeps each kind level with the user's own groups.
        inventory.groups["lab"].depth = 0
        for kind in GROUPS:
            inventory.add_group(kind)
            inventory.add_child("lab", kind)
        raise AnsibleParserError("it only adds the group lab, so another plugin has the reason")
