"""The real SMI handler, under callers that break the rules."""

import json
import shlex
import signal
from pathlib import Path

import pytest

pytestmark = pytest.mark.vm

CALLERS = (Path(__file__).parents[1] / "enclave/guest_callers.py").read_text()


def in_guest(lab, task):
    return json.loads(lab.ssh(f"timeout 300 python3 -c {shlex.quote(CALLERS)} {task}").stdout)


@pytest.fixture(scope="module")
def smm_url(vm_lab):
    return vm_lab.urls()["smm"]


def test_garbage_from_every_cpu_leaves_the_enclave_signing(vm_lab, smm_url):
    before = vm_lab.ask("info --mode smm")

    seen = in_guest(vm_lab, "storm")

    assert len(seen["cpus"]) >= 2
    assert seen["exits"] == [0] * 2 * len(seen["cpus"])
    for statuses in seen["statuses"]:
        assert set("01234") <= set(statuses)
    after = vm_lab.ask("info --mode smm")
    assert after["public_key"] == before["public_key"]
    assert after["signatures"] > before["signatures"]
    assert b"smmlab" in vm_lab.fetch(smm_url)


@pytest.mark.parametrize(
    "stage", ["signing", *(pytest.param(s, marks=pytest.mark.slow) for s in ("writing", "posted"))]
)
def test_a_killed_caller_does_not_block_the_next(vm_lab, smm_url, stage):
    before = vm_lab.ask("info --mode smm")

    seen = in_guest(vm_lab, stage)

    assert (seen["held_the_lock"], seen["signal"]) == (True, signal.SIGKILL)
    assert seen["next"]["public_key"] == before["public_key"]
    # The dead caller's request is answered whole, or not at all.
    assert seen["next"]["signatures"] - before["signatures"] in (0, 32)
    assert b"smmlab" in vm_lab.fetch(smm_url)
