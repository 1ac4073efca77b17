from pathlib import Path
from typing import Unpack

import click

from smmlab.ansible.playbook import Outcome
from smmlab.cli import completion
from smmlab.cli.options import (
    PlaybookOptions,
    playbook_options,
    quick_option,
    repetitions_option,
    yes_option,
)
from smmlab.cli.run_playbook import finish, play
from smmlab.cli.summary import show_results
from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.experiment.dry_run import describe_plan
from smmlab.experiment.earlier_run import earlier_run, resumable_run
from smmlab.experiment.load import load_experiment
from smmlab.experiment.repetitions import with_repetitions
from smmlab.measure.resume import samples_left
from smmlab.provision.variants.of_runs import variants_of_plan, variants_to_repeat
from smmlab.report.analysis.differences import changes_between
from smmlab.results.labels import counted
from smmlab.results.records import Run
from smmlab.results.store import run_folder


@click.command()
@click.argument(
    "experiments", metavar="EXPERIMENT...", nargs=-1, shell_complete=completion.experiments
)
@quick_option
@repetitions_option
@click.option(
    "--like",
    metavar="RUN",
    shell_complete=completion.runs,
    help="Repeat that run's plan, and list what has changed.",
)
@click.option(
    "--resume",
    metavar="RUN",
    multiple=True,
    shell_complete=completion.runs,
    help="Finish that run. It may be given several times.",
)
@click.option("--dry-run", is_flag=True, help="Print the plan and touch no host.")
@yes_option
@playbook_options
@click.pass_obj
def command(
    lab: Lab,
    experiments: list[str],
    quick: bool,
    repetitions: int | None,
    like: str | None,
    resume: list[str],
    dry_run: bool,
    yes: bool,
    **options: Unpack[PlaybookOptions],
) -> None:
    """Run experiments, each a name or a file, on hosts that are up.

    Example: smmlab run handshake
    """
    if resume and (experiments or quick or like or repetitions):
        raise click.UsageError(
            "--resume takes the whole plan from that run. For several runs, repeat --resume"
        )
    if resume:
        _resume(lab, resume, options, dry_run=dry_run, yes=yes)
        return
    if like and (experiments or quick):
        raise click.UsageError("--like takes the whole plan from that run, so give it alone")
    if not (like or experiments):
        raise click.UsageError("name an experiment, such as handshake, or give --like RUN")
    earlier = earlier_run(lab, like) if like else None
    loaded = [load_experiment(name, lab) for name in experiments]
    plans = [(plan, str(each.path)) for each in loaded for plan in each.plans(quick=quick)]
    plans += [(earlier.plan, f"run {earlier.id}")] if earlier else []
    plans = [(with_repetitions(plan, repetitions or 0), source) for plan, source in plans]
    if dry_run:
        for plan, _ in plans:
            if earlier:
                variants_to_repeat(lab, earlier)
            else:
                variants_of_plan(lab, plan)
        click.echo("\n\n".join(describe_plan(plan, source) for plan, source in plans))
        return
    # The playbook runs in the lab directory, which need not be this one.
    names = [
        str(each.path.absolute()) if each.path == Path(name) else name
        for name, each in zip(experiments, loaded, strict=True)
    ]
    variables = {
        "bench_experiments": names,
        "bench_quick": quick,
        "flash_yes": yes,
        "bench_repetitions": repetitions or 0,
        "bench_like": earlier.id if earlier else "",
    }
    if earlier and not earlier.foreign and not options["limit"]:
        options["limit"] = ",".join(earlier.hosts)
    outcome = play(lab, "run", variables, **options)
    show_results(lab, outcome)
    if earlier:
        _show_changes(lab, earlier, outcome)
    finish(outcome, lab)


def _resume(
    lab: Lab, names: list[str], options: PlaybookOptions, *, dry_run: bool, yes: bool
) -> None:
    runs = [resumable_run(lab, name).id for name in names]
    left = {run: samples_left(run_folder(lab, run)) for run in runs}
    for name, counts in left.items():
        has_variants = run_folder(lab, name).read_run().variants
        last_step = "the return to the default" if has_variants else "the decision of its pilot"
        parts = [
            f"{counted(count, 'sample') if count else last_step} on {host}"
            for host, count in counts.items()
        ]
        click.echo(f"{name} lacks {', '.join(parts)}." if parts else f"{name} has nothing left.")
    hosts = dict.fromkeys(host for counts in left.values() for host in counts)
    if dry_run or not hosts:
        return
    variables = {
        "bench_resume": [name for name in left if left[name]],
        "bench_repetitions": 0,
        "flash_yes": yes,
    }
    limit = options["limit"]
    options["limit"] = limit or ",".join(hosts)
    outcome = play(lab, "run", variables, **options)
    show_results(lab, outcome)
    finish(outcome, lab)
    absent = {host for run in runs for host in samples_left(run_folder(lab, run))}
    if absent and not limit:
        raise LabError(f"{lab.inventory} no longer lists {', '.join(sorted(absent))}")


def _show_changes(lab: Lab, earlier: Run, outcome: Outcome) -> None:
    for run_id in outcome.runs:
        changes = changes_between(earlier, run_folder(lab, run_id).read_run())
        click.echo(f"\nChanged since {earlier.id}:")
        click.echo("\n".join(f"  {line}" for line in changes or ["nothing that the lab records"]))
