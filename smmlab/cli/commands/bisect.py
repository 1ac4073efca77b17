import math
import shutil
import sys
from functools import partial
from typing import TYPE_CHECKING, Unpack

import click

from smmlab.ansible.playbook import INTERRUPTED, hold_lab
from smmlab.ansible.read_inventory import read_inventory
from smmlab.cli import completion
from smmlab.cli.ansible_flags import ansible_flags
from smmlab.cli.options import PlaybookOptions, host_options, plan_options, wait_option, yes_option
from smmlab.cli.run_playbook import finish, play_planned
from smmlab.core.errors import LabError, UsageError
from smmlab.core.host_kinds import kind_of
from smmlab.core.places import Lab
from smmlab.core.text import printable
from smmlab.experiment.earlier_run import one_plan
from smmlab.experiment.repetitions import with_repetitions
from smmlab.experiment.with_variants import with_modes, with_variants
from smmlab.firmware.commits import find_ref
from smmlab.measure.new_run import Planned
from smmlab.measure.order import most_variant_changes
from smmlab.measure.pilot import PILOT_REPETITIONS
from smmlab.measure.resume import samples_left
from smmlab.provision.variants.install import VariantBuildError
from smmlab.results.labels import counted
from smmlab.results.store import run_folder
from smmlab.workflows.bisect.commits import CommitRange
from smmlab.workflows.nightly.settings import load_repository

if TYPE_CHECKING:
    from smmlab.workflows.bisect.search import Finding, Search


@click.command()
@click.argument("good")
@click.argument("bad")
@click.argument("experiment", shell_complete=completion.experiments)
@click.option(
    "--repository",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="smmlab's git repository. [default: that of nightly.yml, or the one that is running]",
)
@plan_options
@yes_option
@wait_option
@host_options
@click.pass_obj
def command(
    lab: Lab,
    good: str,
    bad: str,
    experiment: str,
    repository: str | None,
    quick: bool,
    modes: list[str],
    repetitions: int | None,
    yes: bool,
    **options: Unpack[PlaybookOptions],
) -> None:
    """Find the first commit at which an experiment's main metric got worse, on one host.

    The same command resumes it. It exits 1 if the two ends do not differ, or if it cannot tell.

    Example: smmlab bisect HEAD~20 HEAD instructions --quick
    """
    # SciPy is slow to load.
    from smmlab.workflows.bisect.runs import BisectionRuns, level_of
    from smmlab.workflows.bisect.search import ATTEMPTS, Search

    source, older = find_ref(lab, good, repository or load_repository(lab))
    commits = CommitRange(source, older, find_ref(lab, bad, str(source))[1])
    plan = with_modes(one_plan(lab, experiment, quick=quick), modes)
    plan = with_repetitions(plan, repetitions or max(plan.repetitions, PILOT_REPETITIONS))
    if plan.repetitions < PILOT_REPETITIONS:
        raise UsageError(f"a step needs at least {PILOT_REPETITIONS} repetitions for its interval")
    candidates = commits.commits()
    options["limit"] = host = _host(lab, options["limit"])
    steps = math.ceil(math.log2(len(candidates)))
    each = most_variant_changes(with_variants(plan, ["good", "bad"], "bisect"))
    _say(
        f"Searching {counted(len(candidates), 'commit')} on {host}: a run for the two ends, and "
        f"then about {steps} more. That writes its chip about {each * (steps + 1)} times, and "
        f"{each * ATTEMPTS * len(candidates)} times if every commit is too noisy to tell."
    )
    runs = BisectionRuns(lab, host, commits, plan, partial(_measure, lab, yes, options))
    search = Search(commits, plan, runs, _say)
    with hold_lab(lab, limit=host, wait=options["wait"], flags=ansible_flags()):
        try:
            finding = search.find()
        finally:
            for commit in (older, *candidates):
                for folder in lab.firmware.glob(f"*-variant-{level_of(commit)}"):
                    shutil.rmtree(folder)  # a copy of what the cache has
    _show(commits, search, finding)


def _say(text: str) -> None:
    click.secho(printable(text), bold=True)


def _host(lab: Lab, limit: str | None) -> str:
    inventory = read_inventory(lab, ansible_flags())
    names = [host.name for host in inventory if kind_of(host.groups).is_lab_host]
    if limit in names or (limit is None and len(names) == 1):
        return limit or names[0]
    raise UsageError(f"bisect takes one host. Give --limit one of {', '.join(names)}")


def _measure(lab: Lab, yes: bool, options: PlaybookOptions, planned: Planned) -> str:
    outcome = play_planned(lab, planned, {"flash_yes": yes, "report_later": True}, **options)
    if "unbuilt" in outcome.answers:
        click.echo(outcome.failures[0].message, err=True)
        raise VariantBuildError(outcome.answers["unbuilt"][0], "its errors are above")
    if planned.resumed and outcome.exit_status == UsageError.exit_status:
        from smmlab.workflows.bisect.runs import ResumeRefusedError

        raise ResumeRefusedError(planned.resumed[0])
    # Invalid samples fail the playbook, but only say something of that commit.
    is_whole = outcome.runs and not samples_left(run_folder(lab, outcome.runs[0]))
    if outcome.exit_status and (outcome.exit_status == INTERRUPTED or not is_whole):
        try:
            finish(outcome)
        finally:
            click.echo("The same command goes on from here.", err=True)
    if not is_whole:
        raise LabError(f"{options['limit']} was not measured")
    return outcome.runs[0]


def _show(commits: CommitRange, search: "Search", finding: "Finding") -> None:
    click.echo()
    if len(finding.suspects) == 1:
        (commit,) = finding.suspects
        _say(f"The first bad commit is {commit}")
        click.echo(f"  {printable(commits.title(commit))}")
        click.echo(f"  It has {search.cost_label(finding.costs[commit])}.")
        return
    _say("It cannot tell which of these is the first bad commit:")
    for commit in reversed(finding.suspects):
        click.echo(printable(f"  {commits.title(commit)} ({finding.skipped.get(commit, 'bad')})"))
    sys.exit(1)
