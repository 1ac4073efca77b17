import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from smmlab.cli.options import json_option
from smmlab.cli.set_aside import say_set_aside
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.core.text import printable
from smmlab.results.damage import collected_damage, report_damage
from smmlab.results.metric_directions import Better, add_directions

if TYPE_CHECKING:
    from smmlab.report.history.alarms import Review


@click.command()
@json_option
@click.option(
    "--accept", metavar="ALARM", multiple=True, help="This step is intended: stop alarming."
)
@click.option("--note", default="", metavar="TEXT", help="Why it is accepted, for the report.")
@click.option(
    "--higher-is-better", "higher", metavar="METRIC", multiple=True, help="Judge it so from now on."
)
@click.option("--lower-is-better", "lower", metavar="METRIC", multiple=True, help="Likewise.")
@click.pass_obj
def command(
    lab: Lab, as_json: bool, accept: list[str], note: str, higher: list[str], lower: list[str]
) -> None:
    """Look for regressions in the lab's history.

    It exits 1 for a confirmed regression, a host or cell that has stopped giving samples, or
    nights that have stopped.

    Example: smmlab check --accept 3fa9c1 --note "the new kernel's mitigations"
    """
    if note and not accept:
        raise click.UsageError("--note goes with --accept")
    # SciPy is slow to load.
    from smmlab.report.alarm_json import review_json
    from smmlab.report.history.alarms import accept_alarms, review

    if not lab.results.is_dir() and not lab.inventory.exists():
        raise UsageError(f"{lab.root} is not a lab directory. Name one with -C DIR")
    with collected_damage() as damage:
        found = review(lab)
    report_damage(*damage)
    say_set_aside(lab)
    if higher or lower:
        _state_directions(lab, found, higher, lower)
        found = review(lab)
    if accept:
        accept_alarms(lab, found, accept, note)
        found = review(lab)
    if as_json:
        damaged = [{"path": str(d.path.relative_to(lab.root)), "cause": d.cause} for d in damage]
        click.echo(json.dumps({**review_json(found), "damaged": damaged}, indent=2))
    else:
        click.echo("\n".join(_lines(found)))
    sys.exit(1 if found.confirmed or found.silences or found.no_night_since else 0)


def _state_directions(lab: Lab, found: "Review", higher: list[str], lower: list[str]) -> None:
    if both := set(higher) & set(lower):
        raise click.UsageError(f"{min(both)} cannot be better both higher and lower")
    judged = sorted({series.plan.main_metric for series in found.series})
    if unknown := [name for name in (*higher, *lower) if name not in judged]:
        known = printable(", ".join(judged)) or "none"
        raise UsageError(f"no series has the metric {unknown[0]!r}. Their metrics: {known}")
    better: dict[str, Better] = dict.fromkeys(higher, "higher")
    better |= dict.fromkeys(lower, "lower")
    add_directions(lab, better)


def _lines(found: "Review") -> Iterator[str]:
    from smmlab.report.text import alarm_wording as wording

    for alarm in found.alarms:
        colour = "yellow" if alarm.provisional else "red"
        yield click.style(printable(wording.headline(alarm)), fg=colour, bold=True)
        yield from (f"  {printable(line)}" for line in wording.details(alarm))
        yield ""
    yield from (click.style(printable(wording.silence(each)), fg="red") for each in found.silences)
    yield from (printable(wording.headline(alarm)) for alarm in found.accepted)
    if found.is_calm:
        yield wording.CALM
    yield from map(printable, wording.coverage(found))
