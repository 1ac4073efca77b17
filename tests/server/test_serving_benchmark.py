"""That the benchmark runs, with the lab's own nginx.conf. Its figures come only from a full run."""

from benchmarks import serving
from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.report.analysis.statistics import Estimate


def test_each_native_match_gives_a_ratio_of_checked_samples(capsys):
    assert len(serving.native(repetitions=1, seconds=0.02)) == len(serving.NATIVE)
    assert capsys.readouterr().out.count("for each second of the server's CPU") == 3


def test_the_guests_experiment_has_every_cell_that_is_judged(tmp_path):
    (plan,) = load_experiment(str(serving.EXPERIMENT), Lab(tmp_path)).full_plans
    for match in serving.GUEST:
        for mode in (match.contender, match.baseline):
            assert {**match.place, "mode": mode} in plan.cells


def test_a_median_under_its_target_is_a_miss(capsys):
    assert not serving.judge(serving.GUEST[0], Estimate(0.94, 0.9, 0.96, 9), [])
    assert "target 0.95 MISSED, within the interval" in capsys.readouterr().out
