"""Each shipped signer against the OpenSSL inside `cryptography`, byte for byte."""

import hashlib
import hmac
import random
import struct
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.core.places import ASSETS
from tests.enclave.shipped_objects import BUILDS, linked

ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
BATCH, POINT, SIGNATURE = 11, 65, 64
RFC_6979 = ec.ECDSA(utils.Prehashed(SHA256()), deterministic_signing=True)
# With this key and digest, the first candidate for the nonce is above the order.
UNLUCKY_KEY = 0xC9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721
UNLUCKY_DIGEST = hashlib.sha256(b"wv[vnX").digest()


def edge_keys():
    powers = [1 << bit for bit in range(256)]
    # Those for which the comb's last addition would be a doubling, if any were.
    teeth = [1 << place for place in range(0, 256, 52)]
    last = [sum(t if signs >> n & 1 else -t for n, t in enumerate(teeth)) for signs in range(32)]
    middles = [*powers, *(2 * each for each in last), ORDER // 2, ORDER // 3]
    near = {sign * (middle + step) for middle in middles for step in (-1, 0, 1) for sign in (1, -1)}
    return sorted({key % ORDER for key in near} - {0})


def nonce_of(key, digest, serial):
    """RFC 6979's first candidate, with any serial as its additional data."""
    seed = key.to_bytes(32) + (int.from_bytes(digest) % ORDER).to_bytes(32)
    seed += serial.to_bytes(16, "little") if serial else b""
    secret, value = bytes(32), b"\1" * 32
    for mark in (b"\0", b"\1"):
        secret = hmac.digest(secret, value + mark + seed, "sha256")
        value = hmac.digest(secret, value, "sha256")
    return int.from_bytes(hmac.digest(secret, value, "sha256"))


def check(build, folder, requests):
    """A request is a key, a serial and digests. With serial 0 the first nonce is RFC 6979's."""
    with (folder / "requests").open("w+b") as stream:
        for key, serial, digests in requests:
            padded = b"".join(digests).ljust(32 * BATCH, b"\0")
            numbers = serial.to_bytes(16, "little") + struct.pack("<Q", len(digests))
            stream.write(numbers + key.to_bytes(32) + padded)
        stream.seek(0)
        output = subprocess.check_output([linked("sign_stream.c", build, folder)], stdin=stream)
    answers = struct.iter_unpack(f"{POINT}s" + f"{SIGNATURE}s" * BATCH, output)
    for (key, serial, digests), (point, *signatures) in zip(requests, answers, strict=True):
        theirs = ec.derive_private_key(key, ec.SECP256R1())
        public = theirs.public_key()
        assert point == public.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint), key
        for number, (digest, signature) in enumerate(zip(digests, signatures, strict=False)):
            ours = utils.encode_dss_signature(
                *map(int.from_bytes, (signature[:32], signature[32:]))
            )
            if serial + number == 0:
                assert ours == theirs.sign(digest, RFC_6979), key
            else:
                public.verify(ours, digest, RFC_6979)
                nonce = ec.derive_private_key(
                    nonce_of(key, digest, serial + number), ec.SECP256R1()
                )
                assert (
                    int.from_bytes(signature[:32]) == nonce.public_key().public_numbers().x % ORDER
                )


def random_requests(count, seed):
    chance = random.Random(seed)
    shapes = [(0, 1)] * 30 + [(0, BATCH), (2**32 - 3, 8), (2**127 + 2**64, 2)]
    return [
        (chance.randrange(1, ORDER), serial, [chance.randbytes(32) for _ in range(size)])
        for serial, size in chance.choices(shapes, k=count)
    ]


@pytest.mark.parametrize("build", BUILDS)
def test_random_keys_and_edge_values(build, tmp_path):
    digests = [value.to_bytes(32) for value in (0, 1, ORDER - 1, ORDER, ORDER + 1, 2**256 - 1)]
    edges = [(key, 0, [digests[at % len(digests)]]) for at, key in enumerate(edge_keys())]
    edges += [(key, 0, digests) for key in (1, ORDER - 1)] + [(UNLUCKY_KEY, 0, [UNLUCKY_DIGEST])]
    check(build, tmp_path, edges + random_requests(3000, build))


@pytest.mark.slow
@pytest.mark.parametrize("build", BUILDS)
def test_fifty_thousand_more_keys(build, tmp_path):
    check(build, tmp_path, random_requests(50_000, f"more {build}"))


def test_the_unlucky_digest_does_need_a_second_candidate():
    assert nonce_of(UNLUCKY_KEY, UNLUCKY_DIGEST, 0) >= ORDER


def test_the_table_is_what_its_script_prints():
    printed = subprocess.check_output([sys.executable, ASSETS / "enclave/comb-table.py"])
    assert printed == (ASSETS / "enclave/src/comb_table.c").read_bytes()
