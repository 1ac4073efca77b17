"""Runs that count instructions, of chosen numbers."""

import random
from datetime import timedelta

from smmlab.results.instruction_counts import COUNT_METRICS
from smmlab.results.nights import Night, store_night
from smmlab.results.records import Baseline, Factor, Metric, Plan, Run, Sample, Setup
from tests.report.history.made_up import FIRST

COUNTS = {"nginx": 2_500_000, "inprocess": 3_100_000, "smm": 3_200_000}


def counted_plan(quick=False, main="instructions", concurrency=1, repetitions=6):
    groups = ["X25519"] if quick else ["P-256", "X25519"]
    return Plan(
        experiment="instructions",
        description="",
        quick=quick,
        tool="h2load",
        settings={},
        factors=[Factor(name="mode", levels=list(COUNTS)), Factor(name="group", levels=groups)],
        fixed={"concurrency": concurrency},
        cells=[{"mode": mode, "group": group} for mode in COUNTS for group in groups],
        repetitions=repetitions,
        baseline=Baseline(factor="mode", level="nginx"),
        metrics={
            name: Metric(
                label="Instructions a request", unit="1", better="lower", main=name == main
            )
            for name in COUNT_METRICS
        },
    )


def add_run(lab, day, factors=None, *, night=True, plan=None, spread=0.0002, **more):
    """`factors` multiply each mode's count, in all repetitions or in each of a list.

    With `usual`, those are the modes' values. `verdicts` are the night's, and the rest provenance.
    """
    plan, started = plan or counted_plan(), FIRST + timedelta(day)
    host, usual = more.pop("host", "vm1"), more.pop("usual", COUNTS)
    verdicts, emulated = more.pop("verdicts", ()), host.startswith("vm")
    chance, stamp = random.Random(str(started)), f"{started:%Y%m%dT%H%M%SZ}"
    provenance = {"firmware": "one", "qemu": "7.2", "openssl": "3.0", **more}
    setup = Setup(host=host, load_host=host, platform="p", emulated=emulated, provenance=provenance)
    about = {"started": started, "lab": lab.name, "smmlab": "0"}
    run = Run(
        **about,
        id=f"{stamp}-{plan.experiment}",
        seed=0,
        hosts=[host],
        plan=plan,
        setups={host: setup},
        night=f"{stamp}-nightly" if night else None,
    )

    def sample(cell, repetition):
        taken = {"time": started, "host": host, "setup": host, "repetition": repetition + 1}
        if usual is None:
            return Sample(**taken, factors=cell, status="unavailable", reason="it is no VM")
        factor = (factors or {}).get(cell["mode"], 1)
        factor = factor[repetition] if isinstance(factor, list) else factor
        value = usual[cell["mode"]] * factor * chance.lognormvariate(0, spread)
        found = {"metrics": {plan.main_metric: value}, "evidence": {"signer_word_bits": 64}}
        return Sample(**taken, **found, factors=cell, status="valid")

    samples = [sample(cell, n) for n in range(plan.repetitions) for cell in plan.cells]
    folder = lab.results / run.id
    folder.mkdir(parents=True)
    (folder / "run.json").write_text(run.model_dump_json())
    (folder / "samples.jsonl").write_text("".join(s.model_dump_json() + "\n" for s in samples))
    if night:
        ended = {"finished": started + timedelta(hours=1), "verdicts": verdicts}
        store_night(lab, Night(**about, **ended, id=run.night, runs=[run.id]))
    return run
