"""The user's Ansible configuration, with the few settings that the lab needs."""

import os
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from typing import Any

from ansible.config.manager import find_ini_config_file
from ansible.errors import AnsibleError

from smmlab.ansible.request import Request
from smmlab.core.errors import UsageError
from smmlab.core.inventory_setting import CONFIG_NAME
from smmlab.core.places import IMPORT_ROOT, NEW_LAB, Lab

_GROUPS_PLUGIN = "smmlab.lab.groups"
_SHIPPED = str(NEW_LAB / CONFIG_NAME)
# These take their values from the shipped ansible.cfg, if the user has set none.
_DEFAULTS = (
    "DEFAULT_TRANSPORT",
    "DEFAULT_FORKS",
    "DEFAULT_INTERNAL_POLL_INTERVAL",
    "INVENTORY_ANY_UNPARSED_IS_FAILED",
)
_PLUGIN_DEFAULTS = (
    ("connection", "ssh", "pipelining"),
    ("callback", "default", "result_format"),
)
# These hold for the lab's own playbooks, whatever the user has set.
_FIXED = {
    "DEFAULT_STRATEGY": "linear",
    "TASK_TIMEOUT": 0,
    "ANY_ERRORS_FATAL": False,  # a host that was cut short would count as deployed
    "DEFAULT_PRIVATE_ROLE_VARS": False,
    "RUN_VARS_PLUGINS": "demand",
    "TAGS_RUN": [],
    "TAGS_SKIP": [],
}


def load_configuration(lab: Lab, request: Request) -> None:
    """Ansible reads it once, when its constants are first imported."""
    constants = _import_constants(request.typed_in)
    for name in _DEFAULTS:
        if origin_of(name) == "default":
            constants.set_constant(name, constants.config.get_config_value(name, _SHIPPED))
    constants.COLLECTIONS_PATHS.append(str(IMPORT_ROOT))
    constants.DEFAULT_ROLES_PATH = _roles_path(lab, constants.DEFAULT_ROLES_PATH)
    constants.INVENTORY_ENABLED = _inventory_plugins(lab, constants.INVENTORY_ENABLED)
    for plugin in constants.config.get_config_value("VARIABLE_PLUGINS_ENABLED", _SHIPPED):
        if plugin not in constants.VARIABLE_PLUGINS_ENABLED:
            constants.VARIABLE_PLUGINS_ENABLED.append(plugin)
    _name_unused_inventory(lab, constants.DEFAULT_HOST_LIST)
    if request.runs_playbook:
        _choose_callbacks(constants, request)
    if request.job == "own playbook":
        _fix_settings(constants)


def origin_of(setting: str, **plugin: str) -> str:
    config = import_module("ansible.constants").config
    return str(config.get_config_value_and_origin(setting, **plugin)[1])


def complete_configuration() -> None:
    """What has to wait until Ansible can load plugins."""
    # Another smmlab.lab may be installed, or lie beside a playbook.
    own = IMPORT_ROOT / "ansible_collections" / "smmlab"
    import_module("ansible_collections.smmlab").__path__.insert(0, str(own))
    config = import_module("ansible.constants").config
    loaders = import_module("ansible.plugins.loader")
    for kind, name, option in _PLUGIN_DEFAULTS:
        getattr(loaders, f"{kind}_loader").get(name, class_only=True)  # registers the options
        plugin = {"plugin_type": kind, "plugin_name": name}
        if origin_of(option, **plugin) == "default":
            variable = config.get_configuration_definitions(kind, name)[option]["env"][-1]["name"]
            os.environ[variable] = str(config.get_config_value(option, _SHIPPED, **plugin))


def _import_constants(typed_in: str) -> Any:
    """The lab's ansible.cfg counts as the current one. Relative paths start at `typed_in`."""
    warnings: set[str] = set()
    path = find_ini_config_file(warnings) or _SHIPPED
    for warning in warnings:
        _warn(warning)
    stated = os.environ.get("ANSIBLE_CONFIG", "")
    os.environ["ANSIBLE_CONFIG"] = path
    try:
        with chdir(typed_in):
            return import_module("ansible.constants")
    except AnsibleError as error:
        raise UsageError(f"Ansible cannot use {path} or its variables: {error}") from error
    finally:
        del os.environ["ANSIBLE_CONFIG"]  # `Lab` would take ours for the user's choice
        if stated:
            os.environ["ANSIBLE_CONFIG"] = stated


def _roles_path(lab: Lab, stated: list[str]) -> list[str]:
    """The `roles` of the shipped ansible.cfg stands for the lab's."""
    own = str(lab.root / "roles")
    folders = [own if Path(folder) == NEW_LAB / "roles" else folder for folder in stated]
    return list(dict.fromkeys([*folders, own]))


def _inventory_plugins(lab: Lab, enabled: list[str]) -> list[str]:
    # Given both, Ansible would read faulty YAML as INI, and find hosts in it.
    only_yaml = all(path.suffix in (".yml", ".yaml") for path in lab.inventories)
    unwanted = [_GROUPS_PLUGIN, "ini"] if only_yaml else [_GROUPS_PLUGIN]
    return [_GROUPS_PLUGIN, *(name for name in enabled if name not in unwanted)]


def _name_unused_inventory(lab: Lab, stated: list[str]) -> None:
    origin = origin_of("DEFAULT_HOST_LIST")
    if origin in ("default", _SHIPPED, str(lab.root / CONFIG_NAME)):
        return
    if list(map(Path, stated)) != lab.inventories:
        _warn(f"The lab uses its own {lab.inventory}, and not the inventory of {origin}.")


def _choose_callbacks(constants: Any, request: Request) -> None:
    constants.CALLBACKS_ENABLED = [*(constants.CALLBACKS_ENABLED or ()), "smmlab.lab.outcome"]
    if origin_of("DEFAULT_STDOUT_CALLBACK") == "default" and "-v" not in request.arguments:
        constants.DEFAULT_STDOUT_CALLBACK = "smmlab.lab.progress"


def _fix_settings(constants: Any) -> None:
    if constants.DEFAULT_NO_LOG:
        raise UsageError(
            f"no_log is set for every task by {origin_of('DEFAULT_NO_LOG')}, which would hide each "
            "step's result from this command. Turn it off, with ANSIBLE_NO_LOG=false"
        )
    for name, value in _FIXED.items():
        if name.startswith("TAGS") and getattr(constants, name):
            _warn(f"The tags of {origin_of(name)} are not used. Give --tags or --skip-tags.")
        constants.set_constant(name, value)


def _warn(text: str) -> None:
    print(f"smmlab: {text}", file=sys.stderr)
