"""The lease's rules, on a file here."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from smmlab.core.errors import LeaseError
from smmlab.hosts.lease.lease import Lease, LeaseLocation, read_holder
from smmlab.hosts.lease.lease_set import LeaseSet


@pytest.fixture
def claimant(tmp_path, stack):
    def make(name, command="run"):
        lease_set = LeaseSet(tmp_path / name)
        lease_set.begin(os.getpid(), [command])
        stack.callback(lease_set.end)
        lease = Lease(
            lease_set, LeaseLocation("a", "here", ["sh"], str(tmp_path / "host/lease"), 3600)
        )
        return lease, stack.enter_context(lease.session())

    return make


def takes(lease, shell):
    try:
        lease.take(shell, 0, print)
    except LeaseError:
        return False
    return True


def test_of_those_who_ask_at_once_one_gets_it(claimant):
    rivals = [claimant(f"rival{number}") for number in range(4)]
    with ThreadPoolExecutor(len(rivals)) as pool:
        assert sum(pool.map(lambda rival: takes(*rival), rivals)) == 1


def test_asking_who_holds_it_changes_nothing(claimant, tmp_path):
    lease, shell = claimant("first", "nightly")
    assert read_holder(shell, lease.location.file) is None
    assert not (tmp_path / "host").exists()
    assert takes(lease, shell)
    # As after a reboot, on which a claim would start the holder's term anew.
    (tmp_path / "host/lease.beat").write_text("another-boot 5 held\n")
    read_holder(shell, lease.location.file)
    assert (tmp_path / "host/lease.beat").read_text() == "another-boot 5 held\n"
    lease.renew(shell)
    assert "`nightly`" in read_holder(shell, lease.location.file).name
    lease.release(shell)
    assert read_holder(shell, lease.location.file) is None


def test_a_holders_command_is_shown_as_text(claimant):
    assert takes(*claimant("first", "$(reboot) \x1b[2J\n{user}"))
    lease, shell = claimant("second")
    with pytest.raises(LeaseError, match=r"`'\$\(reboot\) \[2J\{user\}'` \(process \d+\), since"):
        lease.take(shell, 0, print)


def test_a_lease_that_another_has_had_meanwhile_is_not_renewed(claimant, tmp_path):
    first, second = claimant("first"), claimant("second")
    assert takes(*first)
    Path(tmp_path, "host/lease").write_text(
        Path(tmp_path, "host/lease").read_text().replace(" 3600\n", " 0\n")
    )
    assert takes(*second)
    first[0].release(first[1])
    assert not takes(*claimant("third"))
    second[0].release(second[1])
    with pytest.raises(LeaseError, match="ran out"):
        first[0].renew(first[1])


@pytest.mark.parametrize("remains", [b"", b"\0" * 64, b"token", b"token $(false)\n{}\n"])
def test_a_lease_that_a_crash_has_torn_holds_nobody_up(claimant, tmp_path, remains):
    (tmp_path / "host").mkdir()
    for name in ("lease", "lease.beat"):
        (tmp_path / "host" / name).write_bytes(remains)
    assert takes(*claimant("first"))
