from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, check_option, playbook_options, yes_option
from smmlab.cli.run_playbook import finish, play
from smmlab.cli.summary import check_summary, show_answers
from smmlab.core.places import Lab


@click.command()
@click.option("--no-run", is_flag=True, help="Stop once the servers are deployed.")
@yes_option
@check_option
@playbook_options
@click.pass_obj
def command(lab: Lab, no_run: bool, yes: bool, **options: Unpack[PlaybookOptions]) -> None:
    """Build, flash, boot, deploy, measure briefly, scan, attest, audit and report.

    It exits 1, once the report is written, if a key leaks or any other step fails.

    Example: smmlab up --no-run --limit vm1
    """
    playbook = "converge" if no_run else "site"
    outcome = play(lab, playbook, {"flash_yes": yes}, **options)
    if options["check"]:
        finish(outcome)
        click.echo(check_summary(outcome))
        return
    show_answers(lab, outcome)
    finish(outcome, lab)
    if no_run:
        click.echo("\nThe lab is up." + ("" if outcome.changed else " Nothing changed."))
