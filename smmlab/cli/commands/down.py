import click

from smmlab.cli.options import host_options, wait_option
from smmlab.cli.run_playbook import finish, play
from smmlab.core.places import Lab


@click.command()
@wait_option
@host_options
@click.pass_obj
def command(lab: Lab, wait: float, limit: str | None, verbose: int) -> None:
    """Shut down the VMs that `up` started. Disks, keys and results stay.

    Without --limit, that includes those which have since left the inventory.

    Example: smmlab down
    """
    finish(play(lab, "down", {}, limit=limit, verbose=verbose, wait=wait))
