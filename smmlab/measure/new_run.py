"""Making the folder of a new run."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from smmlab import __version__
from smmlab.core.commit import own_commit
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.results.records import Plan, Run
from smmlab.results.store import new_run_folder


def start_run(
    lab: Lab,
    plan: Plan,
    hosts: Sequence[str],
    *,
    seed: int | None = None,
    like: str | None = None,
    night: str | None = None,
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
    )
    folder.write_run(run)
    return run.id
