import sys

import click

from smmlab.cli import completion
from smmlab.cli.set_aside import say_set_aside
from smmlab.core.errors import UsageError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab
from smmlab.results.export.bundle_write import write_bundle
from smmlab.results.export.csv_table import export_csv


@click.command()
@click.argument("runs", metavar="[RUN]...", nargs=-1, shell_complete=completion.runs)
@click.option("--bundle", is_flag=True, help="Print a ZIP file for another lab to import.")
@click.option("--patches", is_flag=True, help="Put the text of the variants' patches in it.")
@click.pass_obj
def command(lab: Lab, runs: list[str], bundle: bool, patches: bool) -> None:
    """Print the samples of all runs, or of those named, as tidy CSV.

    A bundle also has their provenance, scans and audits.

    Example: smmlab export > samples.csv
    """
    if patches and not bundle:
        raise click.UsageError("--patches goes with --bundle")
    if not lab.results.is_dir():
        require_lab(lab)
    if not runs:
        say_set_aside(lab)
    if not bundle:
        # In any locale, since `import` reads no other 8-bit encoding.
        export_csv(lab, click.open_file("-", "w", encoding="utf-8"), runs)
    elif sys.stdout.isatty() or any(run.endswith((".zip", ".gz", ".tgz")) for run in runs):
        raise UsageError("a bundle goes to standard output: smmlab export --bundle > lab.zip")
    else:
        write_bundle(lab, sys.stdout.buffer, runs, with_patches=patches)
