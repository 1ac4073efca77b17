"""Ansible accepts a misspelt tag, runs nothing for it, and reports success."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from ansible import constants, context
from ansible.playbook import Playbook
from ansible.playbook.block import Block

from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS, Lab

_SPECIAL = {"all", "always", "never", "tagged", "untagged"}


def check_tags(lab: Lab, loader: Any, variable_manager: Any) -> None:
    chosen = {*context.CLIARGS["tags"]} - _SPECIAL
    skipped = {*context.CLIARGS["skip_tags"]} - _SPECIAL - {*constants.TAGS_SKIP}
    if not chosen and not skipped:
        return
    playbooks = context.CLIARGS["args"]
    known = set(_in_user_files(lab, playbooks))
    for path in playbooks:
        for play in Playbook.load(path, variable_manager, loader).get_plays():
            known.update(_in_tasks(play.compile()))
    known -= _SPECIAL
    if unknown := sorted((chosen | skipped) - known):
        close = difflib.get_close_matches(unknown[0], known, n=1)
        listed = f"The tags are {', '.join(sorted(known))}" if known else "They have no tags"
        advice = f"Did you mean {close[0]}?" if close else listed
        raise UsageError(f"no step of this command has the tag {unknown[0]!r}. {advice}")


def _in_tasks(tasks: Iterable[Any]) -> Iterator[str]:
    for task in tasks:
        yield from map(str, task.tags)
        if isinstance(task, Block):
            yield from _in_tasks([*task.block, *task.rescue, *task.always])


def _in_user_files(lab: Lab, playbooks: Sequence[str]) -> Iterator[str]:
    """What a playbook includes while it runs, Ansible cannot list beforehand."""
    folders = {lab.root, *(Path(path).parent for path in playbooks)} - {ASSETS / "playbooks"}
    files = [path for each in folders for path in [*each.glob("*.y*ml"), *each.glob("tasks/*")]]
    roles = {*(each / "roles" for each in folders), *map(Path, constants.DEFAULT_ROLES_PATH)}
    files += [path for each in roles - {ASSETS / "roles"} for path in each.glob("*/tasks/**/*")]
    for path in files:
        with suppress(OSError, yaml.YAMLError):  # not every such file holds tasks
            yield from _in_yaml(yaml.load(path.read_bytes(), yaml.BaseLoader))


def _in_yaml(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        tags = node.get("tags", [])
        yield from map(str.strip, tags.split(",")) if isinstance(tags, str) else map(str, tags)
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _in_yaml(child)
