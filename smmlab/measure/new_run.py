"""What is planned for a new run, and making its folder."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from smmlab import __version__
from smmlab.core.commit import own_commit
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.results.records import Plan, Run, Variant
from smmlab.results.store import new_run_folder


class NewRun(BaseModel):
    """The arguments of `start_run` that are known before any variant is built."""

    plan: Plan
    variants: dict[str, Variant] = {}
    seed: int | None = None
    like: str | None = None
    bisection: str | None = None


class Planned(BaseModel):
    """What one playbook will measure. It passes from step to step as a file."""

    new: list[NewRun] = []
    resumed: list[str] = []


def read_planned(path: Path) -> Planned:
    return Planned.model_validate_json(path.read_bytes())


def start_run(
    lab: Lab,
    plan: Plan,
    hosts: Sequence[str],
    *,
    seed: int | None = None,
    like: str | None = None,
    night: str | None = None,
    variants: Mapping[str, Variant] | None = None,
    bisection: str | None = None,
) -> str:
    if not hosts:
        raise UsageError("there is no host to measure: check the inventory and --limit")
    started = datetime.now(UTC)
    folder = new_run_folder(lab, plan.experiment, started)
    run = Run(
        id=folder.path.name,
        started=started,
        lab=lab.name,
        smmlab=__version__,
        commit=own_commit(),
        seed=secrets.randbits(32) if seed is None else seed,
        hosts=list(dict.fromkeys(hosts)),
        plan=plan,
        like=like,
        night=night,
        variants=dict(variants or {}),
        bisection=bisection,
    )
    folder.write_run(run)
    return run.id
