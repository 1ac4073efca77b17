"""What is kept of a run saves reading it, and never changes an answer."""

import errno
import os
import shutil
import statistics

import pytest

from smmlab.report.alarm_json import review_json
from smmlab.report.analysis import summaries, summary_cache
from smmlab.report.analysis.select_studies import latest_studies
from smmlab.report.history import series, steps
from smmlab.report.history.alarms import review
from smmlab.results.damage import DamageWarning
from smmlab.results.store import RunFolder
from tests.experiment.importer.labs import new_command_lab
from tests.report.history.made_up import add_night, slow, steady
from tests.results.fake_runs import fill, new_run

NIGHTS = 14


@pytest.fixture
def lab(tmp_path):
    made = new_command_lab(tmp_path / "room")
    steady(made, NIGHTS - 3)
    for number in range(NIGHTS - 3, NIGHTS):
        add_night(made, number, slow("smm", 0.7))
    return made


@pytest.fixture
def parsed(monkeypatch):
    """The name of each run whose samples are read."""
    names, real = [], RunFolder.read_samples

    def counting(folder, **options):
        names.append(folder.path.name)
        return real(folder, **options)

    monkeypatch.setattr(RunFolder, "read_samples", counting)
    return names


def answer(lab):
    found = review(lab)
    return review_json(found), [[point.figure for point in each.points] for each in found.series]


def test_each_run_is_parsed_once(lab, parsed):
    first = answer(lab)
    assert first[0]["regressions"]
    assert answer(lab) == first
    assert len(parsed) == NIGHTS
    new = add_night(lab, NIGHTS, slow("smm", 0.7))
    answer(lab)
    assert parsed[NIGHTS:] == [new.id]


@pytest.mark.parametrize(
    "spoil",
    [lambda _: b"", lambda old: old[:-9], lambda old: old.replace(b"[[1", b"[[2"), bytes.upper],
)
def test_a_damaged_summary_is_made_again(lab, spoil):
    first = answer(lab)
    files = {
        path: data for path, data in lab.files().items() if data and ".summaries" in path.parts
    }
    for path, data in files.items():
        path.write_bytes(spoil(data))
    assert any(path.read_bytes() != data for path, data in files.items())
    assert answer(lab) == first
    assert lab.files().items() >= files.items()


def test_a_summary_that_other_code_made_is_not_used(lab, parsed, monkeypatch):
    answer(lab)
    monkeypatch.setattr(summary_cache, "_code", lambda: b"another version")
    answer(lab)
    assert len(parsed) == 2 * NIGHTS


def test_later_damage_is_named_each_time_even_with_the_same_size_and_date(lab):
    answer(lab)
    path = min(lab.results.glob("*/samples.jsonl"))
    before = path.stat()
    with path.open("r+b") as stream:
        stream.write(bytes(20))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for _ in range(2):
        with pytest.warns(DamageWarning, match=path.parent.name):
            answer(lab)


def test_a_read_only_lab_gives_the_same_answer(lab, monkeypatch):
    first = answer(lab)
    shutil.rmtree(lab.results / ".summaries")

    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(summary_cache, "write_atomically", refuse)  # root ignores a folder's mode
    assert answer(lab) == first


def test_summaries_are_in_no_bundle_and_go_with_their_runs(lab):
    bundle = lab.bundle()
    answer(lab)
    assert lab.bundle() == bundle
    shutil.rmtree(min(lab.results.glob("*-web")))
    answer(lab)
    assert len(list((lab.results / ".summaries/runs").iterdir())) == NIGHTS - 1


def test_a_summary_follows_a_growing_run_and_holds_its_spread(lab):
    folder = fill(new_run(lab), lambda _, n: 10 if n == 1 else None)
    assert summaries.summary_of(lab, folder).hosts["vm1"].values[0] == (10, 1, 0)
    fill(folder, lambda cell, n: None if n == 1 else 10 if cell["mode"] == "nginx" else 10 * n)
    found = summaries.summary_of(lab, folder).hosts["vm1"]
    spread = statistics.stdev(range(1, 7))
    assert found.values[-1] == pytest.approx((35, 6, 10 * spread))
    assert found.ratios[-1] == pytest.approx((3.5, 6, spread))


def test_a_steady_series_is_searched_again_only_when_it_changes(tmp_path, monkeypatch):
    lab = new_command_lab(tmp_path / "room")
    steady(lab)
    assert not review(lab).alarms
    with monkeypatch.context() as patch:
        patch.setattr(series, "Steps", None)
        assert not review(lab).unjudged
    add_night(lab, 20, slow("smm", 0.7))
    assert review(lab).alarms


def test_a_host_that_has_long_been_dead_costs_one_run(tmp_path, parsed):
    lab = new_command_lab(tmp_path / "room")
    runs = [add_night(lab, n, lambda *_, n=n: None if n else 100) for n in range(5)]
    latest_studies(lab)
    parsed.clear()
    (study,) = latest_studies(lab)
    assert parsed == [runs[0].id]
    assert len(study.newer_failures) == 4


def test_a_series_with_a_drop_keeps_its_levels_and_gives_the_same_alarm(tmp_path, monkeypatch):
    lab = new_command_lab(tmp_path / "room")
    steady(lab)
    for night in range(20, 24):
        add_night(lab, night, slow("smm", 0.9))
    (first,) = review(lab).alarms
    monkeypatch.setattr(steps, "_partition", None)
    (again,) = review(lab).alarms
    assert [each.step for each in again.regressions] == [each.step for each in first.regressions]
