"""Where the user has told Ansible that a lab's inventory is."""

import configparser
import os
from contextlib import suppress
from pathlib import Path

CONFIG_NAME = "ansible.cfg"


def stated_inventories(root: Path) -> list[Path]:
    """A setting from outside the lab counts only if it points inside.

    One that is meant for the user's other work would have the lab deploy to those machines.
    """
    from_outside = [_paths(os.environ.get("ANSIBLE_INVENTORY", ""), Path())]
    if named := os.environ.get("ANSIBLE_CONFIG"):
        from_outside.append(_in_config(Path(named).expanduser()))
    for paths in from_outside:
        if paths and all(root.absolute() in path.parents for path in paths):
            return paths
    return _in_config(root)


def anchor_variables() -> None:
    """Keep the meaning of their relative paths, as a command goes on to change directory."""
    if named := os.environ.get("ANSIBLE_CONFIG"):
        os.environ["ANSIBLE_CONFIG"] = str(Path(named).expanduser().absolute())
    if listed := os.environ.get("ANSIBLE_INVENTORY"):
        os.environ["ANSIBLE_INVENTORY"] = ",".join(map(str, _paths(listed, Path())))


def read_config(path: Path) -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(inline_comment_prefixes=(";",))
    with suppress(configparser.Error, UnicodeError):  # Ansible reports those
        parser.read(path, encoding="utf-8")
    return parser


def _in_config(path: Path) -> list[Path]:
    if path.is_dir():
        path /= CONFIG_NAME
    return _paths(read_config(path).get("defaults", "inventory", fallback=""), path.parent)


def _paths(listed: str, base: Path) -> list[Path]:
    names = (os.path.expandvars(name.strip()) for name in listed.split(",") if name.strip())
    return [Path(os.path.normpath(base.absolute() / Path(name).expanduser())) for name in names]
