"""What was counted. How much time was lost is for benchmarks/interference.yml."""

import json
import shutil

import pytest

from smmlab.results.store import run_folder

PROGRAM = "/opt/smmlab/bin/smmlab-interfere"
EXPERIMENT = """
tool: interference
factors: {{source: [none, {sources}], workload: [{workloads}]}}
metric: {metric}
baseline: none
repetitions: 1
settings: {{sample_seconds: 1}}
"""


def measure(lab, **choices):
    path = lab.root / "smis.yml"
    path.write_text(EXPERIMENT.format(**choices))
    lab.run("run", path)
    folder = run_folder(lab, max(lab.results.glob("*-smis*")).name)
    samples = {(s.factors["source"], s.factors["workload"]): s for s in folder.read_samples()}
    (setup,) = folder.read_run().setups.values()
    shutil.rmtree(folder.path)
    return samples, setup.provenance


@pytest.mark.vm
def test_ordinary_firmware_signs_to_order_and_has_no_delay(vm_lab):
    samples, _ = measure(
        vm_lab, sources="long, sign 40/s in 4", workloads="spin", metric="gap_longest"
    )
    control, signing = (samples[name, "spin"] for name in ("none", "sign 40/s in 4"))
    assert control.evidence["cpu_counted"] == control.metrics["smm_share"] == 0
    assert signing.evidence["cpu_counted"] == signing.evidence["raised"] > 0
    assert signing.evidence["signatures"] == 4 * signing.evidence["raised"]
    assert samples["long", "spin"].status == "unavailable"
    assert "firmware_flavour=delay" in samples["long", "spin"].reason
    assert b"delay_serve" not in (vm_lab.firmware / "q35/smm.elf").read_bytes()


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_flavour_keeps_each_schedule_under_each_workload(empty_lab):
    lab = empty_lab
    lab.inventory.write_text("[vm]\nvm1 firmware_flavour=delay server_modes=smm\n")
    lab.run("up", "--no-run")
    workloads = ["spin", "cyclictest", "sha512", "compile", "disk", "tcp"]
    samples, provenance = measure(
        lab,
        sources="sliced, timer 16ms",
        workloads=", ".join([*workloads, "idle"]),
        metric="throughput",
    )
    assert provenance["firmware_manifest"]["flavour"] == "delay"
    for workload in workloads:
        control, sliced = (samples[name, workload].evidence for name in ("none", "sliced"))
        assert control["handled"] == control["cpu_counted"] == 0
        assert sliced["handled"] == sliced["cpu_counted"] == sliced["raised"] >= 8
        assert samples["sliced", workload].metrics["smi_time_least"] >= 0.0049
    assert samples["sliced", "spin"].metrics["gap_longest"] >= 0.0049
    has_timer = int(provenance["qemu"].split()[3].split(".")[0]) >= 10
    assert samples["timer 16ms", "spin"].status == ("valid" if has_timer else "unavailable")
    assert samples["none", "idle"].reason == "this host reports no C-states"

    too_long = f"{PROGRAM} --milliseconds 1 --workload idle --source delay --amount 1000001"
    assert "--amount" in lab.ssh(too_long, check=False).stderr

    # QEMU has no C-states, so a command plays the kernel's part.
    core = "/sys/devices/system/cpu/cpu0"
    states = " ".join(f"{core}/cpuidle/state{n}" for n in range(3))
    script = (
        f"mount -t tmpfs none {core}; mkdir -p {states};"
        f"for s in {states}; do echo 5 >$s/time; done;"
        f"{PROGRAM} --milliseconds 1 --workload command "
        f'--argument "echo 905 >{core}/cpuidle/state2/time"'
    )
    assert json.loads(lab.ssh(f"unshare -m sh -ec '{script}'").stdout)["deepest_idle_us"] == 900
