import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from smmlab.core.errors import LabError
from smmlab.core.packages import absent_from
from smmlab.core.places import cache_dir
from smmlab.core.process import run_program
from smmlab.firmware import cache, digests, prefetch
from smmlab.firmware.apt import choose_mirror
from smmlab.firmware.build_root import build_root, root_name
from smmlab.firmware.cache import cached, content_key
from smmlab.firmware.guest_image import build_image, image_name
from smmlab.firmware.sources import fetch_source, pinned_tarball, source_pins


@pytest.fixture(autouse=True)
def synced(tmp_path, monkeypatch):
    """A cache of the test's own. Syncing a busy disk takes seconds, so that is only noted."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    commands = []
    monkeypatch.setattr(cache, "run_program", commands.append)
    return commands


def make(folder, log):
    (folder / "bin").mkdir()
    (folder / "empty").mkdir()
    (folder / "bin/tool").write_bytes(b"code" * 4096)
    (folder / "bin/tool").chmod(0o755)
    (folder / "link").symlink_to("/nowhere")


def zero_a_block(path):
    """As a disk does it: the size and the time stay."""
    before = path.stat()
    with path.open("r+b") as stream:
        stream.seek(4096)
        stream.write(bytes(4096))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def record_of(entry):
    return entry.with_name(f"{entry.name}.digests.json")


DAMAGE = {
    "zeros": lambda entry: zero_a_block(entry / "bin/tool"),
    "cut": lambda entry: os.truncate(entry / "bin/tool", 0),
    "lost file": lambda entry: (entry / "bin/tool").unlink(),
    "lost folder": lambda entry: (entry / "empty").rmdir(),
    "lost link": lambda entry: (entry / "link").unlink(),
    "lost mode": lambda entry: (entry / "bin/tool").chmod(0o644),
    "stray file": lambda entry: (entry / "bin/other").touch(),
    "lost entry": shutil.rmtree,
    "lost digests": lambda entry: record_of(entry).unlink(),
    "cut digests": lambda entry: os.truncate(record_of(entry), 20),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_built_again(damage):
    entry = cached("kind", "thing", make).path
    whole = record_of(entry).read_bytes()
    DAMAGE[damage](entry)
    assert cached("kind", "thing", make).built
    assert (entry / "bin/tool").read_bytes() == b"code" * 4096
    assert record_of(entry).read_bytes() == whole
    assert not cached("kind", "thing", make).built


def test_running_python_from_an_entry_does_not_damage_it():
    (cached("kind", "thing", make).path / "bin/__pycache__").mkdir()
    assert not cached("kind", "thing", make).built


def test_labs_that_find_the_same_damage_build_once():
    zero_a_block(cached("kind", "thing", make).path / "bin/tool")
    with ThreadPoolExecutor(4) as labs:
        built = labs.map(lambda _: cached("kind", "thing", make).built, range(4))
    assert sum(built) == 1


def test_an_entry_counts_only_once_it_is_on_the_disk(monkeypatch, synced):
    def lose_power(argv):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(cache, "run_program", lose_power)
        with pytest.raises(KeyboardInterrupt):
            cached("kind", "thing", make)
    assert cached("kind", "thing", make, check=False).built
    assert [argv[0] for argv in synced] == ["sync"]


def test_an_older_smmlabs_entry_is_neither_trusted_nor_touched():
    old = cache_dir() / "kind/thing"
    old.mkdir(parents=True)
    (old / "rom").write_text("in use")
    assert cached("kind", "thing", make).built
    assert [(path.name, path.read_text()) for path in old.iterdir()] == [("rom", "in use")]


def test_large_entries_are_read_when_they_are_used_and_not_by_an_unchanged_up(monkeypatch):
    cached("roots", root_name(), make)
    cached("images", image_name("vm"), make)
    for name, pin in source_pins().items():
        cached("sources", f"{name}-{pin['sha256'][:16]}", make)
    monkeypatch.setattr(prefetch, "build_server", lambda _: cache.Entry(cache_dir(), built=False))
    read, sha256_of = [], digests.sha256_of
    monkeypatch.setattr(digests, "sha256_of", lambda path: read.append(path) or sha256_of(path))

    assert not prefetch.prefetch(guest=True, usual_rom=False, say=print)
    assert read == []
    used = [build_root(), build_image("vm"), fetch_source("coreboot")]
    assert read == [entry.path / "bin/tool" for entry in used]


def test_a_failed_build_leaves_no_entry_and_names_its_log():
    def broken(folder, log):
        (folder / "half").touch()
        run_program(["sh", "-c", "echo out of ink; exit 3"], log=log)

    with pytest.raises(LabError, match=r"status 3:\n  out of ink\n.*thing.log"):
        cached("kind", "thing", broken)
    entry = cached("kind", "thing", lambda folder, log: (folder / "whole").touch())
    assert entry.built
    assert [path.name for path in entry.path.iterdir()] == ["whole"]
    assert not cached("kind", "thing", broken).built


def test_a_key_follows_content_and_not_place_or_build_output(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name / "build").mkdir(parents=True)
        (tmp_path / name / "main.c").write_text("same")
        (tmp_path / name / "build" / "main.o").write_text(name)
    assert content_key(tmp_path / "one") == content_key(tmp_path / "two")
    (tmp_path / "two" / "main.c").write_text("edited")
    assert content_key(tmp_path / "one") != content_key(tmp_path / "two")


def test_source_that_differs_from_its_pin_is_refused(tmp_path):
    tarball = tmp_path / "thing_1.orig.tar.xz"
    tarball.write_bytes(b"pinned")
    pin = {"package": "thing", "version": "1", "sha256": hashlib.sha256(b"pinned").hexdigest()}
    assert pinned_tarball(tmp_path, pin) == tarball
    tarball.write_bytes(b"tampered")
    with pytest.raises(LabError, match="must have SHA-256"):
        pinned_tarball(tmp_path, pin)


def test_debians_mirror_is_told_from_a_vendors():
    targets = (
        "https://vendor.example/apt/ stable main\n"
        "http://mirror.example/debian/ bookworm-updates main\n"
        "http://mirror.example/debian-security/ bookworm-security main\n"
        "http://mirror.example/debian/ bookworm main\n"
    )
    assert choose_mirror(targets) == "http://mirror.example/debian/"
    assert choose_mirror(targets, "-security") == "http://mirror.example/debian-security/"
    assert choose_mirror("https://vendor.example/apt/ nodistro main") is None


def test_a_provided_package_counts_and_a_removed_one_does_not():
    listing = "installed libfoo1t64 libfoo1 (= 2), other\nconfig-files gone \n"
    assert absent_from(listing, ["libfoo1", "gone", "never"]) == ["gone", "never"]
