"""When an ACME certificate is ordered, and what a failed order does. Pebble is in tests/docs."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import Lab
from smmlab.provision.acme import renew
from smmlab.provision.acme.settings import AcmeSettings

KEY = ec.generate_private_key(ec.SECP256R1())
USUAL = {
    "acme_directory": "https://127.0.0.1:1/dir",
    "acme_names": "Example.org, 192.0.2.1",
    "acme_contact": "ada@example.org",
}
SETTINGS = AcmeSettings(**USUAL)


def chain(days_left, key=KEY):
    end = datetime.now(UTC) + timedelta(days=days_left)
    nobody, start = x509.Name([]), end - timedelta(days=90)
    builder = x509.CertificateBuilder(nobody, nobody, key.public_key(), 1, start, end)
    leaf = builder.add_extension(SETTINGS.names, critical=True).sign(key, hashes.SHA256())
    return renew._heading(SETTINGS) + leaf.public_bytes(Encoding.PEM)


def request(names=SETTINGS.names):
    builder = x509.CertificateSigningRequestBuilder(x509.Name([])).add_extension(names, False)
    return builder.sign(KEY, hashes.SHA256()).public_bytes(Encoding.PEM)


@pytest.fixture
def host(monkeypatch, tmp_path):
    """Nothing listens at its ACME server's address, and it has no shell to write with."""
    host = SimpleNamespace(lab=Lab(tmp_path), said=[], request=request())
    host.say = host.said.append
    monkeypatch.setattr(renew, "_request", lambda *_: host.request)
    monkeypatch.setattr(renew, "_installed", lambda _: host.chain)
    monkeypatch.setattr(renew, "_reload", lambda *_: [])
    monkeypatch.setattr(renew, "require_key_of_enclave", lambda *_: None)
    return host


@pytest.mark.parametrize(("days", "warnings"), [(31, 0), (29, 1), (16, 1)])
def test_renewal_begins_with_a_third_left_and_may_fail_for_a_while(host, days, warnings):
    host.chain = chain(days)
    assert renew.renew(host, SETTINGS) == []
    assert ["does not answer" in each for each in host.said] == [True] * warnings


@pytest.mark.parametrize(
    ("installed", "changes", "reason"),
    [
        (chain(14), {}, "due for renewal"),
        (chain(80, ec.generate_private_key(ec.SECP256R1())), {}, "the key has changed"),
        (chain(80), {"acme_directory": "https://127.0.0.1:1/other"}, "acme_directory has changed"),
    ],
    ids=["late", "key", "directory"],
)
def test_a_failure_counts_once_the_old_certificate_will_not_do(host, installed, changes, reason):
    host.chain = installed
    with pytest.raises(LabError, match=f"(?s)does not answer.*old certificate stays.*{reason}"):
        renew.renew(host, AcmeSettings(**USUAL | changes))


def test_a_host_chooses_neither_its_names_nor_a_key_that_fails_attestation(host, monkeypatch):
    def refuse(*_):
        raise LabError("another ROM has booted")

    host.chain = b""
    monkeypatch.setattr(renew, "require_key_of_enclave", refuse)
    with pytest.raises(LabError, match="another ROM"):
        renew.renew(host, SETTINGS)
    host.request = request(x509.SubjectAlternativeName([x509.DNSName("other.example")]))
    with pytest.raises(LabError, match="other names"):
        renew.renew(host, SETTINGS)
    assert not host.lab.state.exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"acme_directory": "http://example.org"}, "not https://"),
        ({"acme_directory": ""}, "do nothing without"),
        ({"acme_names": ""}, "needs acme_names"),
        ({"acme_names": "*.example.org"}, "wildcard"),
        ({"acme_names": "bücher.example"}, "punycode"),
        ({"acme_contact": "ada"}, "e-mail address"),
        ({"acme_ca_file": "absent.pem"}, "is not a file"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, changes, cause):
    SETTINGS.check(Lab(tmp_path), "vm1")
    with pytest.raises(UsageError, match=cause):
        AcmeSettings(**USUAL | changes).check(Lab(tmp_path), "vm1")
