import json
from collections.abc import Iterator, Sequence

import click

from smmlab.cli import completion
from smmlab.cli.options import json_option
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab
from smmlab.core.text import escape_controls, printable
from smmlab.results.annotations import annotate

_runs_argument = click.argument(
    "runs", metavar="RUN...", nargs=-1, required=True, shell_complete=completion.runs
)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the runs with their commit, build and validity; or label, note or set one aside.

    Example: smmlab runs label latest before-the-fix
    """
    lab: Lab = context.obj
    if not lab.results.is_dir():
        require_lab(lab)
    if context.invoked_subcommand:
        if as_json:
            raise click.UsageError("--json is only for the list")
        return
    from smmlab.report.run_list import HEADINGS, list_runs, run_row  # NumPy is slow to load

    runs = list(list_runs(lab))
    if as_json:
        click.echo(json.dumps(runs, indent=2))
    elif runs:
        click.echo("\n".join(_aligned([HEADINGS, *map(run_row, runs)])))
    else:
        click.echo("There are no runs yet. `smmlab up` makes the first.")


@command.command()
@_runs_argument
@click.argument("text", metavar="LABEL")
@click.pass_obj
def label(lab: Lab, runs: list[str], text: str) -> None:
    """Give runs a name that works in place of their ids. '' removes it."""
    for run in annotate(lab, runs, label=text):
        click.echo(f"{run} is labelled {text}." if text else f"{run} has no label of yours.")


@command.command()
@click.argument("run", shell_complete=completion.runs)
@click.argument("text")
@click.pass_obj
def note(lab: Lab, run: str, text: str) -> None:
    """Keep a note with a run, in place of any that it has. '' removes it."""
    for each in annotate(lab, [run], note=escape_controls(text, keep="\n")):
        click.echo(f"{each} has {'that' if text else 'no'} note.")


@command.command("set-aside")
@_runs_argument
@click.pass_obj
def set_aside(lab: Lab, runs: list[str]) -> None:
    """Leave runs out of everything, unless they are named. Nothing is deleted."""
    for run in annotate(lab, runs, set_aside=True):
        click.echo(f"{run} is set aside. To undo that: smmlab runs bring-back {run}")


@command.command("bring-back")
@_runs_argument
@click.pass_obj
def bring_back(lab: Lab, runs: list[str]) -> None:
    """Let runs that were set aside count again."""
    for run in annotate(lab, runs, set_aside=False):
        click.echo(f"{run} counts.")


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A line for each row however long, so that grep finds a whole run."""
    shown = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in shown)
