"""Nights of chosen numbers, stored as runs."""

import json
import random
from datetime import UTC, datetime, timedelta

from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.results.nights import Night, store_night
from smmlab.results.records import Baseline, Factor, Metric, Plan, Run, Sample, Setup

FIRST = datetime(2026, 1, 1, 2, 30, tzinfo=UTC)
MODES = ("nginx", "process", "smm")


def plan_of(modes=MODES, sizes=(1024,), better="higher"):
    return Plan(
        experiment="web",
        description="",
        quick=False,
        tool="h2load",
        settings={},
        factors=[Factor(name="mode", levels=modes), Factor(name="size", levels=sizes)],
        cells=[{"mode": mode, "size": size} for mode in modes for size in sizes],
        repetitions=1,
        baseline=Baseline(factor="mode", level=modes[0]),
        metrics={
            "rate": Metric(label="Rate", unit="1/s", better=better, main=True),
            "other": Metric(label="Other", unit="1/s", better="higher"),
        },
    )


def add_night(lab, number, level, plan=None, hosts=("vm1",), noise=0.01, facts=None, **more):
    """`level(host, cell)` is the true value, or None for an invalid sample. Returns the run."""
    plan, started = plan or plan_of(), FIRST + timedelta(number)
    chance = random.Random(f"{lab.name}{started}")
    provenance = {"firmware": "one", **(facts or {})}
    setups = {
        host: Setup(host=host, load_host=host, platform="p", emulated=True, provenance=provenance)
        for host in hosts
    }
    name = f"{started:%Y%m%dT%H%M%SZ}-web"
    stated = {"id": name, "started": started, "lab": lab.name, "smmlab": "0", "seed": 0}
    run = Run(**stated, hosts=hosts, plan=plan, setups=setups, **more)
    samples = [
        Sample(
            time=started,
            host=host,
            setup=host,
            repetition=1,
            factors=cell,
            status="invalid" if true is None else "valid",
            reason="it refused" if true is None else None,
            metrics={"rate": (true or 0) * chance.gauss(1, noise), "other": 0.5**number},
        )
        for host in hosts
        for cell in plan.cells
        for true in [level(host, cell)]
    ]
    (lab.results / name).mkdir(parents=True)
    (lab.results / name / "run.json").write_text(run.model_dump_json())
    (lab.results / name / "samples.jsonl").write_text(
        "".join(sample.model_dump_json() + "\n" for sample in samples)
    )
    return run


def as_nightly(lab, run, **more):
    name = run.id.replace("web", "nightly")
    stated = {"id": name, "started": run.started, "lab": lab.name, "smmlab": "0", "runs": [run.id]}
    store_night(lab, Night(**stated, finished=run.started, **more))
    tagged = run.model_copy(update={"night": name})
    (lab.results / run.id / "run.json").write_text(tagged.model_dump_json())


def check(lab, *arguments, status=0):
    command = ["-C", str(lab.root), "check", *arguments]
    done = CliRunner().invoke(smmlab, command, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def steady(lab, nights=20, **options):
    return [add_night(lab, number, lambda *_: 100, **options) for number in range(nights)]


def slow(mode, factor):
    return lambda _, cell: 100 * (factor if mode in (cell["mode"], None) else 1)
