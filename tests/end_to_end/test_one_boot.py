"""A real guest, on QEMU's own firmware, that ends a boot with extra kernel arguments by itself."""

from pathlib import Path

import pytest

from smmlab.hosts.vm import machine, qemu
from tests.end_to_end.faults.room import until

pytestmark = [pytest.mark.vm, pytest.mark.slow]


@pytest.fixture
def lab(empty_lab):
    image, keys = machine.disk_contents(empty_lab, "vm1")
    wanted = machine.Machine(
        cpu="core2duo",
        cpus=1,
        memory_mib=256,
        accelerator="tcg",
        guest_ports=[],
        image=image,
        keys=keys,
        tpm=True,
    )
    machine.assemble(empty_lab, "vm1", wanted, print)
    yield empty_lab
    qemu.stop(empty_lab, "vm1")


def test_a_vm_that_reboots_itself_comes_back_without_them(lab):
    def log(name):
        path = lab.host_state("vm1") / name
        return path.read_text(errors="replace") if path.exists() else ""

    qemu.add_to_next_boot(lab, "vm1", "noinitrd rdinit=/absent root=/dev/absent panic=-1")
    qemu.start(lab, "vm1")
    first = qemu.running_pid(lab, "vm1")

    until(lambda: "Kernel panic" in log("console.previous.log"), 300)
    until(lambda: qemu.running_pid(lab, "vm1"), 60)
    second = qemu.running_pid(lab, "vm1")

    assert second != first
    assert "absent" not in Path(f"/proc/{second}/cmdline").read_text()
