import json
from collections.abc import Iterator
from typing import Unpack

import click

from smmlab.cli.options import PlaybookOptions, json_option, playbook_options
from smmlab.cli.run_playbook import finish, play
from smmlab.core.places import Lab
from smmlab.results.attestations import Attestation

_KEYS = {"host", "emulated", "outcome", "reason", "build_id", "checks", "pcrs"}
_COLOURS = {"passed": "green", "failed": "red"}


@click.command()
@click.option("--enrol", is_flag=True, help="First pin each TPM's key anew, trusting the host.")
@json_option
@playbook_options
@click.pass_obj
def command(lab: Lab, enrol: bool, as_json: bool, **options: Unpack[PlaybookOptions]) -> None:
    """Check by a TPM quote that each host runs its build, and serves the enclave's key.

    It exits 1 if a host fails. One with no TPM 2.0 reads "not available".

    Example: smmlab attest --limit vm1
    """
    outcome = play(lab, "attest", {"attest_enrol": enrol}, quiet=as_json, **options)
    found = map(Attestation.model_validate, outcome.answers.get("attestation", []))
    attestations = sorted(found, key=lambda each: each.host)
    if as_json:
        rows = [each.model_dump(include=_KEYS) | {"machine": each.kind} for each in attestations]
        click.echo(json.dumps(rows, indent=2))
    else:
        for attestation in attestations:
            click.echo("\n".join(_lines(attestation)))
        for report in outcome.answers.get("report", []):
            click.echo(f"\nReport: {report}")
    finish(outcome)


def _lines(attestation: Attestation) -> Iterator[str]:
    outcome = click.style(attestation.outcome, fg=_COLOURS.get(attestation.outcome))
    yield f"\n{click.style(attestation.title, bold=True)}: {outcome}"
    for check in attestation.checks:
        yield f"  {check.name:<40}{check.verdict:<9}{check.detail}"
    if not attestation.checks:
        yield f"  {attestation.reason}"
