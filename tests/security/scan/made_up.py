"""Facts and scans for the tests that need no server."""

from datetime import UTC, datetime

from smmlab.results.scans import Certificate, Key, Scan, ServerFacts, Suite
from smmlab.security.scan.rating import rate

P256 = Key(name="P-256", bits=256, elliptic=True)


def suite(name="GOOD", protocol="TLS 1.2", **changes):
    usual = {"key_exchange": "ECDH", "authentication": "ECDSA", "cipher": "AESGCM", "bits": 256}
    return Suite(name=name, protocol=protocol, **{**usual, "aead": True, **changes})


def certificate(**changes):
    usual = {
        "subject": "CN=site",
        "issuer": "CN=ca",
        "names": ["site"],
        "key": P256,
        "sha256": "00",
        "signature_hashes": ["sha256"],
        "not_after": datetime.now(UTC),
        "name_matches": True,
    }
    return Certificate(**usual | changes)


def facts(**changes):
    usual = {
        "protocols": ["TLS 1.2", "TLS 1.3"],
        "suites": [suite(), suite("TLS_GOOD", "TLS 1.3", key_exchange="any", bits=128)],
        "negotiated_groups": [P256],
        "certificates": [certificate()],
        "hsts_seconds": 180 * 86400,
        "vulnerable": {"Heartbleed": False},
    }
    return ServerFacts(**usual | changes)


def scan(mode, found=None, **changes):
    usual = {
        "time": datetime.now(UTC),
        "lab": "lab",
        "smmlab": "0",
        "scanner": "testssl.sh 3.2.1",
        "target": f"vm1/{mode}",
        "name": "vm1",
        "host": "vm1",
        "mode": mode,
        "depth": "quick",
        "program": "nginx" if mode == "nginx" else "smmlab-httpd",
        "emulated": True,
    }
    if "error" not in changes:
        usual |= {"facts": found or facts(), "rating": rate(found or facts())}
    return Scan(**usual | changes)


def written(*findings):
    entry = '  {{\n  "id" : "{}",\n  "severity" : "{}",\n  "finding" : "{}"\n  }}\n'
    return "".join(entry.format(*finding) for finding in findings)
