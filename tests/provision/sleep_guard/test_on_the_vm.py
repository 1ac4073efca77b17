"""The sleep guard in a guest of these tests' own. They run in order, each on what the last left."""

import json
import re
import ssl
import subprocess
import time
import urllib.error
import urllib.parse
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from smmlab.core.errors import HostLostError
from smmlab.hosts.vm import qemu, sleep
from smmlab.hosts.vm.monitor import ask_monitor, ram_start
from smmlab.hosts.vm.placement import open_vm_folder
from smmlab.provision.sleep_guard import enrol as enrolling
from smmlab.provision.sleep_guard import tpm_key
from smmlab.provision.sleep_guard.handler import Action, ask_guard
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.sleep_and_wake import unlock_key
from smmlab.provision.sleep_guard.tpm_session import NO_PASSWORD, TpmError, call, u32
from tests.labs import new_lab
from tests.security.audit.audits import locks, newest
from tests.security.audit.test_on_the_vm import host_of

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]

INVENTORY = "[vm]\nvm1 sleep_guard=true vm_memory=512 server_modes=inprocess,smm\n"
PASSWORDS = {"right": "correct horse, bättery", "wrong": "nope", "deletion": "burn it all down"}
RESET_GUESSES, LIMIT_GUESSES, LOCKOUT = 0x139, 0x13A, 0x4000000A


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with new_lab(tmp_path_factory.mktemp("guard") / "lab", INVENTORY) as lab:
        for name, password in PASSWORDS.items():
            (lab.root.parent / name).write_text(f"{password}\n")
        lab.run("up", "--no-run")
        yield lab


def said(lab, *arguments, status=0):
    done = lab.run(*arguments, status=status)
    return " ".join((done.stdout + done.stderr).split())


def enrol(lab, status=0):
    files = ["--password-file", lab.root.parent / "right"]
    files += ["--deletion-password-file", lab.root.parent / "deletion"]
    return said(lab, "sleep", "--enrol", "--guesses", 3, *files, status=status)


def wake(lab, name, status=0):
    return said(lab, "wake", "--password-file", lab.root.parent / name, status=status)


def audit(lab, status=0):
    lab.run("audit", "--password-file", lab.root.parent / "right", status=status)
    found = newest(lab)
    return {each.vantage: each.found for each in found.matrix["smm"]}, locks(found)


def certificate(lab):
    """The handshake proves that the server has its key."""
    url = urllib.parse.urlsplit(lab.urls()["smm"])
    return ssl.get_server_certificate((url.hostname, url.port))


def guard(lab):
    return tuple(lab.status()["sleep_guard"].values())


@contextmanager
def moved_away(lab, name):
    moved = (lab.host_state("vm1") / name).rename(lab.root / name)
    yield
    moved.rename(lab.host_state("vm1") / name)


def reboot(lab):
    lab.run("down")
    lab.run("up", "--no-run")


def test_with_no_password_only_the_experiment_sleeps(lab):
    before = certificate(lab)
    assert "would wipe its key" in said(lab, "sleep", status=1)
    lab.run("run", "sleep", "--quick")
    rows = [row for row in lab.samples() if row["metric"] in ("added_time", "tpm_time")]
    assert [row["valid"] for row in rows] == ["true"] * 6
    assert "Zhao and Mannan" in (lab.results / "report/index.html").read_text()
    assert (certificate(lab), guard(lab)) == (before, ("not enrolled", None))


def test_an_interrupted_experiment_leaves_no_guard_that_any_password_opens(lab):
    with host_of(lab) as host:
        enrolling.enrol(host, enrolling.EXPERIMENT_PASSWORD, [], 1, for_experiment=True)
    assert guard(lab) == ("not enrolled", None)
    assert "has no password" in said(lab, "sleep", status=1)


def test_the_key_is_in_dram_while_awake_and_not_while_asleep(lab):
    enrol(lab)
    assert "enrolled in this boot already" in enrol(lab, status=1)
    assert audit(lab)[0]["dram"] is True
    lab.run("sleep")
    found, checks = audit(lab)
    assert (found["bus"], found["dram"]) == (False, False)
    assert list(checks.values()) == [True] * 3
    assert "as typed" in newest(lab).locks[-1].detail.partition(". ")[0]


