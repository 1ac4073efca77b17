import io
from datetime import date

import pandas as pd
import pytest

import smmlab
from smmlab.core.errors import UsageError
from tests.experiment.importer.labs import new_command_lab
from tests.report.history.made_up import add_night, plan_of, slow


@pytest.fixture
def lab(tmp_path):
    made = new_command_lab(tmp_path / "room")
    for number in range(4):
        plan = plan_of(sizes=(1, 2)).model_copy(update={"experiment": "ab"[number % 2]})
        add_night(made, number, slow("smm", 0.5), plan, hosts=("vm1", 'x, "y"'))
    return made


def test_the_frame_is_the_exported_table(lab):
    table = io.StringIO(lab.table())
    exported = pd.read_csv(table, parse_dates=["time"])
    loaded = smmlab.load(lab.root).astype(exported.dtypes)
    pd.testing.assert_frame_equal(loaded, exported)


def test_a_row_takes_little_memory(lab):
    frame = smmlab.load(lab.root)
    many = pd.concat([frame] * 100, ignore_index=True)
    assert many.memory_usage(deep=True).sum() / len(many) < 50


@pytest.mark.parametrize(
    ("choice", "days"),
    [
        ({"experiments": "a"}, [1, 3]),
        ({"since": "2026-01-03"}, [3, 4]),
        ({"until": date(2026, 1, 3)}, [1, 2]),
        ({"since": "2026-01-02T03:30+01:00", "experiments": ["b"]}, [2, 4]),
        ({"since": "2030-01-01"}, []),
    ],
)
def test_runs_can_be_selected(lab, choice, days):
    assert sorted(set(smmlab.load(lab.root, **choice).time.dt.day)) == days


@pytest.mark.parametrize("choice", [{"experiments": "typo"}, {"since": "01/02/2026"}])
def test_a_selection_that_means_nothing_is_refused(lab, choice):
    with pytest.raises(UsageError, match=next(iter(choice.values()))):
        smmlab.load(lab.root, **choice)
