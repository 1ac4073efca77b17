"""Asking a running QEMU, through its monitor's socket."""

import json
import re
from typing import Any

from smmlab.core.errors import LabError
from smmlab.hosts.vm.placement import VmFolder

QMP_SOCKET = "qmp.sock"
_ID = "smmlab"
# In a command, @OUTPUT@ is this script's standard output. QEMU's replies go to standard error.
_SEND = f"""
printf '%s\\n' '{{"execute": "qmp_capabilities"}}' "$1" | sed "s,@OUTPUT@,/proc/$$/fd/1," |
    socat -t 3600 - UNIX-CONNECT:{QMP_SOCKET} >&2
"""


def monitor_command(name: str, **arguments: object) -> list[str]:
    """To run in the VM's folder. `read_reply` takes its standard error."""
    message = json.dumps({"execute": name, "arguments": arguments, "id": _ID})
    return ["sh", "-c", _SEND, "sh", message]


def read_reply(said: str) -> Any:
    messages = (json.loads(line) for line in said.splitlines() if line.startswith("{"))
    reply = next((message for message in messages if message.get("id") == _ID), None)
    if reply is None:
        raise LabError(f"QEMU's monitor did not answer: {said.strip()[-300:]}")
    if "error" in reply:
        raise LabError(f"QEMU's monitor refused: {reply['error']['desc']}")
    return reply["return"]


def ram_start(folder: VmFolder) -> int:
    """Where the guest's RAM is in QEMU's own memory."""
    answer = ask_monitor(folder, "gpa2hva 0")
    found = re.search(r"\(pc\.ram\) is (0x[0-9a-f]+)", answer)
    if not found:
        raise LabError(f"QEMU did not say where the guest's RAM is: {answer.strip()}")
    return int(found[1], 16)


def tseg(folder: VmFolder) -> range:
    """The RAM that the chipset shows only to a CPU in SMM. Stock firmware sets none aside."""
    found = re.search(r"alias tseg-window @pc\.ram (\w+)-(\w+)", ask_monitor(folder, "info mtree"))
    return range(int(found[1], 16), int(found[2], 16) + 1) if found else range(0)


def ask_monitor(folder: VmFolder, line: str) -> str:
    command = monitor_command("human-monitor-command", **{"command-line": line})
    return str(read_reply(folder.run(command).stderr))
