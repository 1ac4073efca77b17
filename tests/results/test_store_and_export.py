import csv
import io
import json
import multiprocessing

import pytest

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.results.damage import DamageWarning, collected_damage
from smmlab.results.export.csv_table import export_csv
from tests.results.fake_runs import fill, new_run

HEADER = "run,time,host,platform,experiment,repetition,metric,value,unit,valid,mode,size"


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "room")


def exported(lab, runs=()):
    stream = io.StringIO()
    export_csv(lab, stream, runs)
    return stream.getvalue()


def rows(lab, runs=()):
    return list(csv.DictReader(io.StringIO(exported(lab, runs))))


def one_cell(result):
    return lambda cell, n: result if (cell["mode"], cell["size"], n) == ("smm", 1024, 1) else None


def test_the_table_is_the_fixed_one(lab, monkeypatch):
    monkeypatch.setenv("SMMLAB_COMMIT", "c0ffee")
    assert exported(lab) == f"{HEADER},commit,firmware,kernel,variant,lab,emulated\n"
    run = fill(new_run(lab), one_cell(41.25)).path.name
    assert exported(lab).splitlines() == [
        f"{HEADER},commit,firmware,kernel,tls,variant,lab,emulated",
        f"{run},2026-01-02T03:04:05Z,vm1,q35-tcg,handshake,1,requests_per_second,41.25,1/s,true,"
        "smm,1024,c0ffee,,,1.2,default,room,true",
    ]


def test_runs_are_chosen_by_id_and_invalid_values_are_marked(lab):
    fill(new_run(lab), one_cell(1))
    second = fill(new_run(lab), one_cell(("invalid", "resumed"))).path.name
    assert [row["valid"] for row in rows(lab)] == ["true", "false"]
    assert [row["run"] for row in rows(lab, [second])] == [second]
    with pytest.raises(UsageError, match="no run 'other'"):
        exported(lab, ["other"])


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\t=1", "'a", '=a,"b"\nc'])
def test_text_stays_text_in_a_spreadsheet(lab, text):
    fill(new_run(lab), one_cell(-2), platform=text)
    (row,) = rows(lab)
    assert (row["platform"], row["value"]) == (f"'{text}", "-2")


@pytest.mark.parametrize(("content", "found"), [({"format": 2}, "format 2"), ({}, "no format")])
def test_an_unknown_format_is_refused_by_name(lab, content, found):
    folder = new_run(lab)
    (folder.path / "run.json").write_text(json.dumps(content))
    with pytest.warns(DamageWarning, match=f"{folder.path.name}/run.json has {found}"):
        assert rows(lab) == []


def test_a_torn_line_harms_neither_earlier_nor_later_samples(lab):
    folder = fill(new_run(lab), one_cell(1))
    with (folder.path / "samples.jsonl").open("ab") as stream:
        stream.write(b'{"host":"caf\xc3')
    with pytest.warns(DamageWarning, match="line 2 .*cut short"):
        assert [row["value"] for row in rows(lab)] == ["1"]
    fill(folder, lambda *cell: None if one_cell(1)(*cell) else 2)
    with collected_damage() as damage:
        assert [row["value"] for row in rows(lab)] == ["1", *["2"] * 125]
    assert not damage


def test_a_whole_line_that_is_no_sample_is_named(lab):
    folder = fill(new_run(lab), one_cell(1))
    with (folder.path / "samples.jsonl").open("a") as stream:
        stream.write("{}\n")
    with pytest.warns(DamageWarning, match="line 2 cannot be used"):
        assert len(rows(lab)) == 1


def test_hosts_write_from_separate_processes_at_once(lab):
    hosts = [f"host{number}" for number in range(4)]
    folder = new_run(lab, hosts)
    fork = multiprocessing.get_context("fork")
    writers = [fork.Process(target=fill, args=(folder, lambda *_: 1, host)) for host in hosts]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert sorted(row["host"] for row in rows(lab)) == sorted(hosts * 126)


def test_a_fixed_factor_fills_its_column(lab):
    fill(new_run(lab, experiment="tls-versions"), lambda *_: 1)
    fill(new_run(lab, experiment="bulk"), lambda *_: 1)
    rows = csv.DictReader(io.StringIO(exported(lab)))
    seen = {(row["experiment"], row["size"], row["http"]) for row in rows}
    assert seen == {
        ("tls-versions", "1024", "1.1"),
        ("bulk", "1048576", "1.1"),
        ("bulk", "1048576", "2"),
    }
