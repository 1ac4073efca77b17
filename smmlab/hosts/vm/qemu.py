"""Starting and stopping the QEMU process of one VM."""

from contextlib import suppress
from itertools import chain

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError, parse_text, read_stored
from smmlab.hosts.vm import counter_plugin, initrd, one_boot, tpm
from smmlab.hosts.vm.backlog import backlog_launcher
from smmlab.hosts.vm.integrity import require_whole
from smmlab.hosts.vm.machine import CHIP, Machine, existing_machine
from smmlab.hosts.vm.monitor import QMP_SOCKET
from smmlab.hosts.vm.network import LOOPBACK, SSH_PORT, reserve_ports
from smmlab.hosts.vm.placement import DISK, VmFolder, open_vm_folder

CONSOLE_LOG = "console.log"
_PID_FILE = "qemu.pid"
_PROGRAM = "qemu-system-x86_64"
_STARTED = "started"
_NEXT_BOOT = "next-boot"
_KEEP_LOG = ("mv", CONSOLE_LOG, "console.previous.log")
_START_ATTEMPTS = 3
_SIGNAL_SECONDS = 10
_CONSOLE_BYTES = 1 << 20
# Ours is the process of that program which holds this very file open. The file's text is never
# read: it may be stale, damaged, or a copy.
_SIGNAL_OURS = """
cd /proc && [ -e "$2" ] || exit 0
for name in $(grep -ls "^$3" [0-9]*/comm); do
    pid=${name%/*}
    for open in "$pid"/fd/*; do
        if [ "$open" -ef "$2" ]; then kill -s "$1" "$pid"; echo "$pid"; exit; fi
    done
done
"""
# QEMU removes its pid file before it lets go of its ports. A zombie has no `exe`.
_WAIT_FOR_EXIT = 'while [ -e "/proc/$1/exe" ]; do sleep 0.1; done'
_HOLDERS = {_PID_FILE: "qemu", tpm.PID_FILE: "swtpm"}
_KERNEL_ARGUMENTS = (
    "root=/dev/vda rw rootfstype=ext4 console=ttyS0 quiet iomem=relaxed "
    # Under emulation these take seconds, and the timer check fails on a busy controller.
    "cryptomgr.notests no_timer_check"
)


def board_command(machine: Machine) -> list[str]:
    """Paths are relative to the VM's folder, so no character in the lab's path needs escaping."""
    options = [
        ("-machine", "q35,smm=on"),
        # Waking from S3 would reboot it. Without S3, a suspend is to idle.
        ("-global", "ICH9-LPC.disable_s3=1"),
        ("-accel", machine.accelerator),
        ("-cpu", machine.cpu),
        ("-smp", str(machine.cpus)),
        ("-m", f"{machine.memory_mib}M"),
        ("-drive", f"if=pflash,format=raw,readonly=on,file={CHIP}"),
        ("-kernel", "vmlinuz"),
        ("-display", "none"),
    ]
    return [_PROGRAM, "-nodefaults", "-no-user-config", *chain.from_iterable(options)]


def qemu_command(machine: Machine, ports: dict[int, int], arguments: str = "") -> list[str]:
    forwards = [f"hostfwd=tcp:{LOOPBACK}:{outside}-:{guest}" for guest, outside in ports.items()]
    words = [_KERNEL_ARGUMENTS, initrd.KERNEL_ARGUMENT if machine.enroller else "", arguments]
    options = [
        ("-drive", f"if=virtio,format=raw,file={DISK}"),
        ("-initrd", initrd.ENROLLING if machine.enroller else initrd.USUAL),
        ("-append", " ".join(filter(None, words))),
        # restrict=on: the guest can reach nothing; only the forwarded ports lead in.
        ("-netdev", ",".join(["user,id=net,restrict=on,ipv6=off", *forwards])),
        ("-device", "virtio-net-pci,netdev=net,romfile="),
        ("-device", "virtio-rng-pci"),
        *(tpm.QEMU_OPTIONS if machine.tpm else []),
        ("-serial", f"file:{CONSOLE_LOG}"),
        ("-qmp", f"unix:{QMP_SOCKET},server=on,wait=off"),
        ("-pidfile", _PID_FILE),
    ]
    once = one_boot.QEMU_OPTIONS if arguments else []
    return [*board_command(machine), "-daemonize", *once, *chain.from_iterable(options)]


