import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest
from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.errors import LabError
from smmlab.core.extensions import use_lab
from smmlab.core.files import locked
from smmlab.core.places import Lab, cache_dir
from smmlab.firmware import cache, cache_use
from smmlab.firmware.cache import cached, entries_folder

OLD, NEW = "0" * 16, "1" * 16


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "run_program", lambda _: None)  # syncing takes seconds
    monkeypatch.setattr(cache_use, "_held", {})


@pytest.fixture
def labs(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
    return Lab(tmp_path / "one"), Lab(tmp_path / "two")


def make(folder, log):
    (folder / "file").write_bytes(os.urandom(2 << 20))


def fail(folder, log):
    raise LabError("it does not compile")


def use(lab, name, days_ago=0, build=make):
    """As a command that has since ended."""
    kind, _, name = name.partition("/")
    with use_lab(lab), suppress(LabError):
        cached(kind, name, build)
    then = time.time() - days_ago * 86400
    for record in cache_use.users_folder(entries_folder(kind) / name).iterdir():
        if record.read_bytes() == bytes(lab.root):
            os.utime(record, (then, then))
    while cache_use._held:
        os.close(cache_use._held.popitem()[1])
    return entries_folder(kind) / name


def clean(*options):
    done = CliRunner().invoke(smmlab, ["clean", *options], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def stored():
    return sorted(cache_dir().rglob("*"))


def test_a_build_that_was_replaced_goes_whole_and_its_size_is_told(labs):
    use(labs[0], f"servers/bookworm-{NEW}")
    needed = stored()
    use(labs[0], f"servers/bookworm-{OLD}", days_ago=8)
    before = stored()
    assert "Would free 2.0 MiB" in clean("--dry-run")
    assert stored() == before
    assert f"2.0 MiB  servers/bookworm-{OLD}\nFreed 2.0 MiB" in clean()
    assert stored() == needed


def test_a_build_that_was_replaced_lately_goes_only_when_asked(labs):
    old = use(labs[0], f"servers/bookworm-{OLD}", days_ago=1)
    new = use(labs[0], f"servers/bookworm-{NEW}")
    assert "replaced lately keep 2.0 MiB" in clean()
    assert old.exists()
    clean("--keep-days", "0")
    assert (old.exists(), new.exists()) == (False, True)


def test_what_another_lab_used_last_stays_until_that_lab_is_gone(labs):
    theirs = use(labs[1], f"images/vm-{OLD}", days_ago=400)
    use(labs[0], f"images/vm-{OLD}", days_ago=30)
    ours = use(labs[0], f"images/vm-{NEW}")
    clean("--keep-days", "0")
    assert theirs.exists()
    labs[1].root.rmdir()
    clean()
    assert (theirs.exists(), ours.exists()) == (False, True)


def test_neither_another_thing_nor_a_failed_build_replaces_an_entry(labs):
    source = use(labs[0], f"sources/bearssl-{OLD}", days_ago=90)
    use(labs[0], f"sources/coreboot-{NEW}")
    use(labs[0], f"sources/bearssl-{NEW}", build=fail)
    clean()
    assert source.exists()


@pytest.mark.parametrize("manifest", [json.dumps({"build_id": OLD}), "{damaged"])
def test_a_rom_that_a_lab_holds_stays(labs, manifest):
    held = use(labs[0], f"firmware/x200-libreboot-{OLD}-abcdef01", days_ago=90)
    use(labs[0], f"firmware/x200-libreboot-{NEW}-abcdef01")
    (labs[0].firmware / "x200").mkdir(parents=True)
    (labs[0].firmware / "x200/manifest.json").write_text(manifest)
    clean()
    assert held.exists()
    shutil.rmtree(labs[0].firmware)
    clean()
    assert not held.exists()


def test_compiled_objects_go_with_their_root(labs):
    for version, days_ago in ((OLD, 90), (NEW, 0)):
        use(labs[0], f"roots/bookworm-{version}", days_ago)
        (entries_folder("objects") / f"bookworm-{version}-{NEW}").mkdir(parents=True)
    clean()
    assert [each.name for each in entries_folder("objects").iterdir()] == [f"bookworm-{NEW}-{NEW}"]


def test_an_entry_stays_while_a_command_has_it(labs):
    entry = use(labs[0], f"checkouts/{OLD}")
    program = f"""
import pathlib, sys
from smmlab.core.extensions import Lab, use_lab
from smmlab.firmware.cache import cached
with use_lab(Lab(pathlib.Path(sys.argv[1]))):
    print(cached("checkouts", "{OLD}", None).built, flush=True)
sys.stdin.read()
"""
    argv = [sys.executable, "-c", program, labs[0].root]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        assert command.stdout.readline() == b"False\n"
        labs[0].root.rmdir()
        assert f"A running command is using checkouts/{OLD}" in clean()
        assert entry.exists()
    clean()
    assert not entry.exists()


def test_an_entry_with_no_record_stays_while_it_is_new_or_being_built(labs):
    entry = use(labs[0], f"servers/{OLD}")
    shutil.rmtree(cache_use.users_folder(entry))
    clean()
    with locked(cache.EntryFiles(entry).lock):
        clean("--keep-days", "0")
    assert entry.exists()
    clean("--keep-days", "0")
    assert not entry.exists()


def test_a_command_that_waited_for_clean_holds_the_entry_that_it_builds_anew(labs):
    entry = use(labs[0], f"servers/{OLD}")
    command = threading.Thread(target=cached, args=("servers", OLD, make))
    with locked(cache_use.users_folder(entry)):
        command.start()
        command.join(0.2)
        shutil.rmtree(entry.parent)
    command.join()
    for record in cache_use.users_folder(entry).iterdir():
        record.write_text(str(labs[0].root / "gone"))
    assert "A running command" in clean()


def test_nothing_but_the_caches_own_entries_is_touched(labs, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    cache_dir().mkdir(parents=True)
    (cache_dir() / "images").symlink_to(tmp_path / "elsewhere")
    linked = use(labs[0], f"images/vm-{OLD}")
    entry = use(labs[0], f"servers/{OLD}", build=lambda f, _: (f / "out").symlink_to(linked))
    others = [cache_dir() / "servers/of-a-release", entry.with_name("notes.txt")]
    for path in others:
        path.touch()
    labs[0].root.rmdir()
    clean()
    assert not entry.exists()
    assert all(path.exists() for path in (linked / "file", *others))


def test_with_no_cache_there_is_nothing_to_do():
    assert "Freed 0.0 MiB" in clean()
    assert not cache_dir().exists()