def test_other_commands_refuse_a_sleeping_host_and_leave_it_on(lab):
    pid = qemu.running_pid(lab, "vm1")
    for command in ("down", "up", "flash", "attest", "scan", "nightly", "run handshake --quick"):
        assert "vm1 is asleep" in said(lab, *command.split(), status=1), command
    ping = subprocess.run(["ansible", "vm1", "-m", "ping"], cwd=lab.root, capture_output=True)
    assert b"vm1 is asleep" in ping.stdout
    with moved_away(lab, "flashed-roms.json"):
        assert "vm1 is asleep" in said(lab, "down", status=1)
    with moved_away(lab, "sleep-guard.json"):
        assert lab.status()["state"] == "asleep"
    assert (lab.status()["state"], qemu.running_pid(lab, "vm1")) == ("asleep", pid)
    wake(lab, "right")


def test_a_wrong_password_leaves_it_locked_and_the_right_one_brings_the_same_key_back(lab):
    before, urls = certificate(lab), lab.urls()
    lab.run("sleep")
    assert "2 guesses are left" in wake(lab, "wrong", status=1)
    assert (lab.status()["state"], guard(lab)) == ("locked", ("locked", 2))
    assert lab.fetch(urls["inprocess"])
    with pytest.raises(urllib.error.URLError, match="INTERNAL_ERROR"):
        lab.fetch(urls["smm"])
    assert "Run `smmlab wake`" in said(lab, "attest", status=1)
    with moved_away(lab, "sleep-guard.json"):
        assert "is missing. Put it back" in wake(lab, "right", status=1)
        assert "is missing. Put it back" in enrol(lab, status=1)
    wake(lab, "right")
    assert (certificate(lab), guard(lab)) == (before, ("unlocked", 3))
    lab.run("attest")


def test_the_hosts_own_suspend_locks_the_key_under_load(lab):
    before = certificate(lab)
    load = ["h2load", "--h1", "-HConnection: close", "-n9999", "-c4", lab.urls()["smm"]]
    with subprocess.Popen(["timeout", "10", *load], stdout=subprocess.DEVNULL):
        lab.ssh("setsid --fork sh -c 'sleep 2; echo mem >/sys/power/state' >/dev/null 2>&1")
        deadline = time.monotonic() + 120
        while not sleep.is_asleep(lab, "vm1"):
            assert time.monotonic() < deadline
            time.sleep(0.2)
    assert audit(lab)[0]["dram"] is False
    wake(lab, "right")
    assert certificate(lab) == before


def test_a_wake_that_is_cut_off_after_any_message_loses_no_key_and_no_guess(lab):
    class Cut(Relay):
        def send(self, target, message):
            answer = super().send(target, message)
            if next(self.sent) == self.last:
                raise HostLostError("cut off")
            return answer

    before = certificate(lab)
    for last in count():
        with host_of(lab) as host:
            ask_guard(Relay(host.shell), Action.LOCK)
            relay = Cut(host.shell)
            relay.sent, relay.last = count(), last
            try:
                unlock_key(host, relay, PASSWORDS["right"])
            except HostLostError:
                assert guard(lab)[1] == 3
            else:
                break
    assert last > 6
    assert certificate(lab) == before


def test_a_damaged_wrapped_key_is_refused_and_costs_no_guess(lab):
    def flip():
        with Path(f"/proc/{qemu.running_pid(lab, 'vm1')}/mem").open("r+b", 0) as memory:
            memory.seek(address)
            (old,) = memory.read(1)
            memory.seek(address)
            memory.write(bytes([old ^ 1]))

    before = certificate(lab)
    lab.run("sleep")
    audit(lab)
    with open_vm_folder(lab, "vm1") as folder:
        address = ram_start(folder) + int(re.search(r"0x\w+", newest(lab).locks[0].detail)[0], 16)
    flip()
    assert "damaged" in wake(lab, "right", status=1)
    assert guard(lab) == ("locked", 3)
    flip()
    wake(lab, "right")
    assert certificate(lab) == before


