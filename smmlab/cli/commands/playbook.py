from pathlib import Path
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, check_option, playbook_options
from smmlab.cli.run_playbook import finish, play
from smmlab.cli.summary import check_summary
from smmlab.core.places import Lab


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@check_option
@playbook_options
@click.pass_obj
def command(lab: Lab, file: Path, **options: Unpack[PlaybookOptions]) -> None:
    """Run a playbook of your own, while holding the lab's lock and its hosts' leases.

    Example: smmlab playbook site.yml --limit vm1
    """
    outcome = play(lab, file.absolute(), {}, needs_hosts=False, **options)
    finish(outcome, lab)
    if options["check"]:
        click.echo(check_summary(outcome))
