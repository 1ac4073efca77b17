"""Listing runs, naming them, and setting them aside."""

import json
import shutil
import zipfile
from io import BytesIO

import pytest
from click.shell_completion import ShellComplete

import smmlab
from smmlab.cli import smmlab as command_line
from smmlab.core.commit import COMMIT_VARIABLE
from smmlab.core.errors import UsageError
from smmlab.report.analysis.selection import Selection
from smmlab.report.sections import findings
from smmlab.results.find_damage import find_damage
from smmlab.results.inspections import store_inspection
from smmlab.results.scans import Scan
from tests.experiment.importer.labs import HEADER, new_command_lab
from tests.report.history.made_up import add_night, as_nightly, check, slow, steady
from tests.results.fake_runs import fill, new_run
from tests.security.scan.made_up import scan

IDS = OLD, MIDDLE, NEW = [f"2026010{day}T023000Z-web" for day in (1, 2, 3)]


@pytest.fixture
def lab(tmp_path):
    lab = new_command_lab(tmp_path / "room")
    steady(lab, 3)
    return lab


def listed(lab):
    return {run["run"]: run for run in json.loads(lab.command("runs", "--json").stdout)}


def exported(lab, *names):
    return list(dict.fromkeys(row["run"] for row in lab.rows(*names)))


def import_run(lab, label, *options, host="box"):
    row = f"{label},2026-06-01T00:00:00Z,{host},pc,web,1,rate,5,1/s,true,smm,1024"
    lab.import_file(f"{HEADER}\n{row}\n", *options)


def test_the_list_has_each_runs_commit_build_and_validity(lab, monkeypatch):
    monkeypatch.setenv(COMMIT_VARIABLE, "0123456789abcdef" * 2 + "-dirty")
    folder = new_run(lab)
    results = {("nginx", 1024, 1): 5, ("smm", 1024, 1): 4, ("smm", 1024, 2): ("invalid", "no")}
    provenance = {"firmware": "smmlab-00112233445566ff", "kernel": "6.1"}
    fill(folder, lambda c, n: results.get((c["mode"], c["size"], n)), provenance=provenance)
    *_, line = lab.command("runs").stdout.splitlines()
    assert " ".join(line.split()[1:]) == (
        "- 0123456789ab-dirty vm1 00112233445566ff 2 valid, 1 invalid, unfinished"
    )
    run = listed(lab)[folder.path.name]
    assert run["hosts"][0]["builds"] == [
        {"variant": "default", "commit": run["commit"], **provenance}
    ]


def test_the_list_follows_a_run_that_grows(lab):
    folder = new_run(lab)
    assert listed(lab)[folder.path.name]["hosts"][0]["valid"] == 0
    fill(folder, lambda *_: 5)
    assert listed(lab)[folder.path.name]["hosts"][0]["finished"]


def test_the_list_has_scans_and_damaged_runs_too(lab):
    store_inspection(lab, "20260104T000000Z-scan", scan("smm"))
    (lab.results / OLD / "run.json").write_text("{")
    done = lab.command("runs")
    assert "run.json is damaged" in done.stderr
    _, damaged, *_, scanned = done.stdout.splitlines()
    assert damaged.endswith("cannot be used")
    assert scanned.endswith("1 scan")


@pytest.mark.parametrize("name", ["latest", "baseline", "report", f"results/{NEW}/"])
def test_a_name_works_wherever_a_run_is_named(lab, name):
    (lab.results / "report").mkdir()
    lab.command("runs", "label", NEW, "report" if name == "report" else "baseline")
    assert exported(lab, name) == [NEW]
    assert set(smmlab.load(lab.root, name).run) == {NEW}
    assert f"runs/{NEW}/run.json" in zipfile.ZipFile(BytesIO(lab.bundle(name))).namelist()
    assert [study.run.id for study in Selection(lab, [name]).studies] == [NEW]
    assert NEW in lab.command("compare", OLD, name).stdout


@pytest.mark.parametrize("option", ["--like", "--resume"])
def test_run_takes_those_names(lab, option):
    run = new_run(lab).path.name
    lab.command("runs", "label", "latest", "trial")
    for name in ("latest", "trial"):
        assert run in lab.command("run", option, name, "--dry-run").stdout


def test_the_shell_offers_those_names(lab):
    lab.command("runs", "label", OLD, "before")
    import_run(lab, "theirs")
    shell = ShellComplete(command_line, {}, "smmlab", "")
    offered = shell.get_completions(["-C", str(lab.root), "runs", "set-aside"], "")
    assert {each.value for each in offered} > {*IDS, "latest", "before", "theirs"}


def test_latest_is_the_labs_own_and_not_set_aside(lab):
    import_run(lab, "newer", "--lab", "dundee")
    lab.command("runs", "set-aside", "latest")
    assert exported(lab, "latest") == [MIDDLE]


