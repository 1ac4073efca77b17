import shlex
from pathlib import Path

import click

from smmlab.core.errors import UsageError
from smmlab.core.files import write_atomically
from smmlab.core.places import ASSETS, Lab

_NOT_FOR_GIT = "/state/\n/logs/\n/results/\n/backups/\n/firmware-builds/out/\n"


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.pass_obj
def command(current: Lab, directory: Path) -> None:
    """Make a new lab directory, with one VM in its inventory.

    Example: smmlab init ~/lab
    """
    lab = Lab((current.root / directory).resolve())
    if lab.inventory.exists():
        raise UsageError(f"{lab.root} is already a lab directory, and was left as it is")
    schema = Lab(ASSETS).experiments / "schema.json"
    write_atomically(lab.experiments / schema.name, schema.read_bytes())
    if not (lab.root / ".gitignore").exists():
        write_atomically(lab.root / ".gitignore", _NOT_FOR_GIT)
    write_atomically(lab.inventory, Lab(ASSETS).inventory.read_bytes())
    click.echo(f"Made {lab.inventory}. Next: smmlab -C {shlex.quote(str(lab.root))} up")
