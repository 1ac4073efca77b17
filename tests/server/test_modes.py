"""Each software mode against real clients, and mode smm where there is no enclave."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

VENDOR = Path("/sys/class/dmi/id/bios_vendor")


def tool(*command, stdin=b""):
    return subprocess.run(command, input=stdin, capture_output=True, check=True, timeout=60).stdout


def point(public_key):
    return public_key.public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    )


@pytest.mark.parametrize("lab", ["plain", "sanitized"], indirect=True)
@pytest.mark.parametrize("tls", ["1.2", "1.3"])
def test_counters_equal_h2loads_requests(lab, mode, tls):
    server = lab.serve("--mode", mode, "--key", "", "--tls", tls, "--workers", "2")
    load = ["h2load", "--h1", "-n40", "-c8", "-m1", "-H", "Connection: close", f"{server.url}/"]
    output = tool(*load).decode()
    assert "40 succeeded, 0 failed" in output
    assert f"TLSv{tls}" in output
    assert ("AES256-GCM" if tls == "1.2" else "AES_256_GCM") in output

    counters = server.counters()
    for name in ["connections", "handshakes_full", "signatures", "requests", "responses_2xx"]:
        assert counters[name] == 40, name
    assert (counters["handshakes_resumed"], counters["handshakes_failed"]) == (0, 0)
    assert counters["body_bytes"] == 40 * len("hello")
    assert (counters["mode"], counters["pid"]) == (mode, server.process.pid)
    assert len(counters["built_signer_hash"]) == 64
    assert counters["signer_hash"] == (None if mode == "openssl" else counters["built_signer_hash"])


def test_a_certificate_issued_from_the_csr_satisfies_curl(lab, mode):
    flags = lab.key_flags(mode)
    pem = lab.ctl("csr", *flags, "--name", "localhost").encode()
    request = x509.load_pem_x509_csr(pem)
    key = serialization.load_pem_private_key(lab.key.read_bytes(), None)
    assert request.is_signature_valid
    assert request.subject.rfc4514_string() == "CN=localhost"
    assert point(request.public_key()) == point(key.public_key())

    certificate = lab.folder / "certificate.pem"
    certificate.write_bytes(tool("openssl", "x509", "-req", "-key", lab.key, stdin=pem))
    server = lab.serve(*flags, "--cert", certificate)
    url = f"https://localhost:{server.address.split(':')[1]}/large"
    for version in ["1.2", "1.3"]:
        curl = ["curl", "-4", "--noproxy", "*", "--cacert", certificate, "--tls-max", version]
        assert tool(*curl, url) == (lab.root / "large").read_bytes()

    other_key = ["--mode", mode, "--cert", certificate]
    assert "does not match the key" in lab.refusal("httpd", *lab.server_flags, *other_key)


def test_info_describes_the_key(lab, mode):
    key = serialization.load_pem_private_key(lab.key.read_bytes(), None)
    flags = lab.key_flags(mode)
    lab.ctl("csr", *flags, "--name", "x")
    info = json.loads(lab.ctl("info", *flags))
    assert info["public_key"] == point(key.public_key()).hex()
    assert info["signatures"] == (1 if mode == "process" else 0)
    assert info["entropy_sources"] == []
    assert (info["word_bits"] is None) == (info["source_hash"] is None) == (mode == "openssl")


@pytest.mark.parametrize(
    "offer",
    [
        ["-tls1_1", "-cipher", "ALL:@SECLEVEL=0"],
        ["-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA"],
        ["-tls1_3"],
    ],
)
def test_what_was_not_enabled_is_refused_without_a_signature(lab, offer):
    server = lab.serve("--mode", "inprocess", "--tls", "1.2")
    with pytest.raises(subprocess.CalledProcessError):
        tool("openssl", "s_client", "-connect", server.address, *offer)
    server.wait_for("handshakes_failed", 1)
    assert server.counters()["signatures"] == 0


@pytest.mark.skipif(
    VENDOR.exists() and VENDOR.read_text().strip() == "coreboot",
    reason="this machine runs coreboot, so mode smm would go on to read its memory",
)
@pytest.mark.parametrize("lab", ["plain"], indirect=True)
def test_smm_without_an_enclave_touches_no_hardware(lab):
    trace = lab.folder / "trace"
    # Once a program has made itself undumpable, only root's strace can read its file names.
    strace = ["strace", "-f", "-o", trace, "--inject=prctl:retval=0"]
    # Any other user is sent to smmlab-signd, and never looks for the enclave.
    as_root = ["unshare", "--map-root-user"] * (os.geteuid() != 0)
    for program, *flags in [["smmlab-httpd", *lab.server_flags], ["smmlab-ctl", "info"]]:
        command = [*as_root, *strace, lab.build / program, *flags, "--mode", "smm"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=20)
        assert done.returncode == 2
        assert "no enclave is announced" in done.stderr
        calls = trace.read_text()
        assert "bios_vendor" in calls
        assert not any(word in calls for word in ["/dev/mem", "ioperm", "iopl"])


def test_c_units(unit_test_output):
    sources = list((Path(__file__).parents[2] / "server/tests").glob("test_*.c"))
    assert unit_test_output.count("ok ") == len(sources) > 0
