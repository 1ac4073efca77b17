"""The flags that a command hands on to Ansible."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., None])
_KEY = "smmlab.ansible_flags"


def ansible_flags() -> list[str]:
    """Those that the running command was given. Their paths are absolute."""
    return list(click.get_current_context().meta.get(_KEY, []))


def _file(name: str) -> str:
    path = Path(name).expanduser().absolute()
    if not path.is_file():
        raise click.BadParameter(f"{name} is not a file")
    return str(path)


def _variables(text: str) -> str:
    if text.startswith("@"):
        return "@" + _file(text[1:])
    if "=" not in text and not text.startswith("{"):
        raise click.BadParameter("give NAME=VALUE, a mapping in YAML or JSON, or @FILE")
    return text


def _vault_id(text: str) -> str:
    label, at, source = text.partition("@") if "@" in text else ("", "", text)
    return label + at + (source if source == "prompt" else _file(source))


def host_pattern(text: str) -> str:
    """An option's type. A pattern may name files of hosts, each as @FILE."""
    return ",".join(f"@{_file(it[1:])}" if it[:1] == "@" else it for it in text.split(","))


def _option(*names: str, **details: Any) -> Callable[[Command], Command]:
    """The first of `names` is Ansible's."""

    def keep(context: click.Context, _: click.Parameter, given: bool | tuple[str, ...]) -> None:
        flags = context.meta.setdefault(_KEY, [])
        if isinstance(given, tuple):
            flags += [f"{names[0]}={value}" for value in given]
        elif given:
            flags.append(names[0])

    details["multiple" if "metavar" in details else "is_flag"] = True
    return click.option(*names, expose_value=False, callback=keep, **details)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


_A_FILE = {"metavar": "FILE", "type": _file, "shell_complete": click.Path().shell_complete}
inventory_flags = _together(
    _option(
        "--extra-vars", "-e", metavar="NAME=VALUE|@FILE", type=_variables, help="Set variables."
    ),
    _option("--ask-vault-pass", "--ask-vault-password", "-J", help="Ask for the vault's password."),
    _option("--vault-password-file", "--vault-pass-file", help="Read it from there.", **_A_FILE),
    _option("--vault-id", metavar="[LABEL@]FILE|prompt", type=_vault_id, help="One of several."),
)
login_flags = _together(
    _option("--ask-pass", "-k", help="Ask for the SSH password."),
    _option("--connection-password-file", help="Read it from there.", **_A_FILE),
    _option("--ask-become-pass", "-K", help="Ask for the password that makes the login root."),
    _option("--become-password-file", help="Read it from there.", **_A_FILE),
)
tag_flags = _together(
    _option("--tags", "-t", metavar="TAGS", help="Only the steps that have these tags."),
    _option("--skip-tags", metavar="TAGS", help="Leave out the steps that have these."),
)
diff_flag = _together(_option("--diff", "-D", help="Show how each changed file differs."))
