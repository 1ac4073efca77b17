"""Gives the lab's playbooks the variables that a playbook in the lab directory would have."""

from pathlib import Path
from typing import Any

from ansible import context
from ansible.plugins.loader import vars_loader
from ansible.plugins.vars import BaseVarsPlugin

from smmlab.ansible.lab_directory import lab_of_source

DOCUMENTATION = """
name: lab_directory
short_description: Read the lab directory's C(group_vars) and C(host_vars)
description:
  - Ansible reads those folders beside the inventory and beside the playbook.
    If the inventory is in a folder of its own, this collection's playbooks would miss the lab's.
author: The smmlab authors
"""

_PLAYBOOKS = Path(__file__).resolve().parents[2] / "playbooks"


class VarsModule(BaseVarsPlugin):  # type: ignore[misc]
    is_stateless = True

    def get_vars(self, loader: Any, path: str, entities: Any) -> Any:
        sources = context.CLIARGS.get("inventory")
        if not sources or Path(path).resolve() != _PLAYBOOKS:
            return {}
        root = lab_of_source(str(sources[0])).root
        if any(Path(each).parent == root and Path(each).is_file() for each in sources):
            return {}  # they have been read, as the inventory's
        return vars_loader.get("host_group_vars").get_vars(loader, str(root), entities)
