"""What the commands that run a playbook share: how they start and end."""

import shlex
import sys
import tempfile
import textwrap
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import click

from smmlab.ansible.playbook import INTERRUPTED, Outcome, run_playbook
from smmlab.cli.ansible_flags import ansible_flags
from smmlab.core.errors import UsageError
from smmlab.core.host_kinds import group_list
from smmlab.core.inventory_file import require_lab
from smmlab.core.packages import CONTROLLER_JOBS, can_install_unattended, install_missing
from smmlab.core.places import Lab
from smmlab.measure.new_run import Planned
from smmlab.measure.resume import samples_left
from smmlab.results.damage import Damage, report_damage
from smmlab.results.store import run_folder

_INSTALL_PACKAGES = ("audit", "converge", "firmware", "flash", "image", "restore", "scan", "site")


def play(
    lab: Lab,
    name: str | Path,
    variables: Mapping[str, object],
    *,
    needs_hosts: bool = True,
    **options: Any,
) -> Outcome:
    require_lab(lab)
    # A playbook has no terminal on which sudo could ask for a password.
    installs = name in _INSTALL_PACKAGES and not options.get("check")
    if installs and not can_install_unattended():
        install_missing(CONTROLLER_JOBS, lab.logs / "packages.log", partial(click.echo, err=True))
    _name_damaged_files(lab)
    try:
        outcome = run_playbook(lab, name, variables, flags=ansible_flags(), **options)
    except KeyboardInterrupt:  # while it waited for the lab
        click.echo("\nInterrupted.", err=True)
        sys.exit(INTERRUPTED)
    for found in outcome.answers.get("damage", []):
        report_damage(*(Damage(Path(path), cause, fix) for path, cause, fix in found))
    if needs_hosts:
        require_hosts(lab, outcome, for_a_chip=name in ("firmware", "flash", "restore"))
    return outcome


def play_planned(
    lab: Lab, planned: Planned, variables: Mapping[str, object], **options: Any
) -> Outcome:
    """Measures plans that no experiment's file holds."""
    with tempfile.NamedTemporaryFile("w", prefix="smmlab-plans-") as file:
        print(planned.model_dump_json(), file=file, flush=True)
        own = {"bench_plans": file.name, "bench_resume": planned.resumed}
        return play(lab, "run", {**variables, **own}, **options)


def play_on_guarded_hosts(
    lab: Lab, name: str, variables: Mapping[str, object], **options: Any
) -> None:
    outcome = play(lab, name, variables, **options)
    finish(outcome)
    if not outcome.answers.get("guarded"):
        raise UsageError(
            f"none of {', '.join(outcome.hosts)} has sleep_guard=true in {lab.inventory}"
        )


@cache
def _name_damaged_files(lab: Lab) -> None:
    """Once for a command. Only a step that needs such a file fails."""
    from smmlab.workflows.doctor.state import damaged_records  # too slow to load for --help

    for found in damaged_records(lab):
        click.secho(f"{found.detail}. {found.fix}.", fg="yellow", err=True)


def require_hosts(lab: Lab, outcome: Outcome, *, for_a_chip: bool = False) -> None:
    if outcome.exit_status == 0 and not outcome.hosts:
        groups = group_list("may_flash" if for_a_chip else "is_lab_host")
        why = ", and no other is ever flashed" if for_a_chip else ""
        raise UsageError(f"no host was chosen from the group {groups} of {lab.inventory}{why}")


def resume_command(lab: Lab, outcome: Outcome) -> str | None:
    """What finishes the runs of that playbook, if any is unfinished."""
    words = [] if lab.root == Path.cwd() else ["-C", str(lab.root)]
    words.append("run")
    for run in outcome.runs:
        if samples_left(run_folder(lab, run)):
            words += ["--resume", run]
    return shlex.join(["smmlab", *words]) if "--resume" in words else None


def finish(outcome: Outcome, lab: Lab | None = None) -> None:
    """Say which step failed, why, and where the log is; then exit with the playbook's status.

    With `lab`, it also says how to finish any run.
    """
    if outcome.exit_status == 0:
        return
    lines = [
        f'{failure.host} failed at "{failure.step}":\n{textwrap.indent(failure.message, "    ")}'
        for failure in outcome.failures
    ]
    if outcome.exit_status == INTERRUPTED:
        lines.append(f'Interrupted at "{outcome.step or "the start"}".')
    elif outcome.timed_out:
        lines.append(f'Its time ran out at "{outcome.step or "the start"}".')
    elif outcome.killed_by:
        lines.append(f'Ansible was ended by signal {outcome.killed_by} at "{outcome.step}".')
    elif not outcome.failures:
        lines.append(f'Ansible stopped at "{outcome.step or "the start"}"; its reason is above.')
    if outcome.log.exists():
        lines.append(f"The log is {outcome.log}")
    if outcome.runs:
        lines.append(f"The samples taken so far are kept in {', '.join(outcome.runs)}.")
    if lab and (command := resume_command(lab, outcome)):
        lines.append(f"To take the rest: {command}")
    click.secho("\n" + "\n".join(lines), fg="red", err=True)
    sys.exit(outcome.exit_status)
