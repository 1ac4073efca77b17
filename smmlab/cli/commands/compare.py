import json
from typing import Unpack

import click
from rich.console import Console

from smmlab.cli import completion
from smmlab.cli.options import (
    PlaybookOptions,
    json_option,
    plan_options,
    playbook_options,
    variant_name,
    yes_option,
)
from smmlab.cli.run_playbook import finish, play_planned
from smmlab.cli.set_aside import say_set_aside
from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.experiment.repetitions import with_repetitions
from smmlab.experiment.with_variants import with_modes, with_variants
from smmlab.measure.new_run import NewRun, Planned
from smmlab.provision.variants.of_runs import variants_of_plan

# The enclave behind its wall, and the same code with none.
_USUAL_MODES = ["inprocess", "smm"]


@click.command()
@click.argument("a", shell_complete=completion.runs_or_variants)
@click.argument("b", shell_complete=completion.runs_or_variants)
@click.argument("experiment", required=False, shell_complete=completion.experiments)
@click.option(
    "--variants", is_flag=True, help="A and B are variants: measure both. The flags below need it."
)
@json_option
@plan_options
@yes_option
@playbook_options
@click.pass_obj
def command(
    lab: Lab,
    a: str,
    b: str,
    experiment: str | None,
    variants: bool,
    as_json: bool,
    quick: bool,
    modes: list[str],
    repetitions: int | None,
    yes: bool,
    **options: Unpack[PlaybookOptions],
) -> None:
    """Set two hosts, platforms, runs or variants side by side.

    Variants are built, flashed, measured and audited. With no EXPERIMENT, their instructions are
    counted in the modes inprocess and smm.

    Example: smmlab compare --variants default 32-bit
    """
    if not variants:
        if any((experiment, quick, modes, repetitions, yes, *options.values())):
            raise click.UsageError("without --variants, it takes only A, B and --json")
        _compare_results(lab, a, b, as_json)
        return
    names = [variant_name(a), variant_name(b)]
    if names[0] == names[1]:
        raise click.UsageError("name two different variants")
    if experiment is None:
        experiment, quick, modes = "instructions", True, modes or _USUAL_MODES
    runs = []
    for whole in load_experiment(experiment, lab).plans(quick=quick):
        plan = with_variants(with_modes(whole, modes), names, "-vs-".join(names))
        plan = with_repetitions(plan, repetitions or 0)
        runs.append(NewRun(plan=plan, variants=variants_of_plan(lab, plan)))
    outcome = play_planned(lab, Planned(new=runs), {"flash_yes": yes}, quiet=as_json, **options)
    if outcome.runs and "report" in outcome.answers:
        _show_variants(lab, outcome.runs, outcome.answers["report"][0], as_json)
    finish(outcome, lab)


def _show_variants(lab: Lab, runs: list[str], report: str, as_json: bool) -> None:
    # SciPy is slow to load.
    from smmlab.report.analysis.selection import Selection
    from smmlab.report.terminal.variants import variants_json, variants_text

    if as_json:
        click.echo(json.dumps(variants_json(Selection(lab, runs)), indent=2))
    else:
        Console().print(variants_text(Selection(lab, runs)))
        click.echo(f"Report: {report}")


def _compare_results(lab: Lab, a: str, b: str, as_json: bool) -> None:
    from smmlab.report.analysis.comparison import compare
    from smmlab.report.terminal.compare import comparison_json, comparison_text

    say_set_aside(lab)
    pairs = compare(lab, a, b)
    if as_json:
        click.echo(json.dumps(comparison_json(pairs), indent=2))
    else:
        Console().print(comparison_text(pairs))
