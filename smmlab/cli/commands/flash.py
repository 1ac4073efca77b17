from pathlib import Path

import click

from smmlab.cli import run_playbook
from smmlab.cli.options import check_option, clip_on_option, host_options, wait_option, yes_option
from smmlab.core.places import Lab


@click.command()
@click.option(
    "--rom",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Your own ROM, in place of the lab's build.",
)
@yes_option
@clip_on_option
@check_option
@wait_option
@host_options
@click.pass_obj
def command(
    lab: Lab,
    rom: Path | None,
    yes: bool,
    clip_on: str,
    check: bool,
    wait: float,
    limit: str | None,
    verbose: int,
) -> None:
    """Back up each host's chip, write its firmware, and confirm that it boots.

    Example: smmlab flash --limit x200 --yes
    """
    run_playbook.install_if_sudo_must_ask(lab)
    variables = {"flash_yes": yes, "flash_clip_on": clip_on, "flash_rom": str(rom or "")}
    outcome = run_playbook.play(
        lab, "flash", variables, limit=limit, verbose=verbose, check=check, wait=wait
    )
    run_playbook.require_hosts(lab, outcome)
    run_playbook.finish(outcome)
