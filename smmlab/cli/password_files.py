"""Handing passwords to a playbook, which gets only the name of a file in this process's memory."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from smmlab.core.errors import UsageError
from smmlab.provision.sleep_guard.passwords import read_password

password_file_option = click.option(
    "--password-file",
    type=click.Path(path_type=Path, readable=False),
    help="A file that holds the password. Without it, the command asks.",
)


def in_memory(passwords: Sequence[str]) -> str:
    """Empty for no passwords."""
    if not passwords:
        return ""
    descriptor = os.memfd_create("passwords")
    os.write(descriptor, "\n".join(passwords).encode(errors="surrogateescape"))
    return f"/proc/{os.getpid()}/fd/{descriptor}"


def given_password(file: Path | None, *, twice: bool) -> str:
    if file:
        return read_password(file)
    if not os.isatty(0):
        raise UsageError("there is no terminal to ask for the password on. Give --password-file")
    while not (typed := ask("Password", twice=twice)):
        click.echo("It cannot be empty.", err=True)
    return typed


def ask(prompt: str, *, twice: bool) -> str:
    typed = click.prompt(
        prompt, "", hide_input=True, confirmation_prompt=twice, show_default=False, err=True
    )
    return str(typed).strip()