def running_pid(lab: Lab, host: str) -> int | None:
    """Raises HostLostError if the VM's machine does not answer: that is not the same as off."""
    with open_vm_folder(lab, host) as folder:
        return _signal(folder, "0")


def may_be_running(lab: Lab, host: str) -> bool:
    """Whether the lab has started it and not stopped it since. Asks no machine."""
    return (lab.host_state(host) / _STARTED).exists()


def add_to_next_boot(lab: Lab, host: str, kernel_arguments: str) -> None:
    write_atomically(lab.host_state(host) / _NEXT_BOOT, kernel_arguments)


def start(lab: Lab, host: str) -> None:
    machine, once = existing_machine(lab, host), lab.host_state(host) / _NEXT_BOOT
    arguments = ""
    with suppress(DamagedFileError):  # whoever asked for them checks what has booted
        arguments = read_stored(once, parse_text, "") or ""
    once.unlink(missing_ok=True)
    with open_vm_folder(lab, host) as folder:
        require_whole(folder, has_tpm=machine.tpm)
        launcher, plugin = backlog_launcher(folder), _counter_options(folder, machine)
        one_boot.cancel(folder)
        if arguments:
            one_boot.prepare(folder)
        folder.run(_KEEP_LOG)
        write_atomically(lab.host_state(host) / _STARTED, "")
        # Another program may take a port between our look and QEMU's claim.
        for _ in range(_START_ATTEMPTS):
            ports = reserve_ports(lab, host, [SSH_PORT, *machine.guest_ports], folder.shell)
            if machine.tpm:
                _end(folder, tpm.PID_FILE)
                tpm.start(folder)
            started = folder.run([*launcher, *qemu_command(machine, ports, arguments), *plugin])
            if started.status == 0:
                if arguments:
                    usual = [*launcher, *qemu_command(machine, ports), *plugin]
                    _restart_on_reboot(folder, machine, usual)
                return
            if started.timed_out:
                break
        _end(folder, tpm.PID_FILE)
    started.check(f"QEMU did not start on {folder.machine}")


def _counter_options(folder: VmFolder, machine: Machine) -> list[str]:
    counter_plugin.forget_counts(folder)
    if machine.accelerator == "tcg":
        with suppress(LabError):  # a run that wants counts says why it has none
            return counter_plugin.install_plugin(folder)
    return []


def _restart_on_reboot(folder: VmFolder, machine: Machine, usual: list[str]) -> None:
    if machine.tpm:
        one_boot.run_on_reboot(folder, [_KEEP_LOG, tpm.COMMAND, usual], [_PID_FILE, tpm.PID_FILE])
    else:
        one_boot.run_on_reboot(folder, [_KEEP_LOG, usual], [_PID_FILE])


def stop(lab: Lab, host: str) -> None:
    """Cut the power."""
    with open_vm_folder(lab, host) as folder:
        one_boot.cancel(folder)
        if not (_end(folder, _PID_FILE) and _end(folder, tpm.PID_FILE)):
            raise LabError(f"the VM {host} will not stop on {folder.machine}")
    (lab.host_state(host) / _STARTED).unlink(missing_ok=True)


def fetch_console(lab: Lab, host: str) -> None:
    """Put the end of the console's log where that of a VM on the controller is."""
    with open_vm_folder(lab, host) as folder:
        if folder.is_remote:
            log = folder.run(["tail", f"--bytes={_CONSOLE_BYTES}", CONSOLE_LOG])
            write_atomically(lab.host_state(host) / CONSOLE_LOG, log.output or log.stderr)


def version(folder: VmFolder) -> str:
    return folder.shell.run([_PROGRAM, "--version"]).check().stdout.splitlines()[0]


def _signal(folder: VmFolder, name: str, pid_file: str = _PID_FILE) -> int | None:
    argv = ["sh", "-c", _SIGNAL_OURS, "sh", name, f"{folder.path}/{pid_file}", _HOLDERS[pid_file]]
    found = folder.shell.run(argv).check().stdout
    return int(found) if found else None


def _end(folder: VmFolder, pid_file: str) -> bool:
    for signal in ("TERM", "KILL"):
        pid = _signal(folder, signal, pid_file)
        wait = ["sh", "-c", _WAIT_FOR_EXIT, "sh", str(pid)]
        if pid is None or folder.shell.run(wait, timeout=_SIGNAL_SECONDS).status == 0:
            return True
    return False
