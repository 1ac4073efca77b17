"""The columns variant, commit, firmware and kernel, on their way out and back in."""

import csv
import io

import pytest

import smmlab
from smmlab.experiment.importer import csv_runs
from smmlab.results.records import BUILD_COLUMNS, Baseline, Factor
from smmlab.results.store import run_folder
from tests.experiment.importer.labs import HEADER
from tests.report.history.made_up import add_night, check, plan_of, slow, steady
from tests.results.fake_runs import fill


def compared(factor, levels):
    changes = {
        "factors": [Factor(name=factor, levels=levels)],
        "cells": [{factor: level} for level in levels],
        "baseline": Baseline(factor=factor, level=levels[0]),
        "repetitions": 2,
    }
    return plan_of().model_copy(update=changes)


def empty_run(lab, plan, hosts=("vm1",)):
    run = add_night(lab, 0, lambda *_: 1, plan, hosts, commit="c0ffee")
    folder = run_folder(lab, run.id)
    (folder.path / "samples.jsonl").unlink()
    folder.write_run(run.model_copy(update={"setups": {}}))
    return folder


def two_variants(lab):
    folder = empty_run(lab, compared("variant", ["default", "old"]))
    old = {"variant": "old", "commit": "decade", "firmware": "two", "kernel": "6.1"}
    for name, facts in {"default": {"firmware": "one", "kernel": "6.1"}, "old": old}.items():
        fill(folder, lambda c, n, name=name: n if c["variant"] == name else None, provenance=facts)


def two_hosts(lab):
    folder = empty_run(lab, plan_of(), ("a", "b"))
    for host in "ab":
        fill(folder, lambda *_: 7, host, provenance={"firmware": host, "kernel": f"6.{host}"})


def own_kernels(lab):
    folder = empty_run(lab, compared("kernel", ["naive", "tiled"]))
    fill(folder, lambda _, n: n, provenance={"firmware": "one", "kernel": "6.1"})


def without(table, columns):
    rows = list(csv.DictReader(io.StringIO(table)))
    names = [name for name in rows[0] if name not in columns]
    return "\n".join([",".join(names), *(",".join(row[name] for name in names) for row in rows)])


def test_each_row_names_its_build_once(home):
    two_variants(home)
    assert home.table().startswith(f"{HEADER},commit,firmware,kernel,variant,lab,emulated\n")
    builds = {("default", "c0ffee", "one", "6.1"), ("old", "decade", "two", "6.1")}
    assert {tuple(row[name] for name in BUILD_COLUMNS) for row in home.rows()} == builds
    assert set(smmlab.load(home.root)[list(BUILD_COLUMNS)].itertuples(index=False)) == builds


def test_what_a_run_did_not_record_is_missing_text(home):
    steady(home, 1)
    commits = smmlab.load(home.root).commit
    assert (commits.dtype, commits.isna().all()) == ("category", True)


@pytest.mark.parametrize("make", [two_variants, two_hosts, own_kernels])
def test_an_export_imports_as_the_same_run(home, new_lab, make):
    make(home)
    table, restored = home.table(), new_lab("elsewhere/home")
    restored.import_file(table)
    assert restored.table() == table
    (original,), (copy,) = home.runs(), restored.runs()
    assert (copy.plan.cells, copy.commit) == (original.plan.cells, original.commit)
    lost = [("commit", "firmware"), ()]
    lost += [BUILD_COLUMNS, ("variant",)] if make is two_hosts else []
    for lab in (home, restored):
        for columns in lost:
            lab.import_file(without(table, columns))
            assert lab.table() == table


def test_commits_split_no_history_here_or_after_an_export(home, new_lab, monkeypatch):
    for number in range(16):
        level, facts = slow("smm", 0.7 if number > 12 else 1), {"kernel": f"6.{number > 12:d}"}
        add_night(home, number, level, hosts=["a", "b"], facts=facts, commit=f"{number:x}" * 40)
    restored = new_lab("elsewhere/home")
    monkeypatch.setattr(csv_runs, "_MAX_CELLS", 3)
    restored.import_file(home.table())
    restored.command("check", "--higher-is-better", "rate", status=1)
    for lab in (home, restored):
        found = check(lab, "--json", status=1)["regressions"]
        alarm, on_b = (each for each in found if not each["provisional"])
        assert alarm["alarm"] == on_b["alarm"]
        assert alarm["changed"] == ["kernel: 6.0 -> 6.1", f"commit: {'c' * 12} -> {'d' * 12}"]


def test_a_tables_own_columns_of_those_names_keep_their_meaning(home):
    rows = [
        f"n1,2026-01-01T00:00:00Z,box,pc,web,{n},rate,{n},1/s,true,,,1234567,{kernel}"
        for n, kernel in enumerate(["old", "new"], 1)
    ]
    home.import_file("\n".join([f"{HEADER},commit,kernel", *rows]))
    assert [factor.name for factor in home.runs()[0].plan.factors] == ["kernel"]
    found = [tuple(row[name] for name in BUILD_COLUMNS) for row in home.rows()]
    assert found == [("", "1234567", "", "old"), ("", "1234567", "", "new")]
    assert " 1234567 " in home.command("runs").stdout
