"""A host's SSH settings, resolved as Ansible's own ssh connection resolves them."""

from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.plugins.loader import connection_loader

from smmlab.ansible.lab_directory import lab_of
from smmlab.hosts.kinds import host_kind
from smmlab.hosts.ssh import SshTarget
from smmlab.provision.laptop.login import with_image_login


def ssh_target(name: str, variables: Mapping[str, Any]) -> SshTarget:
    connection_loader.get("ssh", class_only=True)  # registers the options
    wanted = constants.config.get_plugin_vars("connection", "ssh")
    known = {variable: variables[variable] for variable in wanted if variable in variables}

    def option(key: str) -> Any:
        return constants.config.get_config_value(
            key, plugin_type="connection", plugin_name="ssh", variables=known
        )

    target = SshTarget(
        name=name,
        address=str(option("host") or name),
        port=option("port"),
        user=option("remote_user"),
        key_file=option("private_key_file"),
        check_host_key=option("host_key_checking"),
        executable=option("ssh_executable"),
        arguments=" ".join(option(f"ssh_{kind}args") or "" for kind in ("", "common_", "extra_")),
    )
    kind = host_kind(variables["group_names"])
    if not kind.can_boot_laptop_image or not variables.get("inventory_file"):
        return target
    return with_image_login(target, lab_of(variables))
