import itertools

import pytest

from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.measure.order import repetitions_of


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
