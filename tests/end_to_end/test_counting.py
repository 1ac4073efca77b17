"""Counting instructions in the real VM, through the command line."""

import csv
import signal
import subprocess
import time

import pytest
import yaml

from smmlab.hosts.vm import counter_plugin, qemu
from smmlab.hosts.vm.placement import open_vm_folder
from smmlab.results.instruction_counts import COUNT_METRICS
from smmlab.results.store import read_runs

pytestmark = [pytest.mark.vm, pytest.mark.timeout(3600)]

HANDSHAKES = {
    "tool": "h2load",
    "metric": "instructions",
    "factors": {"mode": ["inprocess", "smm"]},
    "fixed": {"group": "X25519", "concurrency": 1},
    "baseline": "inprocess",
    "repetitions": 2,
}
CALLS = {
    "tool": "transitions",
    "metric": "instructions",
    "factors": {"operation": ["getpid", "empty-smi", "sign-smm"]},
    "baseline": "getpid",
    "repetitions": 1,
    "settings": {"calls": 10},
}


def write(lab, content):
    (lab.experiments / "counted.yml").write_text(yaml.safe_dump(content))


def run(lab, content):
    write(lab, content)
    said = lab.run("run", "counted").stdout
    folder, _ = read_runs(lab)[-1]
    samples = {}
    for sample in folder.read_samples():
        assert sample.status == "valid", sample.reason
        samples.setdefault(next(iter(sample.factors.values())), []).append(sample)
    return said, samples


def is_counting(lab):
    with open_vm_folder(lab, "vm1") as vm_folder:
        return counter_plugin.read_modes(vm_folder)[1] != counter_plugin.OFF


def test_handshakes_and_calls_are_counted_and_profiled_in_the_running_vm(vm_lab):
    process = qemu.running_pid(vm_lab, "vm1")
    _, handshakes = run(vm_lab, HANDSHAKES)
    for first, second in handshakes.values():
        assert tuple(first.metrics) == COUNT_METRICS
        assert first.evidence["counted"]["signatures"] == first.evidence["requests"]
        assert first.metrics["instructions"] == pytest.approx(second.metrics["instructions"], 2e-3)
    walled, unwalled = (handshakes[mode][0].metrics for mode in ("smm", "inprocess"))
    assert (walled["smis"], unwalled["smis"], unwalled["instructions_smm"]) == (1, 0, 0)

    (table,) = (vm_lab.results / "report" / "tables").glob("functions-in-smm-counted-*.csv")
    costliest = next(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert costliest["Function"].startswith(("enclave_", "br_", "fiat_"))
    assert costliest["Function"] in handshakes["inprocess"][0].evidence["functions"]["smmlab-httpd"]

    _, calls = run(vm_lab, CALLS)
    getpid, empty, signing = (calls[name][0].metrics for name in CALLS["factors"]["operation"])
    assert getpid["instructions"] < 50 < getpid["instructions_kernel"]
    assert 0 < empty["instructions_smm"] < signing["instructions_smm"] / 10
    assert signing["instructions_smm"] == pytest.approx(walled["instructions_smm"], 0.01)
    assert not is_counting(vm_lab)
    assert qemu.running_pid(vm_lab, "vm1") == process


@pytest.mark.slow
def test_a_timed_run_switches_off_the_counter_of_a_run_that_was_killed(vm_lab):
    write(vm_lab, {**HANDSHAKES, "repetitions": 1000})
    with subprocess.Popen(vm_lab.command("run", "counted"), stdout=subprocess.DEVNULL) as counting:
        while not is_counting(vm_lab):
            assert counting.poll() is None
            time.sleep(0.1)
        counting.send_signal(signal.SIGKILL)
    assert is_counting(vm_lab)

    write(vm_lab, {**HANDSHAKES, "metric": "requests_per_second"})
    with subprocess.Popen(vm_lab.command("run", "counted", "--wait", "1min")) as timing:
        while read_runs(vm_lab)[-1][1].plan.counted or not read_runs(vm_lab)[-1][1].setups:
            assert timing.poll() is None
            time.sleep(0.1)
        assert not is_counting(vm_lab)
    assert timing.returncode == 0


@pytest.mark.slow
def test_a_vm_that_was_started_without_the_counter_is_restarted(vm_lab):
    process = qemu.running_pid(vm_lab, "vm1")
    with open_vm_folder(vm_lab, "vm1") as vm_folder:
        counter_plugin.forget_counts(vm_folder)
    said, _ = run(vm_lab, CALLS)
    assert "started without this instruction counter" in said
    assert qemu.running_pid(vm_lab, "vm1") != process


@pytest.mark.slow
def test_another_program_in_the_guest_is_not_passed_off_as_the_server(vm_lab):
    vm_lab.ssh("systemd-run --unit=busy sh -c 'while :; do sleep 0.1; done'")
    try:
        _, samples = run(vm_lab, {**HANDSHAKES, "repetitions": 1})
    finally:
        vm_lab.ssh("systemctl stop busy")
    assert samples["smm"][0].flags == ["other programs ran in the guest, and are in the count"]
