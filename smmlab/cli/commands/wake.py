from pathlib import Path
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, playbook_options
from smmlab.cli.password_files import given_password, in_memory, password_file_option
from smmlab.cli.run_playbook import play_on_guarded_hosts
from smmlab.core.places import Lab
from smmlab.provision.sleep_guard.record import require_one_password


@click.command()
@password_file_option
@playbook_options
@click.pass_obj
def command(lab: Lab, password_file: Path | None, **options: Unpack[PlaybookOptions]) -> None:
    """Wake each host that has sleep_guard, and unlock its key.

    It exits 1 if the key stays locked, or is deleted.

    Example: smmlab wake --password-file password.txt
    """
    if not options.get("limit"):
        require_one_password(lab)
    passwords = in_memory([given_password(password_file, twice=False)])
    play_on_guarded_hosts(lab, "wake", {"sleep_password_file": passwords}, **options)
