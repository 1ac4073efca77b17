"""Getting at a key that a TPM holds: by asking as root, and from an emulator's own storage."""

from cryptography.hazmat.primitives.asymmetric import ec

from smmlab.core.errors import LabError
from smmlab.core.modes import TPM_PROGRAM, Mode
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.hosts.vm.placement import open_vm_folder
from smmlab.hosts.vm.tpm import TPM_STATE
from smmlab.hosts.vm.transfer import fetch
from smmlab.security.audit.key_search import SCALAR_SIZE, recover_scalar
from smmlab.security.audit.probe import masked_output


def unsealed_by_root(host: Host, mode: Mode) -> bytes:
    """Returns the key, or no bytes if the TPM refuses."""
    argv = [TPM_PROGRAM, "unseal", str(deployed.key_file(mode))]
    return masked_output(host.shell, argv, SCALAR_SIZE)


def scalar_of(host: Host, mode: Mode, public: ec.EllipticCurvePublicKey) -> bytes | None:
    """Returns the private key for the searches to seek, or None if it stays in a real chip."""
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
