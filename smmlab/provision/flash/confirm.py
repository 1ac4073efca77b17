"""Confirming that a host runs what was written to its chip."""

import json

from smmlab.core.errors import BootError
from smmlab.core.files import HostFile
from smmlab.firmware.server import build_server
from smmlab.hosts.facts import Facts
from smmlab.hosts.host import Host
from smmlab.hosts.software import ensure_packages, require_supported
from smmlab.hosts.sync import sync_files
from smmlab.provision.flash.record import Write

# Apart from the deployed one, which must stay the build that the host's record names.
_CTL = "/opt/smmlab/flash/smmlab-ctl"
_CTL_NEEDS = ["libevent-core-2.1-7"]


def confirm_firmware(host: Host, facts: Facts, written: Write) -> None:
    """Raises BootError if the firmware is at fault."""
    if facts.build_id != written.build_id:
        raise BootError(f"{host.name} came up on other firmware: {facts.firmware_version}")
    if written.enclave_hash is None:
        return
    require_supported(host.name, facts)
    ensure_packages(host.shell, _CTL_NEEDS, host.say)
    program = build_server(facts.release).path / "smmlab-ctl"
    sync_files(host.shell, [HostFile(_CTL, program.read_bytes(), 0o755)])
    answer = host.shell.run([_CTL, "info", "--mode", "smm"])
    if answer.status != 0:
        raise BootError(f"{host.name}'s enclave does not answer: {answer.stderr.strip()}")
    if (running := json.loads(answer.output)["source_hash"]) != written.enclave_hash:
        raise BootError(f"{host.name}'s enclave is {running[:16]}, not the ROM's")
