"""Choosing between KVM and emulation, once for each VM."""

from collections.abc import Callable
from typing import Literal

from smmlab.core.errors import LabError, UsageError
from smmlab.hosts.shell import Shell
from smmlab.hosts.vm.machine import Accelerator, Machine
from smmlab.hosts.vm.placement import VmFolder
from smmlab.hosts.vm.trial_boot import trial_failure

# KVM_CHECK_EXTENSION for KVM_CAP_X86_SMM. Every Debian has Perl, and not every one has Python.
_ASK_KVM = """
my ($kvm, $smm);
if (open($kvm, "+<", $ARGV[0]) and $smm = ioctl($kvm, 0xAE03, 117)) {
    print "its kernel's KVM has no SMM" unless $smm > 0;
} else {
    print "$ARGV[0] cannot be used ($!)";
}
"""


def why_not_kvm(shell: Shell, device: str = "/dev/kvm") -> str | None:
    return shell.run(["perl", "-e", _ASK_KVM, device]).check().stdout or None


def choose_accelerator(
    wanted: Literal["auto", "kvm", "tcg"],
    kept: Accelerator | None,
    folder: VmFolder,
    machine: Machine,
    say: Callable[[str], None],
    *,
    proven: bool,
) -> Accelerator:
    """`kept` is what the VM has run under, and `proven` whether KVM has booted it like this."""
    choice = kept if wanted == "auto" else wanted
    if choice == "tcg":
        return "tcg"
    obstacle = why_not_kvm(folder.shell)
    if not obstacle and not proven:
        say("trying KVM with a short boot")
        obstacle = kvm_failure(folder, machine)
        if obstacle and choice is None:
            say(f"it will be emulated, as {obstacle}")
    if not obstacle:
        return "kvm"
    if choice is None:
        return "tcg"
    raise kvm_refusal(folder, obstacle)


def kvm_failure(folder: VmFolder, machine: Machine) -> str | None:
    """Why a trial boot fails under KVM, if KVM is the cause."""
    failure = trial_failure(folder, machine.model_copy(update={"accelerator": "kvm"}))
    if failure is None:
        return None
    # The CPU model `host` exists only under KVM, and several emulated CPUs sometimes stall.
    emulated = {"accelerator": "tcg", "cpu": machine.cpu.replace("host", "max"), "cpus": 1}
    if trial_failure(folder, machine.model_copy(update=emulated)):
        raise LabError(
            f"a trial boot on {folder.machine} failed under KVM and under emulation alike: "
            f"{failure}"
        )
    return f"a trial boot passes under emulation and fails under KVM: {failure}"


def kvm_refusal(folder: VmFolder, obstacle: str) -> UsageError:
    return UsageError(
        f"this VM runs under KVM, but on {folder.machine} {obstacle}. Mend that, or set "
        "vm_accel=tcg and run `smmlab up`. Emulated, it is another platform, with other figures"
    )
