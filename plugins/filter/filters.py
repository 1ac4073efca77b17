"""Values that the roles' defaults and templates take from Python."""

import shlex
from collections.abc import Callable

from smmlab.ansible.lab_directory import lab_of_source
from smmlab.core.host_kinds import groups_where, kind_fields
from smmlab.core.modes import all_modes
from smmlab.core.packages import package_list
from smmlab.hosts.vm.network import ssh_config


def vm_ssh_arguments(host: str, inventory: str) -> str:
    return shlex.join(["-F", str(ssh_config(lab_of_source(str(inventory)), host))])


def usual_flash_host(programmer: str, host: str) -> str:
    return host if programmer.partition(":")[0] == "internal" else "localhost"


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "kind": kind_fields,
            "groups_where": groups_where,
            "vm_ssh_arguments": vm_ssh_arguments,
            "usual_flash_host": usual_flash_host,
            "package_list": package_list,
            "port": lambda mode: all_modes()[mode].port,
        }
