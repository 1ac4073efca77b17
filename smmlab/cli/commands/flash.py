from pathlib import Path
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, flash_options
from smmlab.cli.run_playbook import finish, play
from smmlab.core.places import Lab


@click.command()
@click.option(
    "--rom",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Your own ROM, in place of the lab's build.",
)
@flash_options
@click.pass_obj
def command(
    lab: Lab, rom: Path | None, yes: bool, clip_on: str, **options: Unpack[PlaybookOptions]
) -> None:
    """Back up each host's chip, write its firmware, and confirm that it boots.

    Example: smmlab flash --limit x200 --yes
    """
    variables = {"flash_yes": yes, "flash_clip_on": clip_on, "flash_rom": str(rom or "")}
    finish(play(lab, "flash", variables, **options))
