from pathlib import Path

import click

from smmlab.cli import completion
from smmlab.cli.options import latency
from smmlab.cli.set_aside import say_set_aside
from smmlab.core.places import Lab


@click.command()
@click.option("--runs", "named", is_flag=True, help="Use the runs that follow, not the latest.")
@click.argument("runs", metavar="[--runs RUN...]", nargs=-1, shell_complete=completion.runs)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write it there, where no later run replaces it.",
)
@click.option(
    "--latency-budget",
    metavar="TIME",
    type=latency,
    help="Say how much signing holds a core for no longer than this, such as 2ms.",
)
@click.option(
    "--figure-width",
    metavar="LENGTH",
    help="Such as 3.3in (the default), 8.5cm, 85mm or 241pt. Keep it in report.yml.",
)
@click.option(
    "--figure-style",
    metavar="NAME|FILE",
    help="A matplotlib style for the figures. Keep it in report.yml.",
)
@click.pass_obj
def command(
    lab: Lab,
    named: bool,
    runs: list[str],
    out: Path | None,
    latency_budget: float | None,
    figure_width: str | None,
    figure_style: str | None,
) -> None:
    """Write results/report/index.html, with its figures and tables, from the stored results.

    Example: smmlab report --runs 20260102T030405Z-handshake --out paper/
    """
    if named != bool(runs):
        raise click.UsageError("name runs as: --runs RUN...")
    from smmlab.report.figures.settings import load_format
    from smmlab.report.write_report import build_report  # SciPy is slow to load

    if not runs:
        say_set_aside(lab)
    form = load_format(lab, figure_width, figure_style)
    click.echo(f"Report: {build_report(lab, runs, out, latency_budget, form)}")
