"""One VM's life on another machine. The tests share it, and run in order."""

import json
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from smmlab.hosts.vm import qemu
from smmlab.provision.deploy.authority import authority_certificate
from tests.hosts.vm.other_machine import needs_root, other_machine
from tests.labs import DrivenLab, new_lab

pytestmark = [pytest.mark.vm, pytest.mark.slow, needs_root]

ONE_CELL = """\
tool: h2load
factors: {mode: smm, size: 1KiB, tls: 1.3}
baseline: smm
repetitions: 1
fixed: {concurrency: 2}
settings: {sample_seconds: 0.2}
"""


def write_inventory(lab, box, vms="vm1 vm_host=box"):
    patient = "[vm:vars]\npower_boot_timeout=400\n"
    lab.inventory.write_text(f"[vm]\n{vms}\n{patient}[servers]\nbox {box.line}\n")


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with other_machine(tmp_path_factory.mktemp("box")) as machine:
        yield machine


@pytest.fixture(scope="module")
def lab(box, tmp_path_factory):
    with new_lab(tmp_path_factory.mktemp("remote") / "Ada's lab 100%") as lab:
        write_inventory(lab, box)
        (lab.experiments / "cell.yml").write_text(ONE_CELL)
        lab.run("up", "--no-run")
        yield lab


def fetch_from(box, lab, url):
    return box.run("curl", "-sSf", "--noproxy", "*", "--cacert", authority_certificate(lab), url)


def test_the_vm_lives_on_its_machine_and_listens_only_on_loopback(lab, box):
    (folder,) = box.vm_folders()
    assert (folder / "chip.bin").read_bytes() == (lab.firmware / "q35/coreboot.rom").read_bytes()
    assert folder.stat().st_mode & 0o077 == 0
    assert not {"chip.bin", "disk.img"} & {path.name for path in lab.host_state("vm1").iterdir()}
    url = lab.urls()["smm"]
    assert "smmlab" in fetch_from(box, lab, url)
    assert urlsplit(url).netloc in box.listeners()
    assert {address.rpartition(":")[0] for address in box.listeners()} == {"127.0.0.1"}
    assert f"{url} (from box)" in lab.run("status").stdout


def test_a_second_up_sends_nothing(lab):
    before = qemu.running_pid(lab, "vm1")
    assert "Nothing changed" in lab.run("up", "--no-run").stdout
    assert qemu.running_pid(lab, "vm1") == before


def test_it_is_measured_from_its_machine(lab):
    lab.run("run", "cell")
    (rate,) = [row for row in lab.samples() if row["metric"] == "requests_per_second"]
    assert (rate["mode"], rate["valid"]) == ("smm", "true")
    (record,) = lab.results.glob("*/run.json")
    (setup,) = json.loads(record.read_text())["setups"].values()
    assert (setup["load_host"], setup["provenance"]["vm_host"]) == ("box", "box")


def test_it_is_scanned_through_its_machine(lab):
    scans = json.loads(lab.run("scan", "--quick", "--json", "--min-grade", "A+").stdout)
    assert [scan["grade"] for scan in scans] == ["A+"] * 7


def test_a_load_host_that_cannot_reach_it_is_refused(lab, box):
    write_inventory(lab, box, "vm1 vm_host=box bench_load_host=localhost")
    assert "must be box or vm1" in lab.run("run", "cell", status=2).stderr
    write_inventory(lab, box)


def test_after_a_reboot_from_inside_run_renews_the_certificate(lab, box):
    def boot_id():
        return lab.ssh("cat /proc/sys/kernel/random/boot_id", check=False).stdout

    boot, key = boot_id(), lab.ask("info --mode smm")["public_key"]
    lab.ssh("systemctl reboot", check=False)
    deadline = time.monotonic() + 400
    while boot_id() in ("", boot):
        assert time.monotonic() < deadline, "SSH did not return"
        time.sleep(1)
    assert lab.ask("info --mode smm")["public_key"] != key
    with pytest.raises(subprocess.CalledProcessError):
        fetch_from(box, lab, lab.urls()["smm"])
    lab.run("run", "cell")
    assert "smmlab" in fetch_from(box, lab, lab.urls()["smm"])


def test_a_moved_lab_keeps_its_vm_and_a_copy_leaves_it_alone(lab, tmp_path):
    copy = DrivenLab(Path(shutil.copytree(lab.root, tmp_path / "copy")))
    assert "already off" in copy.run("down").stdout
    moved = DrivenLab(lab.root.rename(tmp_path / "moved"))
    try:
        status = moved.status()
        assert status["state"] == "up"
        assert str(moved.root) in Path(status["ssh_config"]).read_text()
    finally:
        moved.root.rename(lab.root)
    assert lab.status()["state"] == "up"


def test_down_stops_a_vm_that_was_renamed_and_whose_machine_was_removed(lab, box):
    lab.inventory.write_text("[vm]\nvm2\n")
    lab.run("down", "--limit", "vm2")
    hosts = json.loads(lab.run("status", "--json").stdout)
    seen = [(host["host"], host["state"], host["in_inventory"]) for host in hosts]
    assert seen == [("vm1", "up", False), ("vm2", "off", True)]
    assert "stopped vm1" in lab.run("down").stdout
    assert box.listeners() == {"127.0.0.1:2222"}
    assert "vm1" not in lab.run("status").stdout


def test_a_failed_boot_brings_its_console_log(lab, box):
    (folder,) = box.vm_folders()
    write_inventory(lab, box, "vm1 vm_host=box firmware_source=stock power_boot_timeout=3")
    log = lab.host_state("vm1") / "console.log"
    assert str(log) in lab.run("up", "--no-run", status=1).stderr
    assert b"coreboot" in log.read_bytes()
    assert (folder / "console.log").read_bytes().startswith(log.read_bytes())


def test_moving_it_stops_it_and_carries_its_chip(lab, box):
    assert qemu.running_pid(lab, "vm1")
    hurried = "firmware_source=stock power_boot_timeout=1 power_shutdown_timeout=1"
    write_inventory(lab, box, f"vm1 {hurried}")
    assert "moving from box to localhost" in lab.run("flash").stdout
    assert (box.listeners(), box.vm_folders()) == ({"127.0.0.1:2222"}, [])
    chip = lab.host_state("vm1") / "chip.bin"
    assert chip.read_bytes() == (lab.firmware / "q35/coreboot.rom").read_bytes()
