"""Which lab a playbook works on."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ansible import constants

from smmlab.ansible.request import LAB_VARIABLE
from smmlab.core.inventory_setting import CONFIG_NAME
from smmlab.core.places import Lab


def lab_of(variables: Mapping[str, Any]) -> Lab:
    """For a task's variables, or a host's."""
    # Ansible's implicit localhost has no inventory_file.
    return lab_of_source(
        str(variables.get("inventory_file") or variables["ansible_inventory_sources"][0])
    )


@cache
def lab_of_source(source: str) -> Lab:
    """The folder whose inventory that is, or else the one that holds it."""
    if chosen := os.environ.get(LAB_VARIABLE):
        return Lab(Path(chosen))
    path, config = Path(source), Path(constants.CONFIG_FILE or "")
    folders = [config.parent, *path.parents] if config.name == CONFIG_NAME else path.parents
    owners = [Lab(folder) for folder in folders if _is_listed(path, Lab(folder))]
    holder = Lab(path if path.is_dir() else path.parent)
    # A lab that has been used keeps its keys and its backups, wherever it is named from.
    used = [lab for lab in [*owners, holder] if lab.state.is_dir()]
    configured = [lab for lab in owners if (lab.root / CONFIG_NAME).exists()]
    return [*used, *configured, *owners, Lab(path.parent)][0]


def _is_listed(source: Path, lab: Lab) -> bool:
    return any(map(source.is_relative_to, lab.inventories))
