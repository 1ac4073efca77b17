from pathlib import Path
from typing import cast

import click

from smmlab.analysis.differences import changes_between
from smmlab.bridge.playbook import Outcome
from smmlab.cli.playing import finish, host_options, play, require_hosts
from smmlab.cli.summary import show_results
from smmlab.experiment.describing import describe_plan
from smmlab.experiment.earlier import earlier_run
from smmlab.experiment.loading import load_experiment
from smmlab.places import Lab
from smmlab.results.records import Run
from smmlab.results.store import run_folder


@click.command()
@click.argument("experiments", metavar="EXPERIMENT...", nargs=-1)
@click.option("--quick", is_flag=True, help="Run the short form, as `up` does.")
@click.option("--like", metavar="RUN", help="Repeat that run's plan, and list what has changed.")
@click.option("--dry-run", is_flag=True, help="Print the plan and touch no host.")
@host_options
@click.pass_obj
def command(
    lab: Lab,
    experiments: list[str],
    quick: bool,
    like: str | None,
    dry_run: bool,
    limit: str | None,
    verbose: int,
) -> None:
    """Run experiments, each a name or a file, on hosts that are up.

    Example: smmlab run handshake
    """
    if like and (experiments or quick):
        raise click.UsageError("--like takes the whole plan from that run, so give it alone")
    if not (like or experiments):
        raise click.UsageError("name an experiment, such as handshake, or give --like RUN")
    earlier = earlier_run(lab, like) if like else None
    loaded = [load_experiment(name, lab) for name in experiments]
    if dry_run:
        plans = [(plan, str(each.path)) for each in loaded for plan in each.plans(quick=quick)]
        plans += [(earlier.plan, f"run {earlier.id}")] if earlier else []
        click.echo("\n\n".join(describe_plan(plan, source) for plan, source in plans))
        return
    # The playbook runs in the lab directory, which need not be this one.
    names = [
        str(each.path.absolute()) if each.path == Path(name) else name
        for name, each in zip(experiments, loaded, strict=True)
    ]
    variables = {"bench_experiments": names, "bench_quick": quick, "bench_like": like or ""}
    limit = limit or (",".join(earlier.hosts) if earlier and not earlier.foreign else None)
    outcome = play(lab, "run", variables, limit=limit, verbose=verbose)
    require_hosts(lab, outcome)
    show_results(lab, outcome)
    if earlier:
        _show_changes(lab, earlier, outcome)
    finish(outcome)


def _show_changes(lab: Lab, earlier: Run, outcome: Outcome) -> None:
    for (run_id,) in cast(list[list[str]], outcome.answers.get("runs", [])):
        changes = changes_between(earlier, run_folder(lab, run_id).read_run())
        click.echo(f"\nChanged since {earlier.id}:")
        click.echo("\n".join(f"  {line}" for line in changes or ["nothing that the lab records"]))
