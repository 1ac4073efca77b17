"""What keeps a mode from running on a machine that has other uses."""

import struct
from collections.abc import Iterator

from smmlab.core.modes import Mode, all_modes
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.hosts.shell import Shell

_LISTENING = "0A"
# TPM2_GetCapability for TPM_PT_PERMANENT, whose lowest bit is ownerAuthSet. It takes no password.
_ASK_TPM = struct.pack(">HIIIII", 0x8001, 22, 0x17A, 6, 0x200, 1)
_TPM_ANSWER_SIZE = 27
# The device takes a command in one write, and answers on the same descriptor.
_EXCHANGE = """
test -c /dev/tpmrm0 && exec 3<>/dev/tpmrm0 &&
dd bs=22 count=1 iflag=fullblock >&3 && dd bs=64 count=1 <&3
"""


def mode_obstacles(host: Host, facts: Facts) -> dict[str, str]:
    """Why each of these modes is not available, beyond what the host's hardware lacks."""
    found = {} if host.kind.is_dedicated else dict(_owners_obstacles(host.shell, facts))
    return found | host.forbidden_modes()


def listening_ports(shell: Shell) -> set[int]:
    rows = shell.run(["cat", "/proc/net/tcp", "/proc/net/tcp6"]).stdout.splitlines()
    sockets = [row.split() for row in rows]
    return {int(each[1].rpartition(":")[2], 16) for each in sockets if each[3] == _LISTENING}


def port_in_use(port: int) -> str:
    return f"another program on this host listens on port {port}"


def _owners_obstacles(shell: Shell, facts: Facts) -> Iterator[tuple[str, str]]:
    for mode in _modes_without_a_port(shell):
        yield mode.name, port_in_use(mode.port)
    if facts.has_tpm and (reason := _why_tpm_is_closed(shell)):
        yield from ((name, reason) for name, m in all_modes().items() if m.key_holder == "tpm")


def _modes_without_a_port(shell: Shell) -> list[Mode]:
    ports = listening_ports(shell)
    taken = [mode for mode in all_modes().values() if mode.port in ports]
    if not taken:
        return []
    states = shell.run(["systemctl", "is-active", *(mode.unit for mode in taken)]).stdout.split()
    ours = [mode for mode, state in zip(taken, states, strict=False) if state == "active"]
    return [mode for mode in taken if mode not in ours]


def _why_tpm_is_closed(shell: Shell) -> str | None:
    answer = shell.run(["sh", "-c", _EXCHANGE], stdin=_ASK_TPM).output
    if len(answer) != _TPM_ANSWER_SIZE:
        return "this host's TPM does not answer"
    return "this host's TPM has an owner's password" if answer[-1] & 1 else None
