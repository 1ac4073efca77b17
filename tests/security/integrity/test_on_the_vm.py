"""The monitor in a guest of these tests' own. They run in order, as a change is never forgotten."""

import dataclasses
import json
import re
import shlex
import struct
import subprocess
import time
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from smmlab.core.monitor_settings import MonitorSettings
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.gdb_stub import relay_command
from smmlab.provision.tpm_quotes.verify import point_of
from smmlab.security.integrity.check_host import check_integrity
from tests.labs import new_lab
from tests.security.audit.test_on_the_vm import host_of

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]

INVENTORY = "[vm]\nvm1 integrity_monitor=refuse vm_memory=512\n"
LOAD_SECONDS = 600
STATEMENT, PAGE, HIGH = 360, 4096, 1 << 32
ENROLLED, BAD_RANGE = 15, 16
ACCT = 163  # a system call that nothing here makes


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with new_lab(tmp_path_factory.mktemp("monitor") / "lab", INVENTORY) as lab:
        lab.run("up", "--no-run")
        yield lab


def verdict(lab, status=0):
    (found,) = json.loads(lab.run("integrity", "--json", status=status).stdout)
    return found


def progress(lab):
    return json.loads(lab.ssh("smmlab-monitor status").stdout)


def load(url, requests):
    command = ["h2load", "--h1", "-H", "Connection: close", f"-n{requests}", "-c4", url]
    said = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    return int(re.search(r"(\d+) succeeded", said)[1])


def debugger(lab, *commands):
    """Addresses are physical."""
    start = [f"target remote | {shlex.join(relay_command(lab, 'vm1'))}"]
    start.append("maintenance packet Qqemu.PhyMemMode:1")
    end = ["maintenance packet Qqemu.PhyMemMode:0", "detach"]
    words = [word for each in (*start, *commands, *end) for word in ("-ex", each)]
    return subprocess.check_output(["gdb", "-nx", "-batch", *words], text=True)


def flip(lab, address, bits=1):
    debugger(lab, f"set *(unsigned char *){address} ^= {bits}")


def read(lab, address, size):
    dump = lab.root / "dump"
    debugger(lab, f"dump binary memory {dump} {address} {address + size}")
    return dump.read_bytes()


def physical(lab, *names):
    listing = lab.ssh(f"grep -wE '_text|{'|'.join(names)}' /proc/kallsyms; cat /proc/iomem").stdout
    known = {name: int(at, 16) for at, name in re.findall(r"^(\w{16}) \w (\w+)$", listing, re.M)}
    start = int(re.search(r"(\w+)-\w+ : Kernel code", listing)[1], 16)
    return [start + known[name] - known["_text"] for name in names]


def enrol(lab, *enrolments):
    slot = re.findall(r"mailslot at (\w+)", (lab.host_state("vm1") / "console.log").read_text())[-1]
    script = Path(__file__).with_name("guest_enrol.py").read_text()
    command = ["python3", "-c", script, slot, json.dumps(enrolments)]
    return list(map(int, lab.ssh(shlex.join(command)).stdout.split()))


def two_pages(start, size=PAGE):
    rodata = (start + PAGE) % 2**64
    return [start, size, rodata, PAGE, rodata, 0, rodata, 0, start, 0]


def test_ordinary_life_and_ten_minutes_of_load_raise_no_alarm(lab):
    assert "the kernel is enrolled" in (lab.host_state("vm1") / "console.log").read_text()
    urls, began = lab.urls(), time.monotonic()
    lab.ssh("modprobe dummy && modprobe nf_conntrack")
    lab.run("scan", "--quick")
    lab.run("audit")
    loaded, flips = time.monotonic(), 0
    while time.monotonic() - loaded < LOAD_SECONDS:
        for mode, url in urls.items():
            lab.ssh(f"sysctl kernel.sched_schedstats={(flips := flips + 1) % 2}")
            requests = 2000 if mode == "smm" else 200
            assert load(url, requests) == requests, mode
    found = verdict(lab)
    print(f"{found['passes']} passes of {found['pages']} pages in {time.monotonic() - began:.0f} s")
    assert (found["outcome"], found["is_attested"]) == ("intact", True)
    assert found["passes"] > 3


def test_kvm_cannot_load_and_raise_an_alarm(lab):
    assert "/bin/false" in lab.ssh("modprobe kvm", check=False).stderr


def test_a_replayed_or_forged_verdict_fails(lab):
    class Lying:
        def __init__(self, shell, lie):
            self.shell, self.lie = shell, lie

        def __getattr__(self, name):
            return getattr(self.shell, name)

        def run(self, argv, **options):
            if "verdict" not in argv:
                return self.shell.run(argv, **options)
            if not honest:
                honest.append(self.shell.run(argv, **options))
            told = self.lie(bytes.fromhex(json.loads(honest[0].stdout)["verdict"]), argv[-1])
            answer = json.dumps({"has_slices": True, "verdict": told.hex()})
            return dataclasses.replace(honest[0], output=answer.encode())

    def edited(old, nonce):
        return bytes.fromhex(nonce) + old[32:]

    def signed_by_root(old, nonce):
        key, statement = ec.generate_private_key(ec.SECP256R1()), edited(old, nonce)[:STATEMENT]
        r, s = utils.decode_dss_signature(key.sign(statement, ec.ECDSA(hashes.SHA256())))
        return statement + r.to_bytes(32) + s.to_bytes(32) + point_of(key.public_key())

    honest, settings = [], MonitorSettings(integrity_monitor="refuse", integrity_slice=64)
    with host_of(lab) as host:
        shell = host.shell
        for lie, reason in [
            (lambda old, _: old, None),
            (lambda old, _: old, "it is a replay"),
            (edited, "its signature is wrong"),
            (signed_by_root, "measured another key"),
        ]:
            found = check_integrity(dataclasses.replace(host, shell=Lying(shell, lie)), settings)
            assert found.outcome == ("failed" if reason else "intact"), found.reason
            assert not reason or reason in found.reason


