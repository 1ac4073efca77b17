"""The probe and its archive, with the real find and tar, as root of a user namespace."""

import os

import pytest

from smmlab.core.files import HostFile
from smmlab.hosts.probe import Drift, WantedFile, find_drift, pack, read_files
from smmlab.hosts.shell import Session
from smmlab.hosts.sync import differing


@pytest.fixture
def shell():
    with Session("here", ["unshare", "--map-root-user", "sh"]) as session:
        yield session


@pytest.fixture
def wanted(tmp_path, shell):
    (tmp_path / "built").write_bytes(b"\x7fELF\0\xff")
    root = tmp_path / "a host"
    files = [
        WantedFile(path=str(root), state="directory", mode="0700"),
        WantedFile(path=f"{root}/program", src=str(tmp_path / "built"), mode="0755"),
        WantedFile(path=f"{root}/link", state="link", src=f"{root}/program"),
        WantedFile(path=f"{root}/unit", content="é\n"),
        WantedFile(path=f"{root}/empty", content=""),
    ]
    assert find_drift(shell, files).absent == [file.path for file in files]
    pack(files, tmp_path / "archive")
    shell.run(["tar", "-xf", str(tmp_path / "archive"), "-C", "/"]).check()
    return [*files, WantedFile(path=f"{root}/key", mode="0600")]


def test_what_was_unpacked_has_no_drift(shell, wanted):
    assert find_drift(shell, wanted, users=["root"]) == Drift()


@pytest.mark.parametrize(
    ("change", "kind", "name", "said"),
    [
        ("rm unit", "absent", "unit", "absent: "),
        ("echo x >>unit", "wrong_content", "unit", "has other content"),
        ("echo x >>unit; chmod 666 unit", "wrong_content", "unit", "content; mode 0666, not 0644"),
        ("mv unit copy; ln -s copy unit", "wrong_content", "unit", "other content"),
        ("ln -sf unit link", "wrong_content", "link", "other content"),
        ("chmod 4755 program", "wrong_permissions", "program", "mode 4755, not 0755"),
        ("chmod 755 .", "wrong_permissions", "", "mode 0755, not 0700"),
        ("echo secret >key; chmod 644 key", "wrong_permissions", "key", "mode 0644, not 0600"),
    ],
)
def test_each_kind_of_drift_is_told_apart(shell, wanted, change, kind, name, said):
    root = wanted[0].path
    shell.run(["env", "--chdir", root, "sh", "-c", change]).check()
    drift = find_drift(shell, wanted).model_dump(exclude_defaults=True)
    (sentence,) = drift.pop("sentences")
    assert said in sentence
    assert drift == {kind: [f"{root}/{name}".rstrip("/")]}


def test_another_owner_is_drift(wanted):
    with Session("here", ["unshare", "--map-user=7", "--map-group=8", "sh"]) as other:
        assert "owner 7:8, not root" in find_drift(other, wanted[3:4]).sentences[0]


def test_an_absent_user_is_found(shell):
    assert find_drift(shell, [], users=["smmlab-absent", "root"]).absent_users == ["smmlab-absent"]


def test_a_change_that_was_undone_still_gives_another_version(shell, wanted):
    path = wanted[3].path
    before, times = read_files(shell, [path])[path], os.stat(path)  # noqa: PTH116
    shell.run(["sh", "-c", 'echo x >"$1"; echo é >"$1"', "sh", path]).check()
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    after = read_files(shell, [path])[path]
    assert after.state == before.state
    assert after.version != before.version


def test_a_synced_file_differs_by_its_mode_too(shell, wanted):
    right, wrong = (HostFile(wanted[3].path, "é\n".encode(), mode) for mode in (0o644, 0o600))
    assert differing(shell, [right, wrong]) == [wrong]
