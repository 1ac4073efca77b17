"""A certificate for each mode's present key."""

import hashlib
import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.files import HostFile
from smmlab.core.modes import Mode
from smmlab.hosts import deployed
from smmlab.hosts.flashed import has_lasting_key
from smmlab.hosts.host import Host
from smmlab.hosts.vm.network import LOOPBACK
from smmlab.provision.deploy.authority import Authority, is_in_date, proven_key, stored_certificate
from smmlab.provision.deploy.key_history import EVERY_BOOT, KeyOrigin, note_key
from smmlab.provision.tpm_quotes.key_check import require_enclave_key
from smmlab.provision.tpm_quotes.verify import point_of

_BOOT_ID = "/proc/sys/kernel/random/boot_id"
# A key is asked twice, as on a busy machine a TPM can miss the signer's deadline in the first rush.
_ASK_ALL = """
folder=$(mktemp -d) && cd "$folder" || exit
ask() {{ name=$1; shift; "$@" >"$name.csr" 2>/dev/null || "$@" >"$name.csr" 2>"$name.log"; }}
{requests}
wait
grep --with-filename --no-messages '' ./* "$@"
rm -r "$folder"
"""


def certificate_names(host: Host) -> list[str]:
    return [host.name, *host.network_addresses(), "localhost", LOOPBACK]


def certificates(host: Host, modes: Sequence[Mode]) -> dict[Mode, HostFile]:
    """Each mode's installed certificate if that is still valid, and otherwise a new one."""
    authority, names = Authority(host.lab), certificate_names(host)
    files = _request_certificates(host, modes)
    boot_id, found = files[_BOOT_ID].decode(errors="replace").strip(), {}
    # The others first, so that none of them can then pass for the enclave's.
    for mode in sorted(modes, key=lambda mode: mode.is_in_firmware):
        path, request = deployed.certificate_file(mode), files[f"./{mode.name}.csr"]
        if not request:
            said = files[f"./{mode.name}.log"].decode(errors="replace").strip()
            raise LabError(f"the key of mode {mode.name} cannot be reached: {said}")
        one_boot = mode.is_in_firmware and not has_lasting_key(host)
        is_valid = authority.is_still_valid(files[path], request, names, one_boot=one_boot)
        try:
            _check_key(host, request, boot_id if mode.is_in_firmware else None, attest=not is_valid)
        except HostLostError:
            raise
        except LabError as error:
            raise LabError(f"the key of mode {mode.name} gets no certificate: {error}") from None
        content = files[path] if is_valid else authority.issue(request, names, one_boot=one_boot)
        found[mode] = HostFile(path, content)
    return {mode: found[mode] for mode in modes}


def require_key_of_enclave(host: Host, request: bytes) -> None:
    """The checks that come before the lab's own certificate, for another authority's."""
    boot_id = host.shell.run(["cat", _BOOT_ID]).check().stdout.strip()
    _check_key(host, request, boot_id, attest=True)


def _check_key(host: Host, request: bytes, boot_id: str | None, *, attest: bool) -> None:
    """`boot_id` is None for a key outside the firmware."""
    key = proven_key(request)
    if boot_id is not None and attest:
        require_enclave_key(host, point_of(key))
    if boot_id is not None and has_lasting_key(host):
        boot_id = EVERY_BOOT
    # Even if it is certified: a key that every boot makes would keep its first certificate.
    encoded = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    origin = KeyOrigin(host=host.name, boot_id=boot_id)
    note_key(host.lab, hashlib.sha256(encoded).hexdigest(), origin)


def has_certificate_out_of_date(host: Host, modes: Sequence[Mode]) -> bool:
    """Checks the installed certificates and the CA's own, without using any key."""
    listing = host.shell.run(["cat", *map(deployed.certificate_file, modes)]).output
    found = [stored_certificate(host.lab)]
    with suppress(ValueError):  # a damaged one shows when it is served
        found += x509.load_pem_x509_certificates(listing)
    return any(not is_in_date(each) for each in found if each)


def _request_certificates(host: Host, modes: Sequence[Mode]) -> dict[str, bytes]:
    """All keys at once, and in one command: under emulation each would take most of a second."""
    requests = (
        shlex.join(["ask", mode.name, deployed.CTL, "csr", *deployed.key_options(mode)])
        + f" --name {host.name} &"
        for mode in modes
    )
    script = _ASK_ALL.format(requests="\n".join(requests))
    argv = ["sh", "-c", script, "sh", _BOOT_ID, *map(deployed.certificate_file, modes)]
    files: dict[str, bytes] = defaultdict(bytes)
    for line in host.shell.run(argv, timeout=180).check().output.splitlines(keepends=True):
        name, _, content = line.partition(b":")
        files[name.decode(errors="replace")] += content
    return files
