"""Only the certificates on a path to a trusted authority count."""

import subprocess

import pytest

from smmlab.security.scan.certificates import read_certificates
from smmlab.security.scan.rating import rate
from smmlab.security.scan.testssl_findings import Findings
from tests.security.scan.made_up import facts, written
from tests.security.scan.servers import NAME, Identity, identity

PASSED = ("OK", "passed.")
DEAD_END = ("CRITICAL", "failed (chain incomplete).")


def signed_again(folder, original, subject, issuer, *options):
    """The same name and key, from another issuer or with another hash."""
    made = Identity(folder, original.key)
    argv = ["openssl", "req", "-x509", "-key", original.key, "-subj", f"/CN={subject}", *options]
    argv += ["-CA", issuer.certificate, "-CAkey", issuer.key, "-out", made.certificate]
    subprocess.run(argv, check=True, capture_output=True)
    return made


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    at = tmp_path_factory.mktemp("paths")
    root = identity(at / "root", "Root", digest="sha1")
    old = identity(at / "old", "Old root", key=["rsa:2048"], digest="sha1")
    middle = identity(at / "middle", "Middle", issuer=root)
    no_ca = ("-addext", "basicConstraints=CA:FALSE")
    return {
        "root": root,
        "old": old,
        "middle": middle,
        "leaf": identity(at / "leaf", NAME, issuer=middle, names=f"DNS:{NAME}"),
        "root-by-old": signed_again(at / "a", root, "Root", old, "-sha1"),
        "old-by-root": signed_again(at / "b", old, "Old root", root),
        "middle-sha1": signed_again(at / "c", middle, "Middle", root, "-sha1"),
        "middle-by-old": signed_again(at / "d", middle, "Middle", old),
        "middle-no-ca": signed_again(at / "e", middle, "Middle", root, *no_ca),
        "namesake": identity(at / "namesake", "Middle", issuer=root),
        "unrelated-md5": identity(at / "unrelated", "Unrelated", issuer=old, digest="md5"),
    }


@pytest.mark.parametrize(
    ("sent", "trusted", "openssl_says", "grade"),
    [
        ("middle root", "root", PASSED, "A+"),
        ("middle root-by-old", "root", PASSED, "A+"),
        ("root-by-old middle", "old root", PASSED, "A+"),
        ("middle unrelated-md5", "root", PASSED, "A+"),
        ("middle-sha1 middle", "root", PASSED, "A+"),
        ("middle-by-old middle", "root", DEAD_END, "A+"),
        ("middle root-by-old", "old", PASSED, "T"),
        ("middle-sha1", "root", PASSED, "T"),
        ("namesake middle-sha1", "root", PASSED, "T"),
        ("middle-by-old middle-no-ca", "root", DEAD_END, "T"),
        ("middle unrelated-md5", "", DEAD_END, "T"),
        ("middle root-by-old old-by-root", "", DEAD_END, "T"),
    ],
)
def test_the_best_path_decides(made, sent, trusted, openssl_says, grade):
    findings = [
        (f"intermediate_cert <#{number}>", "INFO", made[name].certificate.read_text())
        for number, name in enumerate(sent.split(), 1)
    ]
    findings += [("cert", "INFO", made["leaf"].certificate.read_text())]
    findings += [("cert_chain_of_trust", *openssl_says), ("scanTime", "INFO", "3")]
    roots = [made[name].authorities[0] for name in trusted.split()]
    certificates = read_certificates(Findings(written(*findings)), NAME, roots)
    assert rate(facts(certificates=certificates)).grade == grade
