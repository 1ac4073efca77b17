"""Asking the TPM, as root, for a key that the firmware has it derive at each boot."""

import hashlib
from itertools import takewhile

from smmlab.core.errors import LabError
from smmlab.core.modes import TPM_PROGRAM
from smmlab.hosts.shell import Shell
from smmlab.provision.tpm_quotes.logs import coreboot_events, replay
from smmlab.provision.tpm_quotes.verify import FIRMWARE_PCR, KEY_PCR
from smmlab.security.audit.key_search import SCALAR_SIZE
from smmlab.security.audit.probe import masked_output

_MOST_KEYS = 6


def derived_for_root(shell: Shell) -> bytes:
    """Every key that the TPM gives. Some are harmless ones, which prove that the attempt works."""
    log = coreboot_events(shell.run([TPM_PROGRAM, "boot-log"]).check().output)
    earlier = list(takewhile(lambda event: event.pcr != KEY_PCR, log))
    pcrs = hashlib.sha256(replay(earlier, FIRMWARE_PCR) + replay(earlier, KEY_PCR)).hexdigest()
    keys = masked_output(shell, [TPM_PROGRAM, "derive", pcrs], _MOST_KEYS * SCALAR_SIZE)
    if not keys:
        raise LabError("the TPM derives no key at all, so this attempt proves nothing")
    return keys
