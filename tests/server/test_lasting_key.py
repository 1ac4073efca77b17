"""The firmware's own commands for a lasting key, and the audit's attempt at it, on swtpm."""

import hashlib
import os
import socket
import subprocess

import pytest

from smmlab.core.places import ASSETS
from tests.server.swtpm import start_swtpm

pytestmark = pytest.mark.parametrize("lab", ["plain"], indirect=True)

# What the glue takes from coreboot.
COREBOOT = r"""
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <tss2/tss2_tctildr.h>
#define SMMLAB_TPM2_H
#define TPM_SUCCESS 0
#define die(...) errx(3, __VA_ARGS__)
#define read_be32(at) __builtin_bswap32(*(const uint32_t *)(at))
#define write_be32(at, value) (*(uint32_t *)(at) = __builtin_bswap32(value))
#define write_be16(at, value) (*(uint16_t *)(at) = __builtin_bswap16(value))
static TSS2_TCTI_CONTEXT *tpm;
#define tlcl_tis_sendrecv(command, size, answer, room) \
    (Tss2_Tcti_Transmit(tpm, size, command) || Tss2_Tcti_Receive(tpm, room, answer, -1))
#include "lasting_key.c"
int main(void)
{
    uint8_t key[32];
    if (Tss2_TctiLdr_Initialize(getenv("SMMLAB_TCTI"), &tpm))
        return 1;
    derive_lasting_key(key);
    return fwrite(key, sizeof key, 1, stdout) != 1;
}
"""
CMD_INIT = (2).to_bytes(4) + bytes(4)
UNUSED = hashlib.sha256(bytes(64)).hexdigest()


@pytest.fixture
def firmware(lab, monkeypatch):
    lab.port = start_swtpm(lab, monkeypatch)
    for header in ("commonlib/endian.h", "console/console.h"):
        (lab.folder / header).parent.mkdir()
        (lab.folder / header).touch()
    folders = [lab.folder, ASSETS / "firmware-builds/glue", ASSETS / "enclave/include"]
    command = ["cc", *(f"-I{each}" for each in folders), "-o", lab.folder / "firmware", "-xc", "-"]
    subprocess.run([*command, "-ltss2-tctildr"], input=COREBOOT, text=True, check=True)
    return lab.folder / "firmware"


def tpm(*command):
    return subprocess.check_output(command)


def extend(pcr):
    tpm("tpm2_pcrextend", f"{pcr}:sha256={'ab' * 32}")


def restart(lab):
    with socket.create_connection(("127.0.0.1", lab.port + 1)) as control:
        control.sendall(CMD_INIT)
        assert control.recv(4) == bytes(4)
    tpm("tpm2_startup", "--clear")


def roots_keys(lab):
    pad = os.urandom(6 * 32)
    masked = subprocess.check_output([lab.build / "smmlab-tpm", "derive", UNUSED], input=pad)
    keys = bytes(a ^ b for a, b in zip(masked, pad, strict=False))
    return [keys[at : at + 32] for at in range(0, len(keys), 32)]


def test_root_gets_the_key_only_until_its_pcr_is_extended(lab, firmware):
    key = tpm(firmware)
    assert (
        tpm("tpm2_getcap", "handles-transient") + tpm("tpm2_getcap", "handles-loaded-session")
        == b""
    )
    assert key in roots_keys(lab)
    extend(6)
    assert len(roots_keys(lab)) == 3
    assert key not in roots_keys(lab)
    assert tpm(firmware) != key


def test_it_outlasts_a_restart_and_a_clearing_but_not_other_firmware(lab, firmware):
    key = tpm(firmware)
    extend(2)
    assert tpm(firmware) != key
    restart(lab)
    tpm("tpm2_clear")
    assert tpm(firmware) == key


def test_the_firmware_halts_if_the_tpm_refuses(lab, firmware):
    tpm("tpm2_changeauth", "-c", "platform", "secret")
    done = subprocess.run([firmware], capture_output=True)
    assert (done.returncode, done.stdout) == (3, b"")
    assert b"refuses command 0x131" in done.stderr
