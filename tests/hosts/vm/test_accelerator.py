import fcntl
import os
from pathlib import Path

import pytest

from smmlab.ansible.read_inventory import InventoryHost
from smmlab.core.errors import BootError, LabError, UsageError
from smmlab.core.places import Lab
from smmlab.hosts.shell import Session
from smmlab.hosts.vm import accelerator, machine, qemu, trial_boot
from smmlab.hosts.vm.create import make_vm
from smmlab.hosts.vm.placement import Placement, VmFolder
from smmlab.hosts.vm.settings import VmSettings
from smmlab.power.drivers import qemu as driver
from smmlab.workflows.doctor import controller
from tests.core.fake_lab import definition, fill, put_on_path, switch_of

# No test machine has KVM with SMM. This boots as far as the file named for its accelerator says.
QEMU = """
while [ "$1" != -accel ]; do shift; done
echo "$2" >>{folder}/boots
cat {folder}/"$2"
"""
BOOTS = "smmlab: enclave ready\nKernel panic - not syncing: VFS: Unable to mount root fs\n"


def test_a_device_that_is_not_kvm_is_not_used(tmp_path):
    with Session("here") as shell:
        assert "No such file" in accelerator.why_not_kvm(shell, str(tmp_path / "kvm"))
        (tmp_path / "kvm").touch()
        assert "cannot be used" in accelerator.why_not_kvm(shell, str(tmp_path / "kvm"))


@pytest.mark.skipif(not os.access("/dev/kvm", os.R_OK | os.W_OK), reason="needs /dev/kvm")
def test_the_probe_agrees_with_the_kernel():
    with Path("/dev/kvm").open("rb+", buffering=0) as kvm, Session("here") as shell:
        expected = None if fcntl.ioctl(kvm, 0xAE03, 117) else "its kernel's KVM has no SMM"
        assert accelerator.why_not_kvm(shell) == expected


class Bench:
    """A lab on a machine whose KVM, and whose QEMU, do as a test says."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.lab, self.obstacle, self.said = folder, fill(Lab(folder)), None, []
        self.record = self.lab.host_state("vm1") / "vm.json"
        self.record.unlink()
        self.consoles(kvm=BOOTS, tcg=BOOTS)
        put_on_path(monkeypatch, folder, "qemu-system-x86_64", QEMU.format(folder=folder))
        for module in (accelerator, driver, controller):
            monkeypatch.setattr(module, "why_not_kvm", lambda _: self.obstacle)
        monkeypatch.setattr(trial_boot, "trial_files", lambda: {"vmlinuz": folder / "tcg"})
        monkeypatch.setattr(machine, "_new_disk", lambda *_: None)

    def consoles(self, **said):
        for name, text in said.items():
            (self.folder / name).write_text(text)

    def up(self, **variables):
        """The accelerator that the VM then has, and those that were tried."""
        (self.folder / "boots").write_text("")
        settings = VmSettings.model_validate(variables)
        make_vm(switch_of(self.lab, said=self.said).host, settings, Placement(), [], lambda: False)
        tried = (self.folder / "boots").read_text().split()
        return machine.existing_machine(self.lab, "vm1").accelerator, tried


@pytest.fixture
def bench(tmp_path, monkeypatch):
    return Bench(tmp_path, monkeypatch)


def test_kvm_is_tried_once_and_again_for_another_cpu(bench):
    assert bench.up() == ("kvm", ["kvm"])
    assert bench.up() == ("kvm", [])
    assert bench.up(vm_cpu="host") == ("kvm", ["kvm"])


@pytest.mark.parametrize(
    ("console", "cause"), [("", "enclave did not start"), ("smmlab: enclave ready", "Linux")]
)
def test_kvm_that_fails_its_trial_is_not_used_then_or_later(bench, console, cause):
    bench.consoles(kvm=console)
    assert bench.up() == ("tcg", ["kvm", "tcg"])
    assert cause in bench.said[1]
    with pytest.raises(UsageError, match="fails under KVM"):
        bench.up(vm_accel="kvm")
    bench.consoles(kvm=BOOTS)
    assert bench.up() == ("tcg", [])
    assert bench.up(vm_accel="kvm") == ("kvm", ["kvm"])


def test_firmware_that_boots_nowhere_decides_nothing(bench):
    bench.consoles(kvm="", tcg="")
    with pytest.raises(LabError, match="under emulation alike"):
        bench.up()
    assert not bench.record.exists()


def test_a_vm_keeps_what_it_ran_with_even_if_its_new_disk_is_interrupted(bench, monkeypatch):
    bench.record.write_text(definition(accelerator="tcg").model_dump_json())
    with monkeypatch.context() as patch:
        patch.setattr(machine, "_new_disk", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            bench.up()
    with pytest.raises(LabError, match="has not been made"):
        machine.existing_machine(bench.lab, "vm1")
    assert bench.up() == ("tcg", [])


def test_kvm_that_has_gone_is_named_and_never_replaced(bench):
    bench.up()
    bench.obstacle = "its kernel's KVM has no SMM"
    for command in (bench.up, switch_of(bench.lab).boot):
        with pytest.raises(UsageError, match=r"has no SMM.*vm_accel=tcg"):
            command()
    found = controller.findings(bench.lab, [InventoryHost("vm1", frozenset(["vm"]), {})])
    assert [each.state for each in found if each.topic == "kvm"] == ["fault"]
    assert bench.up(vm_accel="tcg") == ("tcg", [])


@pytest.mark.parametrize(("console", "blamed"), [("", UsageError), (BOOTS, BootError)])
def test_a_failed_boot_is_the_firmwares_only_if_kvm_works(bench, monkeypatch, console, blamed):
    bench.up()
    bench.consoles(kvm=console)
    monkeypatch.setattr(qemu, "start", lambda *_: None)
    with pytest.raises(blamed):
        switch_of(bench.lab).boot()


def test_the_trial_passes_with_the_real_firmware_and_kernel(tmp_path):
    with Session("here") as shell:
        vm_folder = VmFolder("here", shell, str(tmp_path), is_remote=False)
        assert trial_boot.trial_failure(vm_folder, definition(cpus=1)) is None
        assert "nonesuch" in trial_boot.trial_failure(vm_folder, definition(cpu="nonesuch"))
