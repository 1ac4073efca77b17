"""Values that the roles' defaults and templates take from Python."""

from collections.abc import Callable

from smmlab.ansible import own_playbooks
from smmlab.ansible.lab_directory import lab_of_source
from smmlab.core.host_kinds import groups_where, kind_fields
from smmlab.core.modes import all_modes
from smmlab.core.packages import package_list


def usual_flash_host(programmer: str, host: str) -> str:
    return host if programmer.partition(":")[0] == "internal" else "localhost"


def own_playbook(inventory_sources: list[str], stage: own_playbooks.Stage) -> str:
    return str(own_playbooks.own_playbook(lab_of_source(inventory_sources[0]), stage) or "")


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "kind": kind_fields,
            "groups_where": groups_where,
            "usual_flash_host": usual_flash_host,
            "package_list": package_list,
            "own_playbook": own_playbook,
            "port": lambda mode: all_modes()[mode].port,
        }
