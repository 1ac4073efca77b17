"""Tables with one value a night, in units of their own."""

import pytest
from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.errors import UsageError
from smmlab.results.metric_directions import better_by_unit
from tests.report.history.made_up import check


def imported(lab, values, unit):
    rows = [
        f"n{day},2026-01-{day:02}T02:00:00Z,box,pc,own,1,figure,{value},{unit},true\n"
        for day, value in enumerate(values, 1)
    ]
    lab.root.mkdir()
    lab.inventory.touch()
    table = lab.root / "old.csv"
    header = "run,time,host,platform,experiment,repetition,metric,value,unit,valid\n"
    table.write_text(header + "".join(rows))
    CliRunner().invoke(smmlab, ["-C", str(lab.root), "import", str(table)])


@pytest.mark.parametrize(
    ("values", "unit", "day", "change"),
    [
        ([200, 100], "ops/s", 2, -0.5),
        ([52, 51, 51.5, 54.5, 51.7, 53.4, 46, 45.5, 45.7, 45.1], "ops/s", 7, -0.13),
        ([20, 20.1, 19.9, 20, 34, 20.1, 19.9, 20, 22.6, 22.5, 22.7], "ms", 9, 0.13),
        ([10, 10, 30], "MiB", 3, 2),
    ],
)
def test_a_drop_in_a_short_table(lab, values, unit, day, change):
    imported(lab, values, unit)
    (found,) = check(lab, "--json", status=1)["regressions"]
    assert found["since"][:10] == f"2026-01-{day:02}"
    assert found["change"] == pytest.approx(change, abs=0.01)


@pytest.mark.parametrize(
    ("better", "units"),
    [
        ("lower", "s,ms,µs,us,ns/op,seconds,msec,min,B,bytes,KB,MiB,B/op,ms per request"),
        ("higher", "1/s,/s,ops/s,MB/s,req/sec,ops/ms,requests per second,1/min,Mbps,rps,IOPS"),
        (None, ",1,%,points,ops,errors,J"),
    ],
)
def test_what_a_unit_says(better, units):
    assert {better_by_unit(unit) for unit in units.split(",")} == {better}


def test_any_other_unit_is_judged_once_its_direction_is_stated(lab):
    imported(lab, [100, 101, 30], "points")
    assert "smmlab check --higher-is-better figure, or --lower-is-better figure" in check(lab)
    with pytest.raises(UsageError, match="Their metrics: figure"):
        check(lab, "--higher-is-better", "figures")
    check(lab, "--higher-is-better", "figure", status=1)
    check(lab, status=1)
    assert "No regression" in check(lab, "--lower-is-better", "figure")
