"""Reading testssl.sh's findings."""

import pytest

from smmlab.security.scan.certificates import read_certificates
from smmlab.security.scan.facts import _groups
from smmlab.security.scan.testssl_findings import Findings
from tests.security.scan.made_up import written
from tests.security.scan.servers import identity


def found(*findings):
    return Findings(written(*findings, ("scanTime", "INFO", "3")))


@pytest.mark.parametrize(("listed", "matches"), [("IP:127.0.0.1", True), ("DNS:127.0.0.1", False)])
def test_an_address_matches_only_if_it_is_listed_as_one(tmp_path, listed, matches):
    pem = identity(tmp_path / "site", "site", names=listed).certificate.read_text()
    findings = found(("cert", "INFO", pem), ("cert_chain_of_trust", "OK", "passed."))
    (certificate,) = read_certificates(findings, "127.0.0.1", [])
    assert certificate.name_matches == matches


def test_post_quantum_groups_are_listed_with_the_curves():
    findings = found(("FS_KEMs", "OK", "X25519MLKEM768 "), ("FS_ECDHE_curves", "OK", "X25519"))
    groups = [(group.name, group.bits) for group in _groups(findings)]
    assert groups == [("X25519", 255), ("X25519MLKEM768", 384)]
