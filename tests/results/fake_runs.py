"""Runs of chosen numbers, stored through the real store."""

from datetime import UTC, datetime

from smmlab.experiment.load import load_experiment
from smmlab.measure.new_run import start_run
from smmlab.results.records import Sample, Setup
from smmlab.results.store import run_folder


def new_run(lab, hosts=("vm1",), quick=True, experiment="handshake"):
    plan = load_experiment(experiment, lab).plans(quick=quick)[0]
    return run_folder(lab, start_run(lab, plan, hosts))


def fill(folder, rate, host="vm1", smm_bits=32, **setup):
    """`rate(cell, repetition)` gives a number, metrics, a (status, reason) pair, or None."""
    facts = {"platform": "q35-tcg", "emulated": True, "provenance": {}, **setup}
    name = folder.add_setup(Setup(host=host, load_host=host, **facts))
    plan = folder.read_run().plan
    for repetition in range(1, plan.repetitions + 1):
        for cell in plan.cells:
            result = rate(cell, repetition)
            if result is None:
                continue
            status, reason = result if isinstance(result, tuple) else ("valid", None)
            value = 9999 if reason else result
            metrics = value if isinstance(value, dict) else {plan.main_metric: value}
            sample = Sample(
                time=datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC),
                host=host,
                setup=name,
                repetition=repetition,
                factors=cell,
                status=status,
                reason=reason,
                evidence={"signer_word_bits": smm_bits if cell.get("mode") == "smm" else 64},
                metrics={} if status == "unavailable" else metrics,
            )
            folder.add_sample(sample)
    return folder
