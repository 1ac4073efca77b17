import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

from smmlab.cli import completion
from smmlab.cli.options import json_option
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab
from smmlab.core.text import escape_controls, printable
from smmlab.results.annotations import annotate
from smmlab.results.labels import commit_label, counted
from smmlab.results.records import DEFAULT_VARIANT
from smmlab.results.store import INSPECTION_FOLDERS

_HEADINGS = ("RUN", "LABEL", "COMMIT", "HOSTS", "BUILD", "SAMPLES", "NOTE")
_MOST_LISTED = 3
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
    from smmlab.report.run_list import list_runs  # NumPy is slow to load

    runs = list(list_runs(lab))
    if as_json:
        click.echo(json.dumps(runs, indent=2))
    elif runs:
        click.echo("\n".join(_aligned([_HEADINGS, *map(_row, runs)])))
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


def _row(run: dict[str, Any]) -> list[str]:
    hosts = run["hosts"]
    builds = [build for host in hosts for build in host["builds"]]
    # An imported table may have given one, as a column.
    commits = [run["commit"]] if run["commit"] else [build["commit"] for build in builds]
    return [
        run["run"],
        run["label"] or "-",
        _few([commit_label(str(commit)) for commit in commits if commit]),
        _few([host["host"] for host in hosts]),
        _few(list(map(_build, builds))),
        ", ".join(_contents(run)),
        run["note"] or "",
    ]


def _build(build: dict[str, Any]) -> str:
    """The lab's own firmware goes by its build id."""
    firmware = str(build["firmware"] or "")
    if own := re.search(r"smmlab-([0-9a-f]{16})", firmware):
        firmware = own[1]
    variant = build["variant"]
    return firmware if variant in (None, DEFAULT_VARIANT) else f"{firmware} ({variant})".strip()


def _contents(run: dict[str, Any]) -> Iterator[str]:
    hosts = run["hosts"]
    if run["set_aside"]:
        yield "set aside"
    if hosts:
        yield f"{sum(host['valid'] for host in hosts)} valid"
    elif not (found := [name for name in INSPECTION_FOLDERS if run[name]]):
        yield "cannot be used"
    else:
        yield from (counted(run[name], name.removesuffix("s").replace("-", " ")) for name in found)
    if invalid := sum(host["invalid"] for host in hosts):
        yield f"{invalid} invalid"
    if not all(host["finished"] for host in hosts):
        yield "unfinished"


def _few(names: Sequence[str]) -> str:
    distinct = list(filter(None, dict.fromkeys(names)))
    more = len(distinct) - _MOST_LISTED
    return (", ".join(distinct[:_MOST_LISTED]) or "-") + (f" and {more} more" if more > 0 else "")


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A line for each row however long, so that grep finds a whole run."""
    shown = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in shown)