def test_a_label_may_name_several_runs_and_be_removed(lab):
    lab.command("runs", "label", OLD, NEW, "paper")
    assert exported(lab, "paper") == [OLD, NEW]
    with pytest.raises(UsageError, match=f"name one of {OLD}, {NEW}"):
        lab.command("compare", "paper", MIDDLE)
    lab.command("runs", "label", "paper", "")
    with pytest.raises(UsageError, match="no run 'paper'"):
        lab.table("paper")


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("latest", "the newest run"),
        ("vm1", "a host"),
        ("p", "a platform"),
        (OLD, "names a run"),
        ("20300101T000000Z-web", "looks like a run's id"),
        ("taken", f"the run {OLD}"),
        ("theirs", "the run 20260601T000000Z-web"),
        ("../x", "up to 60 letters"),
        ("{{ x }}", "up to 60 letters"),
        ("x" * 61, "up to 60 letters"),
    ],
)
def test_a_label_that_could_mean_something_else_is_refused(lab, label, cause):
    lab.command("runs", "label", OLD, "taken")
    import_run(lab, "theirs")
    with pytest.raises(UsageError, match=cause):
        lab.command("runs", "label", NEW, label)
    assert listed(lab)[NEW]["label"] is None


@pytest.mark.parametrize("name", ["mine", "latest"])
def test_a_name_that_an_import_brings_again_is_not_guessed_at(lab, name):
    lab.command("runs", "label", NEW, "mine")
    import_run(lab, name, "--lab", "dundee")
    with pytest.raises(UsageError, match=f"several runs are called '{name}'"):
        lab.table(name)


def test_compare_does_not_choose_between_a_label_and_a_later_host(lab):
    lab.command("runs", "label", NEW, "box")
    import_run(lab, "x", host="box")
    with pytest.raises(UsageError, match=f"also the label of {NEW}"):
        lab.command("compare", "box", OLD)


def test_a_note_stays_text_and_stays_in_the_lab(lab):
    note = "[red]{{ fan }} \x1b[2J was\nloose é"
    before = lab.bundle(), lab.table()
    lab.command("runs", "note", NEW, note)
    lab.command("runs", "label", NEW, "private")
    assert listed(lab)[NEW]["note"] == note.replace("\x1b", "\\x1b")
    assert lab.command("runs").stdout.endswith("[red]{{ fan }} \\x1b[2J was\\nloose é\n")
    assert (lab.bundle(), lab.table()) == before


def test_a_run_that_is_set_aside_counts_only_when_named(lab):
    store_inspection(lab, NEW, scan("smm"))
    table, files = lab.table(), lab.files()
    lab.command("runs", "set-aside", NEW)
    assert "1 run is set aside" in lab.command("export").stderr
    assert exported(lab) == [OLD, MIDDLE]
    assert NEW not in str(zipfile.ZipFile(BytesIO(lab.bundle())).namelist())
    with pytest.warns(UserWarning, match="1 run is set aside"):
        assert set(smmlab.load(lab.root).run) == {OLD, MIDDLE}
    usual, named = Selection(lab), Selection(lab, [NEW])
    assert ([study.run.id for study in usual.studies], usual.inspections(Scan)) == ([MIDDLE], [])
    assert "1 run is set aside" in str(list(findings.blocks(usual)))
    assert len(named.studies) == len(named.inspections(Scan)) == 1
    assert NEW not in lab.command("compare", "vm1", OLD).stdout
    assert exported(lab, NEW) == [NEW]
    assert "set aside" in lab.command("runs").stdout.splitlines()[-1]
    lab.command("runs", "bring-back", NEW)
    assert lab.table() == table
    assert files.items() <= lab.files().items()


def test_runs_can_be_compared_though_all_are_set_aside(lab):
    lab.command("runs", "set-aside", *IDS)
    assert NEW in lab.command("compare", OLD, NEW).stdout


def test_setting_bad_nights_aside_ends_their_alarm_until_they_come_back(tmp_path):
    lab = new_command_lab(tmp_path / "room")
    steady(lab, 12)
    bad = [add_night(lab, number, slow("smm", 0.6)) for number in range(12, 15)]
    as_nightly(lab, bad[-1])
    names = [run.id for run in bad]
    check(lab, status=1)
    lab.command("runs", "set-aside", *names)
    assert "No regression." in check(lab)
    lab.command("runs", "bring-back", *names)
    check(lab, status=1)


def test_neither_an_import_nor_a_copy_brings_a_run_back(lab):
    bundle, table = lab.bundle(), lab.table()
    shutil.copytree(lab.results / NEW, lab.results / f"{NEW}.bak")
    lab.command("runs", "set-aside", NEW)
    lab.import_file(bundle)
    lab.import_file(table)
    assert exported(lab) == [OLD, MIDDLE]


def test_a_damaged_annotation_is_named_and_never_overwritten(lab):
    path = lab.results / NEW / "annotation.json"
    path.write_text('{"format": 1, "note": "half')
    assert [damage.path for damage in find_damage(lab)] == [path]
    with pytest.raises(UsageError, match="is damaged"):
        lab.command("runs", "set-aside", OLD, NEW)
    assert exported(lab) == IDS
