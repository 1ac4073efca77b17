import itertools

import pytest

from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.measure.order import most_variant_changes, passes_of, repetitions_of


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "mine.yml").write_text("""
        tool: h2load
        factors:
          mode: [nginx, openssl, inprocess, process, smm]
          size: [1, 2, 3]
          kernel_arguments: [default, pti=off, mitigations=off]
        baseline: nginx
    """)
    return load_experiment("mine.yml", Lab(tmp_path)).full_plans[0]


def six(plan, seed):
    return list(itertools.islice(repetitions_of(plan, seed), 6))


def test_the_seed_fixes_the_order(plan):
    assert six(plan, 7) == six(plan, 7) != six(plan, 8)


def test_each_repetition_has_each_cell_once_with_its_rivals_beside_it(plan):
    mode_orders = set()
    for boots in six(plan, 7):
        cells = [cell for _, cells in boots for cell in cells]
        assert sorted(map(str, cells)) == sorted(map(str, plan.cells))
        for block in (cells[start : start + 5] for start in range(0, 45, 5)):
            assert len({(cell["size"], cell["kernel_arguments"]) for cell in block}) == 1
            mode_orders.add(tuple(cell["mode"] for cell in block))
    assert len(mode_orders) > 30


def test_reboots_are_as_few_as_whole_repetitions_allow(plan):
    boots = [words for repetition in six(plan, 7) for words, _ in repetition]
    assert boots[0] == ""
    assert len(list(itertools.groupby(boots))) - 1 == 2 * 6


def with_variants(tmp_path, levels, metric="requests_per_second", more=""):
    (tmp_path / "mine.yml").write_text(f"""
        tool: h2load
        metric: {metric}
        factors: {{mode: [inprocess, smm], variant: {levels}{more}}}
        baseline: smm
        repetitions: 6
    """)
    return load_experiment("mine.yml", Lab(tmp_path)).full_plans[0]


def variants_in_turn(plan, seed):
    boots = [boot for part in passes_of(plan) for each in six(part, seed) for boot in each]
    assert sum(len(cells) for _, cells in boots) == 6 * len(plan.cells)
    return [cell["variant"] for _, cells in boots for cell in cells]


def test_timed_variants_take_turns_so_that_drift_cancels(tmp_path):
    order = variants_in_turn(with_variants(tmp_path, "[mine, default]"), 7)
    assert order[::2] == ["default", "mine", "mine", "default"] * 3


def test_counted_variants_are_flashed_once(tmp_path):
    plan = with_variants(tmp_path, "[a, default, b]", "instructions")
    assert variants_in_turn(plan, 7)[::12] == ["default", "a", "b"]
    assert most_variant_changes(plan) == 3


@pytest.mark.parametrize("metric", ["requests_per_second", "instructions"])
@pytest.mark.parametrize("levels", ["[a]", "[a, b]", "[default, a]", "[a, b, default]"])
def test_a_chip_is_never_written_more_often_than_was_said(tmp_path, metric, levels):
    plan = with_variants(tmp_path, levels, metric, ", kernel_arguments: [default, pti=off]")
    for seed in range(20):
        order = ["default", *variants_in_turn(plan, seed), "default"]
        writes = len(list(itertools.groupby(order))) - 1
        assert writes <= most_variant_changes(plan) <= writes + 1
