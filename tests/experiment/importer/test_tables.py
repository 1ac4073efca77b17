import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import smmlab
from smmlab.core.errors import UsageError
from smmlab.report.analysis.readings import read_by_host
from smmlab.results.store import RunFolder
from tests.experiment.importer.labs import HEADER
from tests.results.fake_runs import fill, new_run

START = "night 1,2026-01-02T03:04:05Z,vm1,q35/max/tcg,handshake"
ROWS = [
    f"{START},1,requests_per_second,1234.5,1/s,true,smm,1024,1.2",
    f"{START},1,request_time_mean,0.001257816301369863,s,true,smm,1024,1.2",
    f"{START},1,requests_per_second,2.125,1/s,true,nginx,1024,1.2",
    f"{START},2,requests_per_second,7,1/s,false,nginx,1024,1.2",
]
CLEAN = "\n".join([f"{HEADER},tls", *ROWS, ""])
EXPORTED = f"{HEADER},commit,firmware,kernel,tls,variant,lab,emulated\n" + "".join(
    f"{row.removesuffix('1.2')},,,1.2,,home,true\n" for row in ROWS
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("true", "WAHR")
SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "utf-16 and tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": "sep=;\n" + GERMAN.replace("1234,5", "1.234,5"),
    "title and gaps": 'Our "results,,\n\n' + CLEAN.replace("\n", ",,\n,,,\n") + "# the end\n",
    "indented": "".join(f"    {line.replace(',', ' , ')}\n" for line in CLEAN.splitlines()),
    "capitals": CLEAN.replace(f"{HEADER},tls", f"{HEADER},tls".upper()).replace("true", "TRUE"),
    "grouped": CLEAN.replace("1234.5", '"1,234.5"').replace("1024", '"1,024"'),
    "pandas": "".join(f"{n or ''},{r}\n" for n, r in enumerate(CLEAN.splitlines())).replace(
        "1024", "1024.0"
    ),
    "another zone": CLEAN.replace("T03:04:05Z", " 04:04:05+01:00"),
    "joined": CLEAN + "\ufeff" + CLEAN,
    "fenced": f"```csv\n{CLEAN}```\n",
    "unix time": CLEAN.replace("2026-01-02T03:04:05Z", "1767323045"),
    "unix time as a float": CLEAN.replace("2026-01-02T03:04:05Z", "1767323045.25"),
    "unix milliseconds": CLEAN.replace("2026-01-02T03:04:05Z", "1767323045250"),
    "remarks": CLEAN.replace("1.2\n", "1.2,\n").replace("tls", "tls,Notes")[:-1] + "fan on\n",
    "unended": CLEAN.rstrip(),
    "milliseconds": CLEAN.replace("0.001257816301369863,s", "1.257816301369863,ms"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_comes_back_however_it_was_saved(home, form):
    home.import_file(SAVED[form])
    assert home.table() == EXPORTED
    assert "Nothing new" in home.import_file(CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("2.125", "fast"), "line 4: the value 'fast'"),
        (CLEAN.replace("2.125", "nan"), "line 4: the value 'nan'"),
        (CLEAN.replace("2.125", "1e999"), "line 4: the value '1e999'"),
        (CLEAN.replace("2.125", "2,125"), "line 4: it has 14 fields"),
        (f'{HEADER}\n{START},1,m,"1,234",s,true,,\n', "line 2: the value '1,234' is ambiguous"),
        (CLEAN.replace("2026-01-02T", "01/02/2026 "), "line 2: cannot read the time"),
        (CLEAN.replace("2026-01-02T03:04:05Z", "2026010203"), "line 2: cannot read the time"),
        (CLEAN.replace("2.125", ""), "line 4: its value is empty"),
        (CLEAN.replace("true,smm", "true,Smm", 1), "line 3: its mode is 'smm', but line 2 has"),
        (CLEAN + "Total,,,,,,,1243,,,,,\n", "line 6: .* row of totals"),
        (CLEAN.replace("false", "maybe"), "line 5: valid is 'maybe'"),
        (CLEAN.replace("nginx", "smm"), "line 4: line 2 already gives repetition 1"),
        (CLEAN.replace("7,1/s", "7,rpm"), "line 5: requests_per_second is in 'rpm'"),
        (CLEAN.replace(",valid", ",ok"), "line 1: the header has no column valid"),
        (CLEAN.replace("1024", "1KB"), "line 2: cannot read the size"),
        (CLEAN[:-20], "line 5: it has 10 fields"),
        (CLEAN[:-2], "line 5: the file ends at '1.'"),
        (CLEAN.replace("nginx", "caf\xe9").encode("cp1252"), "line 4: this is not UTF-8"),
        ("", "line 1: it is empty"),
        ("hello", "line 1: this is not a bundle"),
        (CLEAN.replace("nginx", "\0"), "line 4: it holds a NUL"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("line") else "",
)
def test_a_bad_file_is_named_and_spoils_the_good_one(home, text, cause):
    good = home.root / "good.csv"
    good.write_text(CLEAN.replace("night", "day"))
    bad = home.root / "bad.csv"
    bad.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(UsageError, match=f"bad.csv, {cause}"):
        home.command("import", good, bad)
    assert home.files() == {}


def test_rows_without_a_lab_are_an_ordinary_run_of_our_own(home):
    home.import_file(CLEAN)
    (run,) = home.runs()
    assert (run.id, run.foreign, run.hosts) == ("20260102T030405Z-handshake", False, ["vm1"])
    assert (run.plan.baseline.level, run.plan.main_metric) == ("nginx", "requests_per_second")
    assert run.plan.cells[0] == {"mode": "nginx", "size": 1024, "tls": "1.2"}
    assert home.table("night 1") == home.table(run.id) == EXPORTED
    with pytest.raises(UsageError, match="without the plan"):
        home.command("run", "--like", "night 1", "--dry-run")


def test_what_smmlab_has_never_heard_of_comes_back(home):
    start = "'=../x,2026-01-02T03:04:05Z,box,Pi 5,../my <test>,0,joules,-2.5,mJ,true,,"
    table = f"{HEADER},cFlags,commit,firmware,kernel,variant,lab,emulated\n"
    table += f"{start},'-O2,,,,,home,false\n{start},,,,,,home,false\n"
    assert "cFlags was read as a factor" in home.import_file(table)
    assert home.table("=../x") == table
    (run,) = home.runs()
    assert (run.plan.baseline.level, run.plan.main_metric) == ("-O2", "joules")


def test_a_run_with_no_factor_has_an_empty_mode_and_no_control_codes(home):
    home.import_file(f"{HEADER}\nr,2026-01-02,a\x1b[2Jb,x200,e,1,m,1,s,true,,\n")
    (run,) = home.runs()
    assert (run.plan.cells, run.plan.baseline.level) == ([{"mode": ""}], "")
    assert run.hosts == ["a\\x1b[2Jb"]


@pytest.mark.parametrize("rest", ["requests_per_second,,1/s", "m,NaN,", "m,#DIV/0!,s", ",,"])
def test_a_sample_that_failed_needs_no_value(home, rest):
    table = CLEAN + f"{START},3,{rest},false,smm,1024,1.2\n"
    table += f"{START.replace('night 1', 'night 2')},1,{rest},false,smm,1024,1.2\n"
    home.import_file(table)
    assert home.table() == EXPORTED
    assert [s.status for s in home.samples() if not s.metrics] == ["invalid"] * 2
    assert "Nothing new" in home.import_file(table)


def test_an_accent_is_one_letter_however_it_is_stored(home):
    home.import_file(CLEAN.replace("vm1", "caf\xe9", 1).replace("vm1", "cafe\u0301"))
    assert home.hosts() == ["caf\xe9"]


@pytest.mark.parametrize("kind", ["audits", "scans", "attestations"])
def test_a_folder_without_samples_is_not_called_absent(home, kind):
    (folder := home.results / "20260102T030405Z-x" / kind).mkdir(parents=True)
    (folder / "vm1.json").write_text("{}")
    with pytest.raises(UsageError, match=f"holds {kind}, but no samples.*export --bundle"):
        home.table(folder.parent.name)


def test_a_retry_replaces_its_invalid_attempt_in_any_order(home):
    table = CLEAN.replace(ROWS[3], ROWS[3].replace("7,1/s,false", "8,1/s,true") + "\n" + ROWS[3])
    home.import_file(table)
    (folder,) = (RunFolder(path.parent) for path in home.results.glob("*/run.json"))
    readings = read_by_host(folder, folder.read_run())["vm1"]
    assert (readings.valid.total(), readings.retried.total(), readings.lost) == (3, 1, {})
    assert "Nothing new" in home.import_file(table)


def test_a_longer_table_updates_its_run_and_a_changed_one_is_refused(home):
    home.import_file(CLEAN.replace(ROWS[3], ""))
    assert "Updated" in home.import_file(CLEAN)
    assert "Nothing new" in home.import_file(
        CLEAN.replace("816301369863", "82").replace(":05Z", "")
    )
    for changed in (CLEAN.replace("2.125", "3"), CLEAN.replace("true,nginx", "false,nginx")):
        with pytest.raises(UsageError, match=r"line 4: run \S+ already has repetition 1"):
            home.import_file(changed)
    assert home.table() == EXPORTED


def test_exports_that_show_different_fixed_factors_are_the_same_run(home, new_lab):
    theirs = new_lab("theirs")
    first = fill(new_run(theirs, experiment="tls-versions"), lambda *_: 1).path.name
    fill(new_run(theirs, experiment="bulk"), lambda *_: 2)
    home.import_file(theirs.table(first))
    home.import_file(theirs.table())
    assert len(home.rows()) == len(theirs.rows())
    assert home.hosts() == ["theirs/vm1"] * 2
    assert "Nothing new" in theirs.import_file(home.table())
    assert "Nothing new" in theirs.import_file(theirs.table())


def test_a_namesakes_table_is_not_taken_for_ours(new_lab):
    ours, theirs = new_lab("a/smmlab"), new_lab("b/smmlab")
    ours.import_file(CLEAN)
    theirs.import_file(CLEAN.replace("1234.5", "9").replace("2.125", "8").replace(",7,", ",6,"))
    with pytest.raises(UsageError, match="may be this lab or another"):
        ours.import_file(theirs.table())
    ours.import_file(theirs.table(), "--lab", "b")
    assert "Nothing new" in ours.import_file(theirs.table())
    assert ours.hosts() == ["b/vm1", "vm1"]
    with pytest.raises(UsageError, match="several runs are called"):
        ours.table("night 1")


@pytest.mark.parametrize("renames", range(4))
def test_an_interrupted_update_leaves_the_run_whole(home, monkeypatch, renames):
    home.import_file(CLEAN.replace(ROWS[3], ""))
    before, rename, calls = home.files(), Path.rename, iter(range(9))

    def interrupted(path, target):
        if next(calls) == renames:
            raise InterruptedError
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    if renames < 3:
        with pytest.raises(smmlab.core.errors.LabError):
            home.import_file(CLEAN)
        assert home.files() == before
    home.import_file(CLEAN)
    assert home.table() == EXPORTED


def test_load_gives_the_table_with_types(home):
    assert list(smmlab.load(home.root)) == EXPORTED.partition("\n")[0].replace(",tls", "").split(
        ","
    )
    home.import_file(CLEAN + "=b,2026-01-03,vm1,p,e,1,m,1,s,true,,,\n")
    frame = smmlab.load(home.root)
    assert list(frame) == list(home.rows()[0])
    assert frame[frame.valid].groupby("mode").value.max().to_dict() == {
        "nginx": 2.125,
        "smm": 1234.5,
    }
    assert frame.time[0] == pd.Timestamp("2026-01-02T03:04:05Z")
    assert (frame["size"].dtype, frame.tls[0], frame.run[4]) == ("Int64", "1.2", "=b")
    assert len(smmlab.load(str(home.root), runs="night 1")) == 4
    assert "Nothing new" in home.import_file(frame.to_csv())


def test_pandas_is_loaded_only_when_it_is_needed():
    check = "import sys, smmlab.experiment.importer.import_files; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_an_export_is_utf_8_in_any_locale(home):
    home.import_file(CLEAN.replace("vm1", "caf\xe9"))
    command = [sys.executable, "-m", "smmlab", "-C", home.root, "export"]
    exported = subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "latin-1"})
    assert exported == EXPORTED.replace("vm1", "caf\xe9").encode()


@pytest.mark.parametrize(("cell", "each"), [("smm,1024,", "request"), (",,getpid", "call")])
def test_a_count_is_labelled_with_what_it_was_counted_for(home, cell, each):
    row = f"{START.replace('handshake', 'theirs')},1,instructions,61,1,true,{cell}"
    home.import_file(f"{HEADER},operation\n{row}\n")
    (stored,) = home.root.glob("results/*/run.json")
    assert f'"Instructions for a {each}"' in stored.read_text()
