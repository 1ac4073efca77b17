"""A made-up TPM that is honest about its PCRs, under a root that writes the logs."""

import hashlib
import struct
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from hypothesis import given, settings
from hypothesis import strategies as st

from smmlab.core.errors import LabError
from smmlab.firmware.rom.measurements import FILE_SYSTEM
from smmlab.provision.tpm_quotes.evidence import Answer, Evidence
from smmlab.provision.tpm_quotes.verify import Expected, judge

KEY = ec.derive_private_key(7, ec.SECP256R1())
NONCE, ENCLAVE, SOFTWARE = b"n" * 32, b"\4enclave", b"\4software"
STAGES = ["bootblock", "fallback/romstage", "fallback/ramstage", FILE_SYSTEM, "fallback/payload"]
SEPARATORS = [(pcr, b"\xff" * 4, "") for pcr in range(8)]


def sha(data):
    return hashlib.sha256(data).digest()


EXPECTED = Expected(
    KEY.public_key(), NONCE, "b", {n: sha(n.encode()).hex() for n in STAGES}, ENCLAVE
)


def firmware(key=ENCLAVE, **others):
    stages = [(2, others.get(name.rpartition("/")[2], name.encode()), name) for name in STAGES]
    return [*stages[:4], (6, key, "key"), stages[4]]


def coreboot_log(events):
    entries = (
        struct.pack("<I10s64sI50s", pcr, b"SHA256", sha(data), 32, f"CBFS: {name}".encode())
        for pcr, data, name in events
    )
    return struct.pack("<HH", 50, len(events)) + b"".join(entries)


def payload_log(events):
    header = bytes(24) + struct.pack("<IHHHH", 2, 4, 20, 0xB, 32)
    entries = (
        struct.pack("<IIIH20sH32sI", pcr, 4, 2, 4, b"", 0xB, sha(data), 0)
        for pcr, data, _ in events
    )
    return bytes(28) + struct.pack("<I", len(header)) + header + b"".join(entries)


def evidence(first, second=SEPARATORS, unlogged=(), nonce=NONCE, bank=0xB, key=KEY, magic=0xFF):
    pcrs = [bytes(32)] * 8
    for pcr, data, _ in (*first, *second, *unlogged):
        pcrs[pcr] = sha(pcrs[pcr] + sha(data))
    quote = struct.pack(">B5sHH32s25x", magic, b"TCG\x80\x18", 0, 32, nonce)
    quote += struct.pack(">IHB3sH32s", 1, bank, 3, b"\xff", 32, sha(b"".join(pcrs)))
    signature = decode_dss_signature(key.sign(quote, ec.ECDSA(hashes.SHA256())))
    answer = Answer(
        key=("", ""),
        quote=quote.hex(),
        signature=[f"{number:064x}" for number in signature],
        pcrs=[value.hex() for value in pcrs],
    )
    return Evidence(answer, coreboot_log(first), payload_log(second))


def verdicts(found, served=ENCLAVE):
    checks = judge(found, replace(EXPECTED, served_key=served))
    return "".join({True: "y", False: "N", None: "?"}[check.holds] for check in checks)


GOOD, EVIL = firmware(), firmware(payload=b"evil")
ROOTS = (6, SOFTWARE, "key")


@pytest.mark.parametrize(
    ("found", "served", "expected"),
    [
        (evidence(GOOD), ENCLAVE, "yyyyy"),
        (evidence(GOOD, key=ec.derive_private_key(8, ec.SECP256R1())), ENCLAVE, "N????"),
        (evidence(GOOD, bank=4), ENCLAVE, "N????"),
        (evidence(GOOD, magic=0), ENCLAVE, "N????"),
        (evidence(GOOD, nonce=b"o" * 32), ENCLAVE, "yN???"),
        (evidence(firmware(ramstage=b"evil")), ENCLAVE, "yyyNy"),
        (evidence(firmware(**{FILE_SYSTEM: b"one more option ROM"})), ENCLAVE, "yyyNy"),
        (evidence([event for event in GOOD if event[2] != FILE_SYSTEM]), ENCLAVE, "yyyNy"),
        # An evil payload that measures the good one after itself, or moves to the other log.
        (evidence([*EVIL, GOOD[-1]]), ENCLAVE, "yyyNy"),
        (evidence(EVIL[:-1], [EVIL[-1], GOOD[-1], *SEPARATORS]), ENCLAVE, "yyyNy"),
        (evidence([], [*GOOD, *SEPARATORS]), ENCLAVE, "yyyNy"),
        (replace(evidence(EVIL), coreboot_log=coreboot_log(GOOD)), ENCLAVE, "yyNNy"),
        (evidence(GOOD), SOFTWARE, "yyyyN"),
        (evidence(GOOD), LabError("no handshake"), "yyyyN"),
        (evidence(GOOD, unlogged=[ROOTS]), SOFTWARE, "yyNyN"),
        (evidence(GOOD, [*SEPARATORS, ROOTS, SEPARATORS[6]]), SOFTWARE, "yyyyN"),
        (evidence(firmware(b"smmlab: no enclave key"), [*SEPARATORS, ROOTS]), SOFTWARE, "yyyyN"),
    ],
)
def test_only_the_whole_truth_passes(found, served, expected):
    assert verdicts(found, served) == expected


def test_pcr_values_must_be_those_that_were_signed():
    honest, other = evidence(GOOD), evidence(firmware(SOFTWARE))
    swapped = honest.answer.model_copy(update={"pcrs": other.answer.pcrs})
    assert verdicts(replace(other, answer=swapped), SOFTWARE) == "N????"


@settings(max_examples=60)
@given(
    st.sampled_from(["coreboot_log", "payload_log"]), st.integers(0, 600), st.binary(max_size=40)
)
def test_a_damaged_log_is_a_failed_check_and_no_crash(log, at, junk):
    found = evidence(GOOD)
    assert verdicts(replace(found, **{log: getattr(found, log)[:at] + junk})).startswith("yyN")
