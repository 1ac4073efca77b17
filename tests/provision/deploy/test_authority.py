from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from smmlab.core.errors import LabError
from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.provision.deploy import authority
from smmlab.provision.deploy.authority import Authority, stored_certificate
from smmlab.provision.deploy.certificates import has_certificate_out_of_date

NAMES = ["vm1", "127.0.0.1"]


def new_request():
    key = ec.generate_private_key(ec.SECP256R1())
    return x509.CertificateSigningRequestBuilder(x509.Name([])).sign(key, hashes.SHA256())


def test_a_certificate_is_kept_only_for_its_key_names_and_authority(tmp_path):
    request = new_request().public_bytes(Encoding.PEM)
    certificate = Authority(Lab(tmp_path)).issue(request, NAMES)
    reopened = Authority(Lab(tmp_path))
    assert reopened.is_still_valid(certificate, request, NAMES)
    assert not reopened.is_still_valid(certificate, new_request().public_bytes(Encoding.PEM), NAMES)
    assert not reopened.is_still_valid(certificate, request, ["vm2"])
    assert not reopened.is_still_valid(b"", request, NAMES)
    assert not Authority(Lab(tmp_path / "other")).is_still_valid(certificate, request, NAMES)
    assert (tmp_path / "state/ca/ca.key").stat().st_mode & 0o077 == 0


def test_a_certificate_near_its_end_is_renewed(tmp_path, monkeypatch):
    monkeypatch.setattr(authority, "_SERVER_LIFE", timedelta(days=29))
    lab_ca, request = Authority(Lab(tmp_path)), new_request().public_bytes(Encoding.PEM)
    assert not lab_ca.is_still_valid(lab_ca.issue(request, NAMES), request, NAMES)


def test_a_request_must_be_signed_by_its_key(tmp_path):
    der = bytearray(new_request().public_bytes(Encoding.DER))
    der[-1] ^= 1
    forged = x509.load_der_x509_csr(bytes(der)).public_bytes(Encoding.PEM)
    with pytest.raises(LabError, match="not signed by the key"):
        Authority(Lab(tmp_path)).issue(forged, NAMES)


def issued_by_a_wrong_clock(lab, request, days):
    with pytest.MonkeyPatch.context() as patch:
        then = datetime.now(UTC) + timedelta(days=days)
        patch.setattr(authority, "datetime", SimpleNamespace(now=lambda _: then))
        return Authority(lab).issue(request, NAMES)


def holding(lab, certificate):
    shell = SimpleNamespace(run=lambda _: SimpleNamespace(output=certificate))
    return SimpleNamespace(lab=lab, shell=shell), [all_modes()["smm"]]


@pytest.mark.parametrize("days", [2, 9 * 365, -25 * 365])
def test_what_a_wrong_clock_issued_is_replaced(tmp_path, days):
    lab, request = Lab(tmp_path), new_request().public_bytes(Encoding.PEM)
    early = issued_by_a_wrong_clock(lab, request, days)
    before = stored_certificate(lab)
    assert has_certificate_out_of_date(*holding(lab, b""))

    lab_ca = Authority(lab)

    after = stored_certificate(lab)
    assert after.not_valid_before_utc < datetime.now(UTC) < after.not_valid_after_utc
    assert (after.subject, after.public_key()) == (before.subject, before.public_key())
    assert not lab_ca.is_still_valid(early, request, NAMES)
    assert has_certificate_out_of_date(*holding(lab, early))
    renewed = lab_ca.issue(request, NAMES)
    assert Authority(lab).is_still_valid(renewed, request, NAMES)
    assert not has_certificate_out_of_date(*holding(lab, renewed))
    assert stored_certificate(lab) == after


def test_an_early_authority_whose_key_is_gone_does_not_become_another(tmp_path):
    lab = Lab(tmp_path)
    issued_by_a_wrong_clock(lab, new_request().public_bytes(Encoding.PEM), 400)
    (tmp_path / "state/ca/ca.key").unlink()
    with pytest.raises(LabError, match="it is gone"):
        Authority(lab)
