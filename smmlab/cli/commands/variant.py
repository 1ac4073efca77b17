import click

from smmlab.cli import completion
from smmlab.cli.options import variant_name
from smmlab.core.errors import UsageError, unknown
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab
from smmlab.firmware.commits import find_ref
from smmlab.provision.variants.new import make_variant
from smmlab.results.records import DEFAULT_VARIANT, Variant
from smmlab.results.store import run_folder


@click.group()
def command() -> None:
    """Make a build of your own, to compare with the shipped one.

    Example: smmlab variant new faster
    """


@command.command()
@click.argument("name", type=variant_name)
@click.option("--ref", metavar="REF", help="Start from that commit, not the installed sources.")
@click.option(
    "--repository",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="smmlab's git repository, if smmlab does not run from it.",
)
@click.option(
    "--from",
    "run",
    metavar="RUN",
    shell_complete=completion.runs,
    help="Copy the variant of this name that the run kept.",
)
@click.pass_obj
def new(lab: Lab, name: str, ref: str | None, repository: str | None, run: str | None) -> None:
    """Make variants/NAME/, with a tree of sources to edit.

    Example: smmlab variant new faster
    """
    require_lab(lab)
    if name == DEFAULT_VARIANT:
        raise UsageError(f"{name} is the shipped build. Choose another name")
    if ref and run:
        raise click.UsageError("--from takes the commit from that run, so leave --ref out")
    start = Variant()
    if run:
        kept = run_folder(lab, run).read_run().variants
        if name not in kept:
            raise UsageError(unknown("variant", name, kept) if kept else f"{run} has no variants")
        start = kept[name]
    if ref := ref or start.commit:
        repository = repository or start.repository
        found = {"commit": find_ref(lab, ref, repository)[1], "repository": repository}
        start = start.model_copy(update=found)
    elif repository:
        raise click.UsageError("--repository goes with --ref")
    source = make_variant(lab, name, start)
    if run:
        click.echo(f"Read {source.parent}, as it is code. Then: smmlab run --like {run}")
    else:
        click.echo(f"Edit {source}. Then: smmlab compare --variants {DEFAULT_VARIANT} {name}")
