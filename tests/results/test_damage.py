"""Each file of a small lab is damaged in each way. Nothing else may be lost by it."""

import json
import random
import shutil
import zipfile

import pytest
from click.testing import CliRunner

import smmlab
from smmlab.cli import smmlab as command_line
from smmlab.core.errors import UsageError
from smmlab.report.figures import files as figure_files
from smmlab.results.attestations import Attestation
from smmlab.results.audits import Audit, Finding
from smmlab.results.damage import DamageWarning, collected_damage
from smmlab.results.inspections import store_inspection
from smmlab.results.nights import Acceptance, add_acceptance
from smmlab.results.raw_output import tidy_raw_output
from smmlab.results.store import RunFolder
from smmlab.workflows.doctor import results as doctor
from smmlab.workflows.nightly.cycle import run_night
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import Settings
from smmlab.workflows.nightly.stages import HostStages
from tests.experiment.importer.labs import CommandLab, new_command_lab
from tests.report.history.made_up import FIRST, add_night, as_nightly, plan_of, slow
from tests.security.scan.made_up import scan

RUN, NIGHT = "20260104T023000Z-web", "20260104T023000Z-nightly"
HOSTS = ("vm1", "vm2")
# Each file, and the commands that read it.
FILES = {
    f"{RUN}/run.json": "export bundle report check compare",
    f"{RUN}/samples.jsonl": "export bundle report check",
    f"{RUN}/scans/*.json": "bundle report",
    f"{RUN}/audits/*.json": "bundle report",
    f"{RUN}/attestations/*.json": "bundle report",
    f"{RUN}/raw.zip": "bundle",
    f"{NIGHT}/night.json": "report check",
    "accepted.json": "report check",
}


def cut(content, chance):
    return content[: chance.randrange(1, len(content) - 30)]


