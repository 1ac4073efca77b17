import click

from smmlab.cli import completion
from smmlab.core.errors import UsageError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab
from smmlab.core.text import escape_controls
from smmlab.experiment.importer.h2load_import import read_labels
from smmlab.experiment.importer.import_files import import_files


@click.command()
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, shell_complete=completion.files
)
@click.option("--lab", "other_lab", metavar="NAME", help="What to call the lab that sent them.")
@click.option("--host", metavar="HOST", help="For h2load's output: the host that was loaded.")
@click.option("--experiment", metavar="NAME", help="For h2load's output: its experiment.")
@click.option(
    "--factor", "factors", metavar="NAME=LEVEL", multiple=True, help="Its cell, such as mode=smm."
)
@click.option("--platform", metavar="NAME", help="Its host's platform, if the lab does not know.")
@click.option("--run", metavar="LABEL", help="Keep it apart from output imported before.")
@click.pass_obj
def command(
    lab: Lab, /, files: list[str], other_lab: str | None, factors: list[str], **labels: str | None
) -> None:
    """Add bundles, exported CSV or saved h2load output to the results. `-` is standard input.

    Example: smmlab import colleague.zip
    """
    if not lab.results.is_dir():
        require_lab(lab)
    try:
        told = import_files(lab, files, read_labels(labels, factors), other_lab)
    except UsageError as error:
        raise UsageError(f"{escape_controls(str(error))}\nNothing was imported.") from error
    click.echo("\n".join(map(escape_controls, told)))
