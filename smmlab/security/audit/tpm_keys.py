"""Getting at a key that a TPM holds: by asking as root, and from an emulator's own storage."""

import secrets

from cryptography.hazmat.primitives.asymmetric import ec

from smmlab.core.errors import LabError
from smmlab.core.modes import TPM_PROGRAM, Mode
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.hosts.vm.placement import open_vm_folder
from smmlab.hosts.vm.tpm import TPM_STATE
from smmlab.hosts.vm.transfer import fetch
from smmlab.security.audit.key_search import SCALAR_SIZE, recover_scalar
from smmlab.security.audit.probe import secret_output


def unsealed_by_root(host: Host, mode: Mode) -> bytes:
    """Empty if the TPM refuses. It crosses the host under a one-time pad, so it leaves no copy."""
    pad = secrets.token_bytes(SCALAR_SIZE)
    asked = host.shell.run([TPM_PROGRAM, "unseal", str(deployed.key_file(mode))], stdin=pad)
    return bytes(a ^ b for a, b in zip(secret_output(asked), pad, strict=False))


def scalar_of(host: Host, mode: Mode, public: ec.EllipticCurvePublicKey) -> bytes | None:
    """So that the searches know what to look for. None for a key that stays in a real chip."""
    source = unsealed_by_root(host, mode) or (host.is_vm and _emulators_storage(host, mode))
    if not source:
        return None
    if scalar := recover_scalar(source, public):
        return scalar
    raise LabError(f"mode {mode.name} does not serve the TPM's key. Run `smmlab up`")


def _emulators_storage(host: Host, mode: Mode) -> bytes:
    host.shell.run([TPM_PROGRAM, "store", str(deployed.key_file(mode))]).check()
    try:
        with open_vm_folder(host.lab, host.name) as vm_folder:
            return fetch(vm_folder, TPM_STATE)
    finally:
        host.shell.run([TPM_PROGRAM, "unstore"])