def test_the_audit_finds_a_key_that_was_not_wrapped_and_a_password_left_in_memory(lab):
    lab.ssh(f"echo '{PASSWORDS['right']}' >/dev/shm/left")
    with open_vm_folder(lab, "vm1") as folder:
        ask_monitor(folder, "o /b 0xb3 0x53")  # it now passes for asleep
        found, checks = audit(lab, status=1)
        ask_monitor(folder, "o /b 0xb3 0")
    assert (found["bus"], found["dram"]) == (False, True)
    assert (checks["Key wrapped in SMRAM"], checks["No password in memory"]) == (False, False)


def test_a_deletion_password_gives_a_proof_and_then_the_right_one_fails(lab):
    before = certificate(lab)
    lab.run("sleep")
    assert "is now deleted" in wake(lab, "deletion", status=1)
    assert lab.status()["state"] == "deleted"
    assert "was deleted" in wake(lab, "right", status=1)
    (attested,) = json.loads(lab.run("attest", "--json").stdout)
    assert attested["outcome"] == "deleted"
    assert "has deleted its key" in said(lab, "up", "--no-run", status=1)
    reboot(lab)
    assert certificate(lab) != before
    assert "quoted its deletion" in said(lab, "attest")

    (proof,) = (lab.host_state("vm1") / "deletions").iterdir()
    whole = proof.read_text()
    proof.write_text(whole.replace('"enclave_key": "04', '"enclave_key": "05'))
    assert "does not show that key" in said(lab, "attest", status=1)
    proof.write_text(whole)


def test_root_cannot_reset_the_count_and_the_last_guess_deletes_the_key(lab):
    enrol(lab)
    lab.run("sleep")
    wake(lab, "wrong", status=1)
    with host_of(lab) as host:
        relay = Relay(host.shell)
        relay.open_tpm()
        for command, parameters in ((RESET_GUESSES, b""), (LIMIT_GUESSES, u32(99, 1, 1))):
            with pytest.raises(TpmError, match=r"code 0x9(8e|21)"):
                call(relay, command, [LOCKOUT], parameters, NO_PASSWORD)
    assert "1 guess is left" in wake(lab, "wrong", status=1)
    assert "no guesses are left" in wake(lab, "wrong", status=1)
    assert "was deleted" in wake(lab, "right", status=1)
    assert said(lab, "attest").count("quoted its deletion") == 2


def test_a_sleep_with_no_password_wipes_the_key_and_the_next_boot_can_be_enrolled(lab):
    reboot(lab)
    with host_of(lab) as host:
        host.suspend()
    assert "slept with no password" in wake(lab, "right", status=1)
    reboot(lab)
    enrol(lab)
    assert guard(lab) == ("unlocked", 3)


def test_a_sleep_from_which_the_tpm_could_not_bring_the_key_back_is_refused(lab):
    with host_of(lab) as host:
        relay = Relay(host.shell)
        relay.open_tpm()
        tpm_key.extend_key_pcr(relay, b"root's own")
    assert "PCRs have changed, so a sleep would lose" in said(lab, "sleep", status=1)
    assert certificate(lab)


def test_it_fits_beside_the_monitor_and_a_sleep_raises_no_alarm(lab):
    lab.inventory.write_text(INVENTORY.replace("vm1", "vm1 integrity_monitor=refuse"))
    lab.run("up", "--no-run")
    before = certificate(lab)
    enrol(lab)
    lab.run("sleep")
    wake(lab, "wrong", status=1)
    lab.run("integrity")
    wake(lab, "right")
    assert certificate(lab) == before


def test_no_password_was_written_down(lab):
    folders = (lab.results, lab.logs, lab.host_state("vm1"))
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert lab.host_state("vm1") / "sleep-guard.json" in files
    patterns = [f"-e{PASSWORDS[name]}" for name in ("right", "deletion")]
    found = subprocess.run(["grep", "-lF", *patterns, *files], capture_output=True, text=True)
    assert (found.stdout, found.returncode) == ("", 1)
