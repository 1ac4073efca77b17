from functools import partial
from pathlib import Path
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, playbook_options
from smmlab.cli.password_files import ask, given_password, in_memory, password_file_option
from smmlab.cli.run_playbook import play_on_guarded_hosts
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.provision.sleep_guard.passwords import MOST_GUESSES, USUAL_GUESSES, read_passwords


@click.command()
@click.option("--enrol", is_flag=True, help="Set the passwords for this boot, and stay awake.")
@password_file_option
@click.option(
    "--deletion-password-file",
    type=click.Path(path_type=Path, readable=False),
    help="A file of passwords that destroy the key, one on each line.",
)
@click.option(
    "--guesses",
    type=click.IntRange(1, MOST_GUESSES),
    help=f"So many wrong passwords in a row destroy the key. {USUAL_GUESSES} by default.",
)
@playbook_options
@click.pass_obj
def command(
    lab: Lab,
    enrol: bool,
    password_file: Path | None,
    deletion_password_file: Path | None,
    guesses: int | None,
    **options: Unpack[PlaybookOptions],
) -> None:
    """Suspend each host that has sleep_guard. Its key in SMM leaves memory until `wake`.

    Example: smmlab sleep --enrol --password-file password.txt
    """
    variables: dict[str, object] = {"sleep_enrol": enrol}
    if enrol:
        deletions = read_passwords(deletion_password_file) if deletion_password_file else []
        variables["sleep_password_file"] = in_memory([given_password(password_file, twice=True)])
        if not (password_file or deletions):
            deletions = list(iter(partial(ask, "A deletion password, or Enter", twice=True), ""))
        if deletions:
            variables["sleep_deletion_password_file"] = in_memory(deletions)
        if guesses:
            variables["sleep_guesses"] = guesses
    elif password_file or deletion_password_file or guesses:
        raise UsageError("going to sleep takes no password. To set one, add --enrol")
    play_on_guarded_hosts(lab, "sleep", variables, **options)
