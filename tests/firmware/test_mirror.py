"""SMMLAB_MIRROR, with the real apt and a mirror in a folder."""

import hashlib
import tarfile

import pytest

from smmlab.core.errors import UsageError
from smmlab.firmware import apt, cache, testssl

CONFIGURED = (
    "file:/configured/debian/ bookworm main\n"
    "file:/configured/debian-security/ bookworm-security main\n"
)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("SMMLAB_MIRROR", f"copy:{tmp_path}/debian/")
    monkeypatch.setattr(apt, "_index_targets", lambda: CONFIGURED)
    monkeypatch.setattr(cache, "run_program", lambda _: None)  # syncing a busy disk takes seconds
    return tmp_path / "debian"


def suites():
    return {suite: uri for _, _, uri, suite, _ in map(str.split, apt.source_lines("bookworm"))}


@pytest.mark.parametrize("archive", ["debian-security", "debian", None])
def test_every_suite_comes_from_the_chosen_mirror(mirror, archive):
    expected = {"bookworm": f"copy:{mirror}/"}
    if archive:
        release = mirror.with_name(archive) / "dists/bookworm-security/Release"
        release.parent.mkdir(parents=True)
        release.write_text("Codename: bookworm-security\n")
        expected["bookworm-security"] = f"copy:{mirror.with_name(archive)}"
    assert suites() == expected


def test_without_the_variable_both_suites_come_from_apts_configuration(mirror, monkeypatch):
    monkeypatch.delenv("SMMLAB_MIRROR")
    assert list(suites().values()) == CONFIGURED.split()[::3]


def publish_testssl(mirror, suite, revision, script):
    """An unsigned source package, of which only the original tarball is there. Returns its hash."""
    index = mirror / "dists" / suite / "main/source/Sources"
    index.parent.mkdir(parents=True)
    (mirror / suite).mkdir()
    (mirror / "script").write_text(script)
    tarball = mirror / suite / "testssl.sh_3.2.1.orig.tar.gz"
    with tarfile.open(tarball, "w:gz") as archive:
        archive.add(mirror / "script", "testssl.sh-3.2.1/testssl.sh")
    digest = hashlib.sha256(tarball.read_bytes()).hexdigest()
    index.write_text(
        f"Package: testssl.sh\nBinary: testssl.sh\nVersion: 3.2.1-{revision}\nDirectory: {suite}\n"
        f"Checksums-Sha256:\n {digest} {tarball.stat().st_size} {tarball.name}\n"
        f" {'0' * 64} 1 testssl.sh_3.2.1-{revision}.dsc\n"
    )
    return digest


def test_any_revision_with_the_pinned_tarball_will_do_and_no_other(mirror, monkeypatch):
    monkeypatch.setattr(apt, "KEYRING", f"{apt.KEYRING} trusted=yes")
    publish_testssl(mirror, "bookworm-backports", "1", "another")
    pinned = publish_testssl(mirror, "trixie", "7+deb13u2", "pinned")

    with pytest.raises(UsageError, match=r"(?s)backports.*must have SHA.*trixie.*must have SHA"):
        testssl.fetch_testssl()
    monkeypatch.setitem(testssl.PIN, "sha256", pinned)
    assert (testssl.fetch_testssl().path / "testssl.sh").read_text() == "pinned"
