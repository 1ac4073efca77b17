"""A table's further columns, as factors or as what describes a run."""

from smmlab.report.history.load import read_history
from tests.experiment.importer.labs import HEADER


def table(columns, rows):
    """A row is its run, day, host, rate and further fields."""
    lines = (
        f"{run},2026-01-{day:02}T02:00:00Z,{host},pc,e,1,rate,{rate},1/s,true,smm,,{further}\n"
        for run, day, host, rate, further in rows
    )
    return f"{HEADER},{columns}\n" + "".join(lines)


def lengths(lab):
    return sorted(len(each.points) for each in read_history(lab, []).series if not each.relative)


def test_a_column_with_one_value_for_each_run_and_host_splits_no_series(home, new_lab):
    rows = [
        (f"n{day}", day, host, 100 + day, f"c{day},{host}-6.{day // 3}")
        for day in range(1, 7)
        for host in "ab"
    ]
    given = table("commit,kernel", rows)
    assert "commit has one value for each run" in home.import_file(given)
    assert lengths(home) == [6, 6]
    assert [f"{r['commit']},{r['kernel']}" for r in home.rows()] == [row[-1] for row in rows]
    assert "Nothing new" in home.import_file(given)
    assert "Nothing new" in home.import_file(home.table())
    other = new_lab("other")
    other.import_file(home.bundle())
    assert other.rows()[0]["commit"] == "c1"


def test_it_splits_none_when_each_night_is_imported_by_itself(home):
    for day in range(1, 4):
        home.import_file(table("commit", [(f"n{day}", day, "a", 100, f"c{day}")]))
    assert "Updated" in home.import_file(table("commit", [("n3", 3, "b", 100, "c3")]))
    assert lengths(home) == [1, 3]


def test_several_commits_a_day_are_still_one_series(home):
    home.import_file(table("commit", [(f"n{n}", 1 + n // 2, "a", 100, f"c{n}") for n in range(6)]))
    assert lengths(home) == [6]


def test_values_that_get_a_run_each_every_day_are_levels(home):
    rows = [(f"n{day}-{n}", day, "a", 100 * n, n) for day in range(1, 4) for n in (1, 8)]
    assert "workers was read as a factor" in home.import_file(table("workers", rows))
    assert lengths(home) == [3, 3]


def test_a_factor_stays_one_in_a_run_that_has_one_level_of_it(home):
    home.import_file(table("flags", [("n1", 1, "a", 100, "O2"), ("n1", 1, "a", 50, "O0")]))
    home.import_file(table("flags", [("n2", 2, "a", 100, "O2")]))
    home.import_file(table("concurrency", [("n3", 3, "b", 10, 1), ("n4", 4, "b", 40, 4)]))
    assert lengths(home) == [1, 1, 1, 2]


def nights_of_three(column, repetition, level):
    lines = (
        f"n{day},2026-01-0{day}T02:00:00Z,a,pc,e,{repetition(n)},rate,100,1/s,true,smm,,"
        f"{level(day, n)}\n"
        for day in range(1, 6)
        for n in (1, 2, 3)
    )
    return f"{HEADER},{column}\n" + "".join(lines)


def test_a_column_with_a_new_value_for_each_repetition_splits_no_series(home):
    given = nights_of_three("temperature", lambda n: n, lambda day, n: f"4{day}.{n}")
    assert "left out: temperature" in home.import_file(given)
    assert lengths(home) == [5]
    assert "Nothing new" in home.import_file(given)


def test_it_is_a_factor_if_its_levels_come_again_or_alone_tell_rows_apart(new_lab):
    for name, repetition, level in [
        ("again", lambda n: n, lambda day, n: n),
        ("apart", lambda n: 1, lambda day, n: 10 * day + n),
    ]:
        assert "was read as a factor" in new_lab(name).import_file(
            nights_of_three("w", repetition, level)
        )
