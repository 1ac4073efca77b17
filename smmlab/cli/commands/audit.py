import json
from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, json_option, playbook_options
from smmlab.cli.password_files import in_memory
from smmlab.cli.run_playbook import finish, play
from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.provision.sleep_guard.passwords import read_password
from smmlab.results.audits import Audit


@click.command()
@click.option(
    "--password-file",
    type=click.Path(path_type=Path, readable=False),
    help="A sleeping host's password, to search for it as typed too.",
)
@json_option
@playbook_options
@click.pass_obj
def command(
    lab: Lab, password_file: Path | None, as_json: bool, **options: Unpack[PlaybookOptions]
) -> None:
    """Look for each mode's key in the memory of the lab's hosts, and read their locks.

    It exits 1 if a key is found where it must not be, or missed where it must be.

    Example: smmlab audit --limit vm1
    """
    given = (
        {"sleep_password_file": in_memory([read_password(password_file)])} if password_file else {}
    )
    outcome = play(lab, "audit", given, quiet=as_json, **options)
    found = map(Audit.model_validate, outcome.answers.get("audit", []))
    audits = sorted(found, key=lambda each: each.host)
    if as_json:
        click.echo(json.dumps([row for audit in audits for row in _rows(audit)], indent=2))
    else:
        for audit in audits:
            click.echo("\n".join(_lines(audit)))
        for report in outcome.answers.get("report", []):
            click.echo(f"\nReport: {report}")
    finish(outcome)


def _rows(audit: Audit) -> Iterator[dict[str, object]]:
    for finding in audit.findings:
        row = {"host": audit.host, "emulated": audit.emulated, "machine": audit.kind}
        row |= finding.model_dump(include={"mode", "vantage", "found", "expected", "reason"})
        if finding.vantage == "root" and all_modes()[finding.mode].key_holder == "firmware":
            row["locks"] = [lock.model_dump() for lock in audit.locks]
        yield row


def _lines(audit: Audit) -> Iterator[str]:
    yield click.style(f"\n{audit.title}", bold=True)
    yield f"  {'':<11}{''.join(f'{name:<15}' for name in audit.vantages)}".rstrip()
    for mode, row in audit.matrix.items():
        cells = (click.style(f"{f.verdict:<15}", fg="red" if f.is_wrong else None) for f in row)
        yield f"  {mode:<11}{''.join(cells)}"
    yield from (f"  {reason}" for reason in audit.reasons)
    if audit.locks:
        yield ""
    for lock in audit.locks:
        yield f"  {lock.name:<30}{lock.verdict:<9}{lock.detail}"
    if not audit.problems:
        yield "\n  Every search gave what its mode predicts."
