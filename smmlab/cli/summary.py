"""How a command that measured ends: a table or the two answers, and the report's path."""

import click
from rich.console import Console

from smmlab.ansible.playbook import Outcome
from smmlab.core.places import Lab
from smmlab.report.terminal.scans import scan_summary
from smmlab.results.inspections import read_inspections
from smmlab.results.labels import counted
from smmlab.results.scans import Scan, in_lab_order


def scans_of(lab: Lab, outcome: Outcome) -> list[Scan]:
    runs = outcome.answers.get("scan_run", [])
    return in_lab_order(each.found for each in read_inspections(lab, Scan, runs)) if runs else []


def show_results(lab: Lab, outcome: Outcome) -> None:
    if "report" not in outcome.answers:
        return
    from smmlab.report.terminal.run_table import summary_table  # pandas is slow to load

    click.echo()
    if outcome.runs:
        Console().print(summary_table(lab, outcome.runs))
    if scans := scans_of(lab, outcome):
        Console().print(scan_summary(scans))
    click.echo(f"Report: {outcome.answers['report'][0]}")


def show_answers(lab: Lab, outcome: Outcome) -> None:
    """What isolating the key costs and who could read it, as the report's first screen has it."""
    if "report" not in outcome.answers:
        return
    from smmlab.report.terminal.answers import answers_text  # pandas is slow to load

    if scans := scans_of(lab, outcome):
        Console().print(scan_summary(scans))
    Console().print(answers_text(lab))
    click.echo(f"Report: {outcome.answers['report'][0]}")


def check_summary(outcome: Outcome) -> str:
    if not outcome.changed:
        return "\nNothing would change."
    return f"\n{counted(outcome.changed, 'step')} would change something. Nothing was changed."
