"""A VM's TPM: swtpm, with its state in the VM's folder."""

from smmlab.hosts.vm.placement import VmFolder

TPM_STATE = "tpm2-00.permall"  # swtpm's own name for it
PID_FILE = "swtpm.pid"
_SOCKET = "swtpm.sock"
QEMU_OPTIONS = [
    ("-chardev", f"socket,id=swtpm,path={_SOCKET}"),
    ("-tpmdev", "emulator,id=tpm,chardev=swtpm"),
    ("-device", "tpm-tis,tpmdev=tpm"),
]
# Not --daemon, which needs absolute paths: a lab's may hold a comma, or be too long for a socket.
# It holds its pid file open, which is how it is known to be ours.
_SERVE = (
    f"echo $$ >{PID_FILE}; exec swtpm socket --tpm2 --terminate --tpmstate dir=.,mode=0600 "
    f"--ctrl type=unixio,path={_SOCKET},mode=0600 9<{PID_FILE}"
)
_START = f"""
rm -f {_SOCKET}
setsid --fork sh -c "$1" </dev/null >swtpm.log 2>&1
for _ in $(seq 400); do [ ! -S {_SOCKET} ] || exit 0; sleep 0.025; done
cat swtpm.log; exit 1
"""
COMMAND = ("sh", "-c", _START, "sh", _SERVE)


def start(folder: VmFolder) -> None:
    """It ends by itself when the QEMU that has used it does."""
    folder.run(COMMAND).check(f"swtpm did not start on {folder.machine}")


def version(folder: VmFolder) -> str:
    return folder.shell.run(["swtpm", "--version"]).check().stdout.partition(",")[0]