def test_without_slices_signing_ends_and_the_verdict_fails(lab):
    url = lab.urls()["smm"]
    lab.ssh("systemctl stop smmlab-monitor")
    assert enrol(lab, two_pages(64 << 20)) == [ENROLLED]
    assert 1000 < load(url, 1200) <= 1024
    assert "gets no slices" in lab.status()["integrity_monitor"]
    assert "has stalled" in verdict(lab, status=1)["reason"]
    lab.ssh("systemctl start smmlab-monitor")
    assert load(url, 20) == 20


def test_one_changed_byte_is_found_within_a_pass_and_ends_only_smms_handshakes(lab):
    urls, (function,) = lab.urls(), physical(lab, "__x64_sys_acct")
    lab.ssh("systemctl stop smmlab-monitor")
    before = progress(lab)
    flip(lab, function + 9)
    lab.ssh(f"smmlab-monitor verdict --slice 1 {'ab' * 32}")
    after = progress(lab)
    assert (after["changed_pages"], after["checked"]) == (1, before["checked"] + before["pages"])
    flip(lab, function + 9)
    lab.ssh("systemctl start smmlab-monitor")

    found = verdict(lab, status=1)
    (change,) = found["changes"]
    assert (found["outcome"], change["address"]) == ("changed", (function + 9) // PAGE * PAGE)
    assert "__x64_sys_acct" in change["symbols"]
    assert {mode: load(url, 8) for mode, url in urls.items()} == dict.fromkeys(urls, 8) | {"smm": 0}
    assert "the kernel has changed" in lab.ssh("journalctl -u smmlab@smm").stdout
    assert "the kernel has changed" in lab.status()["integrity_monitor"]
    assert "Integrity of vm1" in (lab.results / "report/index.html").read_text()


def test_the_system_call_table_and_a_jump_label_are_watched_and_a_night_says_so(lab):
    calls, table, text = physical(lab, "sys_call_table", "__start___jump_table", "_etext")
    entries = enumerate(struct.iter_unpack("<i12x", read(lab, table, 1024)))
    sites = (table + 16 * number + distance for number, (distance,) in entries)
    site = next(at for at in sites if at < text and read(lab, at, 5) == b"\x0f\x1f\x44\0\0")
    flip(lab, site + 4)  # it still does nothing
    flip(lab, calls + 8 * ACCT)
    changes = {each["address"]: each["symbols"] for each in verdict(lab, status=1)["changes"]}
    assert len(changes) == 3
    assert len(changes[site]) == 1
    assert "sys_call_table" in changes[(calls + 8 * ACCT) // PAGE * PAGE]
    lab.run("nightly", status=1)
    night = max(lab.results.glob("*-nightly/summary.md")).read_text()
    assert "Before the night began, the kernel has changed since it was enrolled" in night


def test_before_enrolment_nothing_is_signed_and_only_ram_is_taken(lab):
    lab.inventory.write_text(INVENTORY.replace("512", "3G"))
    lab.run("up", "--no-run", "--tags", "flash")
    lab.run("down")
    # Linux then leaves the memory above 4 GiB alone.
    qemu.add_to_next_boot(lab, "vm1", "rdinit=/init mem=1G systemd.mask=smmlab-monitor.service")
    lab.run("up", "--no-run", "--tags", "flash")
    refused = lab.ssh("smmlab-ctl sign --mode smm /etc/passwd", check=False)
    assert "until the kernel is enrolled" in refused.stderr
    assert "has not been enrolled" in verdict(lab, status=1)["reason"]
    smram, apic, vga, past_ram = (2 << 30) - 2 * PAGE, 0xFEE00000, 0xA0000, HIGH + (1 << 30)
    wrong = [two_pages(at) for at in (smram, apic, vga, past_ram - PAGE, 2**64 - PAGE)]
    wrong.append(two_pages(64 << 20, 2**64 - PAGE))
    high = HIGH + (2 << 20) - PAGE
    statuses = enrol(lab, *wrong, two_pages(high), two_pages(high))
    assert statuses == [*[BAD_RANGE] * len(wrong), 0, ENROLLED]

    lab.ssh("timeout 3 smmlab-monitor run --slice 2 --interval-us 20000", check=False)
    assert (progress(lab)["enrolled"], progress(lab)["changed_pages"]) == (True, 0)
    flip(lab, high + PAGE + 5)
    assert [each["address"] for each in verdict(lab, status=1)["changes"]] == [high + PAGE]


def test_the_experiment_on_a_host_with_no_tpm(lab):
    lab.inventory.write_text(INVENTORY.replace("refuse", "report vm_tpm=false server_modes=smm"))
    lab.run("up", "--no-run")
    lab.run("run", "integrity", "--quick")
    rows = [row for row in lab.samples() if row["metric"] == "detection_time"]
    assert {row["valid"] for row in rows} == {"true"}
    assert len(rows) == 4
    assert "Published schedules" in (lab.results / "report/index.html").read_text()
    found = verdict(lab)
    assert (found["outcome"], found["is_attested"]) == ("intact", False)
    pin = lab.host_state("vm1") / "monitor-key.json"
    pin.write_text(pin.read_text().replace('"04', '"05'))
    assert "not the one that `up` pinned" in verdict(lab, status=1)["reason"]
