import click

from smmlab.cli.options import host_options, wait_option, yes_option
from smmlab.cli.run_playbook import finish, install_if_sudo_must_ask, play, require_hosts
from smmlab.cli.summary import show_answers
from smmlab.core.places import Lab


@click.command()
@click.option("--no-run", is_flag=True, help="Stop once the servers are deployed.")
@yes_option
@wait_option
@host_options
@click.pass_obj
def command(
    lab: Lab, no_run: bool, yes: bool, wait: float, limit: str | None, verbose: int
) -> None:
    """Build, flash, boot, deploy, measure briefly, scan, attest, audit and report.

    It exits 1, once the report is written, if a key leaks or any other step fails.

    Example: smmlab up --no-run --limit vm1
    """
    install_if_sudo_must_ask(lab)
    playbook = "converge" if no_run else "site"
    outcome = play(lab, playbook, {"flash_yes": yes}, limit=limit, verbose=verbose, wait=wait)
    require_hosts(lab, outcome)
    show_answers(lab, outcome)
    finish(outcome, lab)
    if no_run:
        click.echo("\nThe lab is up." + ("" if outcome.changed else " Nothing changed."))
