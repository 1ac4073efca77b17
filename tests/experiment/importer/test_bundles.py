import io
import json
import os
import pty
import shutil
import subprocess
import zipfile
from datetime import UTC, datetime

import pytest

from smmlab.core.errors import UsageError
from smmlab.results.audits import Audit, Finding
from smmlab.results.export import bundle_format
from smmlab.results.inspections import latest, read_inspections, store_inspection
from smmlab.results.records import Pilot
from smmlab.results.scans import Scan
from smmlab.results.store import new_run_folder
from tests.experiment.importer.labs import CommandLab
from tests.labs import SMMLAB
from tests.results.fake_runs import fill, new_run
from tests.security.scan.made_up import scan

OWN = """\
tool:
  command: 'login -p in-the-command; echo 1'
  metrics: {speed: {pattern: '(1)', unit: s, better: lower}}
factors: {url: ['https://me:in-a-url@a/', 'https://me:in-another@a/'], way: [x]}
fixed: {api_token: in-a-factor}
baseline: x
repetitions: 1
"""


def first_repetition(rate):
    return lambda _, repetition: rate if repetition == 1 else None


def measured(lab, rate=1, **setup):
    return fill(new_run(lab), first_repetition(rate), **setup)


def audited(lab):
    finding = Finding(mode="smm", vantage="root", expected=False, found=False)
    now = datetime.now(UTC)
    audit = Audit(
        time=now,
        lab=lab.name,
        smmlab="0",
        host="vm1",
        emulated=True,
        firmware=None,
        vantages={"root": ""},
        findings=[finding],
        locks=[],
        problems=[],
    )
    store_inspection(lab, new_run_folder(lab, "audit", now).path.name, audit)


def with_output(folder, text):
    sample = next(folder.read_samples())
    folder.add_sample(sample.model_copy(update={"repetition": 2}), text)


