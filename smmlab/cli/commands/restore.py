from pathlib import Path
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, flash_options
from smmlab.cli.run_playbook import finish, play
from smmlab.core.errors import LabError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab
from smmlab.provision.flash import backups
from smmlab.provision.flash.record import Journal


@click.command()
@click.argument("backup", default="")
@click.option("--list", "only_list", is_flag=True, help="List every host's backups.")
@click.option("--rescue", is_flag=True, help="Use the rescue programmer, even if the host answers.")
@flash_options
@click.pass_obj
def command(
    lab: Lab,
    backup: str,
    only_list: bool,
    rescue: bool,
    yes: bool,
    clip_on: str,
    **options: Unpack[PlaybookOptions],
) -> None:
    """Put a backup on one host's chip: BACKUP, or what it held before it was last flashed.

    Example: smmlab restore --limit x200 --yes
    """
    if only_list:
        require_lab(lab)
        click.echo("\n".join(_listing(lab)) or "There are no backups.")
        return
    variables = {
        "flash_yes": yes,
        "flash_clip_on": clip_on,
        "flash_backup": backup,
        "flash_by_rescue": rescue,
    }
    finish(play(lab, "restore", variables, **options))


def _listing(lab: Lab) -> list[str]:
    lines = []
    copies = backups.second_copies(lab)
    for host in sorted({*backups.hosts_with_backups(lab), backups.UNKNOWN_HOST}):
        record = Journal(lab, host).record
        default = record.fallback or backups.first_firmware(lab, host)
        if host == backups.UNKNOWN_HOST:
            default = None
        lines += _section(host, lab.backups / host, default)
        lines += _section(f"{host}, second copies in {copies / host}", copies / host, default)
        if record.damaged:
            lines.append(f"{host}: {record.broken}")
    for folder in sorted(copies.parent.glob("*/*/")):
        if folder.parent != copies:
            title = f"{folder.name} of another lab directory: to use one, copy it from {folder}"
            lines += _section(f"{title} to backups/HOST/", folder, None)
    return lines


def _section(title: str, folder: Path, default: str | None) -> list[str]:
    lines = []
    for path in backups.backups_in(folder):
        try:
            what = backups.describe(backups.load_backup(path))
        except LabError:
            what = "DAMAGED"
        mark = " (the default)" if path.name == default else ""
        lines.append(f"  {path.name}  {what}{mark}")
    return [title, *lines] if lines else []
