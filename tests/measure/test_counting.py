"""Asking for counts, where no counter is needed."""

import pytest

from smmlab.core.errors import UsageError
from smmlab.experiment.load import load_experiment
from smmlab.results.instruction_counts import COUNT_METRICS

COUNTED = """
tool: h2load
metric: instructions
factors: {mode: [nginx, smm]}
baseline: nginx
repetitions: 2
"""


def plan_of(rig, text):
    (rig.lab.experiments / "trial.yml").write_text(text)
    return load_experiment("trial", rig.lab).full_plans[0]


@pytest.mark.parametrize("metric", COUNT_METRICS)
def test_a_plan_has_counts_or_times_and_never_both(rig, metric):
    counted = plan_of(rig, COUNTED.replace("instructions", metric))
    assert (counted.counted, counted.main_metric) == (True, metric)
    assert tuple(counted.metrics) == COUNT_METRICS
    timed = plan_of(rig, COUNTED.replace("metric: instructions", ""))
    assert not timed.counted
    assert not timed.metrics.keys() & {*COUNT_METRICS}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (COUNTED + "fixed: {load: inside}", "h2load's own instructions would be counted"),
        (COUNTED.replace("instructions", "instruction"), "instructions"),
    ],
)
def test_a_mistake_is_named(rig, text, cause):
    with pytest.raises(UsageError, match=cause):
        plan_of(rig, text)


def test_a_host_with_no_counter_says_why_and_is_not_touched(rig):
    rig.start_experiment(COUNTED)
    outcome = rig.measure(why_not_counted="it is a laptop")
    assert (outcome.not_available, outcome.problems) == (4, [])
    assert {sample.reason for sample in rig.samples()} == {"it is a laptop"}
    assert not rig.controls.tunings
