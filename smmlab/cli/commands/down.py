from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, playbook_options
from smmlab.cli.run_playbook import finish, play
from smmlab.core.places import Lab


@click.command()
@playbook_options
@click.pass_obj
def command(lab: Lab, **options: Unpack[PlaybookOptions]) -> None:
    """Shut down the VMs that `up` started. Disks, keys and results stay.

    Without --limit, that includes those which have since left the inventory.

    Example: smmlab down
    """
    finish(play(lab, "down", {}, needs_hosts=False, **options))