def zeroed(content, chance):
    size = len(content) // 3
    start = chance.randrange(size // 2, size)
    return content[:start] + bytes(size) + content[start + size :]


WAYS = {
    "cut": cut,
    "zeroed": zeroed,
    "empty": lambda *_: b"",
    "noise": lambda content, chance: chance.randbytes(len(content)),
    "other JSON": lambda *_: b'{"format": 1, "accepted": 3}\n',
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Sixteen nights, of which the last three have a real regression."""
    lab = new_command_lab(tmp_path_factory.mktemp("whole") / "room")
    for number in range(16):
        level = slow("smm", 0.7 if number > 12 else 1)
        run = add_night(lab, number, level, plan_of(), HOSTS, taken=dict.fromkeys(HOSTS, 3))
        as_nightly(lab, run)
    folder = RunFolder(lab.results / RUN)
    *_, last = folder.read_samples()
    lines = (folder.path / "samples.jsonl").read_text().splitlines(keepends=True)
    (folder.path / "samples.jsonl").write_text("".join(lines[:-1]))
    folder.add_sample(last, random.Random(0).randbytes(2000).hex())
    tidy_raw_output(lab, 0, None)
    about = {"time": FIRST, "lab": "room", "smmlab": "0", "host": "vm1", "emulated": True}
    seen = [Finding(mode="smm", vantage="root", expected=False, found=False)]
    audit = Audit(
        **about, firmware="a", vantages={"root": ""}, findings=seen, locks=[], problems=[]
    )
    for each in (scan("smm"), audit, Attestation(**about, outcome="passed")):
        store_inspection(lab, RUN, each)
    add_acceptance(lab, Acceptance(time=FIRST, note="an older step", marks=[]))
    return lab


@pytest.fixture
def lab(whole, tmp_path, monkeypatch):
    blank = {"svg": b'<svg viewBox="0 0 1 1"></svg>', "pdf": b"-", "png": b"-"}
    monkeypatch.setattr(figure_files, "_draw", lambda *_: blank)
    shutil.copytree(whole.root, tmp_path / "room")
    return CommandLab(tmp_path / "room")


def stored(lab):
    derived = ("report", ".summaries")
    files = lab.files().items()
    return {p: data for p, data in files if p.relative_to(lab.results).parts[0] not in derived}


def check(lab, *arguments):
    arguments = ["-C", str(lab.root), "check", "--json", *arguments]
    return CliRunner().invoke(command_line, arguments, catch_exceptions=False)


def run_every_command(lab, name, readers):
    """The real regression is found, the other runs are whole, and `name` is named and kept."""
    before = stored(lab)
    done = {
        "export": lab.command("export"),
        "bundle": lab.command("export", "--bundle"),
        "report": lab.command("report"),
        "check": check(lab),
        "compare": lab.command("compare", *HOSTS),
    }
    for reader in readers.split():
        assert done[reader].stderr.count(name) == 1, reader
    found = json.loads(done["check"].stdout)
    confirmed = [each for each in found["regressions"] if not each["provisional"]]
    assert {(each["host"], each["factors"]["mode"]) for each in confirmed} == {
        (host, "smm") for host in HOSTS
    }
    assert done["check"].exit_code == 1
    assert (name in str(found["damaged"])) == ("check" in readers)
    report = (lab.results / "report/index.html").read_text()
    assert name in report or "report" not in readers
    assert str(lab.root) not in report
    others = [row for row in done["export"].stdout.splitlines()[1:] if not row.startswith(RUN)]
    assert len(others) == 15 * 12
    assert [each.state for each in doctor.findings(lab) if name in each.detail] == ["fault"]
    assert "Nothing new" in lab.import_file(done["bundle"].stdout_bytes)
    assert stored(lab) == before
    return done


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("pattern", FILES)
def test_one_damaged_file_is_named_and_takes_nothing_with_it(lab, pattern, way):
    (path,) = lab.results.glob(pattern)
    check(lab)  # what this keeps of the runs must not hide later damage
    path.write_bytes(WAYS[way](path.read_bytes(), random.Random(pattern + way)))
    run_every_command(lab, str(path.relative_to(lab.root)), FILES[pattern])


def test_a_whole_lab_has_nothing_to_name(lab):
    assert [each.state for each in doctor.findings(lab)] == ["ok"]
    assert lab.command("report").stderr == lab.command("export", "--bundle").stderr == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"setup":"vm1"', '"setup":"gone"'),
        ('"setup":"vm1"', '"setup":"vm2"'),
        ('"rate":', '"speed":'),
        ('"mode":"nginx"', '"mode":"apache"'),
        ('"mode":"nginx",', ""),
    ],
)
def test_a_sample_that_does_not_fit_its_run_is_left_out_alone(lab, tmp_path, old, new):
    path = lab.results / RUN / "samples.jsonl"
    path.write_text(path.read_text().replace(old, new, 1))
    done = run_every_command(lab, f"{RUN}/samples.jsonl", "export bundle report check")
    assert done["export"].stdout.count(RUN) == 5 * 2
    assert "5 samples" in new_command_lab(tmp_path / "other").import_file(
        done["bundle"].stdout_bytes
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [('"main":true', '"main":false'), ('"factor":"mode"', '"factor":"x"'), ('{"mode":', '{"x":')],
)
def test_a_plan_that_makes_no_sense_is_left_out(lab, old, new):
    path = lab.results / RUN / "run.json"
    path.write_text(path.read_text().replace(old, new, 1))
    run_every_command(lab, f"{RUN}/run.json", "export bundle report check compare")


@pytest.mark.parametrize("name", ["run.json", "samples.jsonl"])
def test_a_file_that_is_gone_is_named(lab, name):
    (lab.results / RUN / name).unlink()
    run_every_command(lab, f"{RUN}/{name}", "export bundle report check")


def test_whole_lines_lost_from_the_end_are_counted(lab):
    path = lab.results / RUN / "samples.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:4]))
    with pytest.warns(DamageWarning, match="lost 2 of its 6 samples"):
        assert len(smmlab.load(lab.root, RUN)) == 4 * 2


def test_a_line_that_is_there_twice_counts_once(lab):
    folder = RunFolder(lab.results / RUN)
    before = list(folder.read_samples())
    path = folder.path / "samples.jsonl"
    path.write_bytes(path.read_bytes() * 2)
    with collected_damage() as found:
        assert list(folder.read_samples()) == before
    assert "it repeats an earlier line" in str(*found)


def test_zeros_are_named_in_a_run_that_has_no_count_and_cost_only_their_own_lines(lab):
    folder = RunFolder(lab.results / RUN)
    folder.write_run(folder.read_run().model_copy(update={"taken": {}}))
    lines = (folder.path / "samples.jsonl").read_bytes().splitlines(keepends=True)
    lines[1:3] = [bytes(len(line)) for line in lines[1:3]]
    (folder.path / "samples.jsonl").write_bytes(b"".join(lines))
    with pytest.warns(DamageWarning, match="line 2 .*zeros"):
        assert len(list(folder.read_samples())) == 4


def test_a_line_that_a_crash_cut_anywhere_is_no_damage_once_the_run_is_whole(lab):
    folder = RunFolder(lab.results / RUN)
    path = folder.path / "samples.jsonl"
    sample = next(folder.read_samples()).model_copy(update={"reason": 'café "\x1b'})
    line = sample.model_dump_json().encode()
    path.write_bytes(b"".join(line[:n] + b"\n" for n in range(len(line))) + path.read_bytes())
    with collected_damage() as damage:
        assert len(list(folder.read_samples())) == 6
    assert damage == []


def test_a_host_that_begins_while_a_run_is_read_is_no_damage(lab):
    folder = RunFolder(lab.results / RUN)
    run = folder.read_run()
    earlier = run.model_copy(update={"setups": {"vm1": run.setups["vm1"]}, "taken": {}})
    with collected_damage() as damage:
        assert {sample.host for sample in folder.read_samples(run=earlier)} == {"vm1"}
    assert damage == []


@pytest.mark.parametrize("copy", ["{}.bak", "{} copy", "Copy of {}", "{}-2"])
def test_a_copy_counts_once(lab, copy):
    table, bundle = lab.table(), lab.bundle()
    for name in (RUN, NIGHT):
        shutil.copytree(lab.results / name, lab.results / copy.format(name))
    done = run_every_command(lab, copy.format(RUN), "export bundle report check compare")
    assert (done["export"].stdout, done["bundle"].stdout_bytes) == (table, bundle)
    assert copy.format(NIGHT) in done["check"].stderr


def test_a_renamed_run_counts_and_a_copy_stands_in_for_a_damaged_one(lab):
    table = lab.table()
    shutil.copytree(lab.results / RUN, lab.results / f"{RUN}.bak")
    (lab.results / RUN / "run.json").write_text("")
    assert lab.table() == table
    shutil.rmtree(lab.results / RUN)
    (lab.results / f"{RUN}.bak").rename(lab.results / "baseline")
    done = lab.command("export")
    assert (done.stdout, done.stderr) == (table, "")


def test_a_command_that_needs_the_damaged_file_says_so(lab):
    (lab.results / RUN / "run.json").write_text("{")
    for option in ("--like", "--resume"):
        with pytest.raises(UsageError, match=f"{RUN}/run.json is damaged"):
            lab.command("run", option, RUN, "--dry-run")
    for command in (["export", RUN], ["compare", RUN, "vm1"]):
        with pytest.raises(UsageError, match=RUN):
            lab.command(*command)
    assert len(lab.rows(RUN, "20260101T023000Z-web")) == 12
    (lab.results / "accepted.json").write_text("{")
    alarm = json.loads(check(lab).stdout)["regressions"][0]["alarm"]
    with pytest.raises(UsageError, match=r"accepted\.json is damaged"):
        check(lab, "--accept", alarm)
    assert (lab.results / "accepted.json").read_text() == "{"


def test_a_last_night_that_cannot_be_read_does_not_pass(lab):
    last = "20260116T023000Z-web"
    (lab.results / last / "run.json").write_text("")
    assert [each["run"] for each in json.loads(check(lab).stdout)["silent"]] == [last]


@pytest.mark.parametrize("pattern", ["samples.jsonl", "run.json", "scans/*.json"])
def test_an_import_does_not_rewrite_a_damaged_run(lab, tmp_path, pattern):
    other = new_command_lab(tmp_path / "other")
    other.import_file(lab.bundle(RUN))
    (path,) = (other.results / RUN).glob(pattern)
    path.write_bytes(path.read_bytes()[:-40])
    before = stored(other)
    (other.root / "given").write_bytes(lab.bundle())
    assert str(path) in other.command("import", other.root / "given", "--lab", "theirs").stderr
    assert stored(other).items() >= before.items()
    with collected_damage():
        assert len(other.runs()) == 16


def test_a_damaged_list_of_the_reports_files_is_made_anew(lab):
    lab.command("report")
    (lab.results / "report/files.json").write_text("")
    assert [each.state for each in doctor.findings(lab)] == ["note"]
    lab.command("report")
    assert [each.state for each in doctor.findings(lab)] == ["ok"]


def test_a_night_finds_the_regression_tells_of_damage_once_and_prunes_none_of_it(lab, monkeypatch):
    monkeypatch.setattr(HostStages, "run", lambda *_: None)
    (lab.results / NIGHT / "night.json").write_text("{")
    (lab.results / RUN / "samples.jsonl").write_text("")
    archive = lab.results / "20260101T023000Z-web/raw.zip"
    archive.write_text("cut")
    settings = Settings(prune_after="1d")
    with collected_damage():
        first, second = (run_night(NightRecord(lab, None), settings, None, ()) for _ in range(2))
    (failure,) = first.night.failures
    for name in (f"{NIGHT}/night.json", f"{RUN}/samples.jsonl", "raw.zip"):
        assert name in failure.detail
    assert second.night.failures == []
    assert first.confirmed
    assert archive.read_text() == "cut"
    assert zipfile.is_zipfile(lab.results / RUN / "raw.zip")