def members(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.fixture
def ada(new_lab):
    lab = new_lab("ada")
    folder = measured(lab, provenance={"kernel": "6.1", "cpu": "a\nb"})
    with_output(folder, "finished in 1s")
    folder.add_failure("vm2", "it did not boot")
    folder.add_pilot("vm1", Pilot(repetitions=6, needed=6))
    store_inspection(lab, folder.path.name, scan("smm"))
    audited(lab)
    return lab


def test_another_labs_hosts_are_named_for_it_everywhere(home, ada):
    home.import_file(ada.bundle())
    (run,), (theirs,) = home.runs(), ada.runs()
    assert (run.id, run.foreign, run.lab, run.plan) == (theirs.id, True, "ada", theirs.plan)
    assert (run.hosts, [*run.pilots]) == (["ada/vm1", "ada/vm2"], ["ada/vm1"])
    assert run.failures[0].host == "ada/vm2"
    (setup,) = run.setups.values()
    assert (setup.host, setup.provenance) == ("ada/vm1", {"kernel": "6.1", "cpu": "a\nb"})
    assert home.table() == ada.table().replace(",vm1,", ",ada/vm1,")
    assert (home.results / run.id / home.samples()[-1].raw).read_text() == "finished in 1s"
    found = [each.found for kind in (Scan, Audit) for each in read_inspections(home, kind)]
    assert [(e.subject, e.host, e.foreign) for e in found] == [
        ("ada/vm1/smm", "ada/vm1", True),
        ("ada/vm1", "ada/vm1", True),
    ]


def test_nothing_counts_twice_by_any_route(home, ada, new_lab):
    bundle = ada.bundle()
    assert ada.bundle() == bundle
    home.import_file(bundle, "--lab", "lovelace")
    third = new_lab("third")
    third.import_file(home.bundle())
    assert third.hosts() == ["lovelace/vm1", "lovelace/vm2"]
    for receiver in (ada, home, third):
        before = receiver.files()
        for sender in (ada, home, third):
            assert "Nothing new" in receiver.import_file(sender.bundle())
            assert "Nothing new" in receiver.import_file(sender.table())
        assert receiver.files() == before


def test_a_bundle_supersedes_the_table_of_its_runs(home, ada):
    home.import_file(ada.table())
    home.import_file(ada.bundle())
    (run,) = home.runs()
    assert (run.plan, run.lab) == (ada.runs()[0].plan, "ada")
    assert len(home.rows()) == len(ada.rows())


def test_a_later_bundle_updates_and_an_earlier_one_does_not(home, new_lab):
    theirs = new_lab("theirs")
    folder = measured(theirs)
    early = theirs.bundle()
    home.import_file(early)
    note = home.results / folder.path.name / "notes.md"
    note.write_text("mine")
    fill(folder, lambda _, repetition: 2 if repetition == 2 else None)
    assert "Updated" in home.import_file(theirs.bundle())
    store_inspection(theirs, folder.path.name, scan("smm"))
    assert "Updated" in home.import_file(theirs.bundle())
    assert "Nothing new" in home.import_file(early)
    assert (len(home.rows()), len(read_inspections(home, Scan))) == (len(theirs.rows()), 1)
    assert note.read_text() == "mine"


def test_labs_of_one_name_stay_apart(new_lab):
    ours, first, second = labs = [new_lab(f"{each}/smmlab") for each in "abc"]
    for lab in labs:
        store_inspection(lab, measured(lab).path.name, scan("smm"))
    assert "--lab NAME" in ours.import_file(first.bundle())
    ours.import_file(second.bundle())
    assert len(set(ours.hosts())) == len(latest(read_inspections(ours, Scan))) == 3
    assert sum(run.foreign for run in ours.runs()) == 2
    newer = measured(first).path.name
    ours.import_file(first.bundle(newer), "--lab", "b")
    ours.import_file(second.bundle(), "--lab", "c")
    assert ours.hosts() == ["b/vm1", "b/vm1", "c/vm1", "vm1"]
    assert {e.found.host for e in read_inspections(ours, Scan)} == {"vm1", "b/vm1", "c/vm1"}
    for taken in ("b", "smmlab"):
        with pytest.raises(UsageError, match=r"another lab"):
            ours.import_file(second.bundle(), "--lab", taken)


def test_a_moved_lab_is_the_same_and_a_copy_is_another(home, ada, tmp_path):
    home.import_file(ada.bundle())
    copy = CommandLab(shutil.copytree(ada.root, tmp_path / "copy" / "ada"))
    moved = CommandLab(ada.root.rename(tmp_path / "moved"))
    for lab in (copy, moved):
        measured(lab)
        home.import_file(lab.bundle())
    assert home.hosts().count("ada/vm1") == 2
    assert (len(home.runs()), len(read_inspections(home, Audit))) == (3, 1)
    moved.import_file(copy.bundle())
    assert [run.foreign for run in moved.runs()].count(True) == 1


def test_our_own_bundle_restores_what_was_deleted(ada):
    bundle, table = ada.bundle(), ada.table()
    shutil.rmtree(ada.results / ada.runs()[0].id)
    ada.import_file(bundle)
    assert (ada.table(), ada.runs()[0].foreign) == (table, False)


def test_no_stray_file_leaves_and_no_command_arrives(home, new_lab, tmp_path):
    theirs = new_lab("theirs")
    (tmp_path / "mine.yml").write_text(OWN)
    own = fill(new_run(theirs, experiment=str(tmp_path / "mine.yml")), lambda *_: 1)
    (own.path / "notes.txt").write_text("in-a-stray-file")
    (tmp_path / "key").write_text("finished in 4711s")
    linked = measured(theirs)
    with_output(linked, "replaced")
    (output,) = linked.path.glob("raw/*")
    output.unlink()
    output.symlink_to(tmp_path / "key")
    sent = "".join(members(theirs.bundle()).values())
    for secret in ("in-a", "in-the", "4711s", str(tmp_path)):
        assert secret not in sent
    home.import_file(theirs.bundle())
    assert len(home.rows()) == len(theirs.rows())
    for receiver in (home, theirs):
        assert "Nothing new" in receiver.import_file(theirs.table())
    with pytest.raises(UsageError, match="would run as root"):
        home.command("run", "--like", own.path.name, "--dry-run")


def edited(old, new, only=""):
    return lambda files: {
        name.replace(old, new): text.replace(old, new) if name.endswith(only) else text
        for name, text in files.items()
    }


def with_link(files):
    link = zipfile.ZipInfo(next(name for name in files if name.endswith(".txt")))
    link.external_attr = 0o120777 << 16
    return {link if name == link.filename else name: text for name, text in files.items()}


def doubled(files):
    return {name: text * 2 if name.endswith("jsonl") else text for name, text in files.items()}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda files: files | {"../escaped": ""}, "has no place in a bundle"),
        (edited("Z-handshake", "Z-a/../../../escaped"), "is not the id of a run"),
        (edited('"raw/1.txt"', '"../../escaped.txt"'), "line 22 is damaged: its raw output"),
        (with_link, "not a plain"),
        (doubled, "line 23 is damaged: it repeats"),
        (edited('"format": 1', '"format": 2', "run.json"), "run.json has format 2"),
        (edited('"main": true', '"main": false'), "one main metric"),
        (edited('"mode":"smm"', '"mode":"other"'), "cell is not in the plan"),
        (edited('"vm1"', '"vm\\n1"'), "not one line"),
        (edited('"root": ""', '"dram": ""'), "matrix has gaps"),
        (edited("{", "[" * 5000, "run.json"), "run.json is damaged"),
        (lambda files: files | {"bundle.json": " " * (17 << 20)}, "limit of 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_bundle_imports_nothing(home, ada, tmp_path, change, cause):
    with pytest.raises(UsageError, match=cause):
        home.import_file(zipped(change(members(ada.bundle()))))
    assert home.files() == {}
    assert not list(tmp_path.rglob("escaped*"))


def test_a_clipped_or_oversized_bundle_is_refused(home, ada, monkeypatch):
    bundle = ada.bundle()
    with pytest.raises(UsageError, match="cut short"):
        home.import_file(bundle[:-30])
    monkeypatch.setattr(bundle_format, "_MAX_UNPACKED", 1000)
    for attempt in (lambda: home.import_file(bundle), ada.bundle):
        with pytest.raises(UsageError, match="unpacked, it is over the limit"):
            attempt()


def test_names_in_a_bundle_are_only_text(home, ada):
    files = edited("did not", "\\u001b[2J")(members(ada.bundle()))
    manifest = json.loads(files["bundle.json"])
    for origin in manifest["runs"].values():
        origin["lab"] = "../../\x1b"
    home.import_file(zipped(files | {"bundle.json": json.dumps(manifest)}))
    (run,) = home.runs()
    assert (run.hosts[0], run.failures[0].reason) == ("..-..-\\x1b/vm1", "it \\x1b[2J boot")
    assert sorted(path.name for path in home.root.iterdir()) == ["given", "results"]


def test_a_bundle_is_not_written_to_a_terminal(ada):
    terminal, theirs = pty.openpty()
    argv = [*SMMLAB, "-C", ada.root, "export", "--bundle"]
    done = subprocess.run(argv, stdout=theirs, stderr=subprocess.PIPE, text=True)
    for descriptor in (terminal, theirs):
        os.close(descriptor)
    assert (done.returncode, "> lab.zip" in done.stderr) == (2, True)
