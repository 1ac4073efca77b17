import json
from collections.abc import Iterator
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, json_option, playbook_options
from smmlab.cli.run_playbook import finish, play
from smmlab.core.places import Lab
from smmlab.results.integrity_checks import IntegrityCheck

_STORED_ONLY = {"format", "time", "lab", "smmlab", "imported", "build"}
_COLOURS = {"intact": "green", "changed": "red", "failed": "red"}


@click.command()
@json_option
@playbook_options
@click.pass_obj
def command(lab: Lab, as_json: bool, **options: Unpack[PlaybookOptions]) -> None:
    """Ask each host's monitor in SMM whether its kernel has changed since it booted.

    It exits 1 if one has, or if a monitor gives no fresh verdict.

    Example: smmlab integrity --json
    """
    outcome = play(lab, "integrity", {}, quiet=as_json, **options)
    found = map(IntegrityCheck.model_validate, outcome.answers.get("integrity", []))
    checks = sorted(found, key=lambda each: each.host)
    if as_json:
        rows = [each.model_dump(exclude=_STORED_ONLY) | {"machine": each.kind} for each in checks]
        click.echo(json.dumps(rows, indent=2))
    else:
        for check in checks:
            click.echo("\n".join(_lines(check)))
        for report in outcome.answers.get("report", []):
            click.echo(f"\nReport: {report}")
    finish(outcome)


def _lines(check: IntegrityCheck) -> Iterator[str]:
    outcome = click.style(check.outcome, fg=_COLOURS.get(check.outcome))
    yield f"\n{click.style(check.title, bold=True)}: {outcome}"
    yield f"  {check.reason or f'all {check.pages:,} pages are as they were enrolled'}"
    yield from (f"    {page.description}" for page in check.changes)
