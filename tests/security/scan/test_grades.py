"""Real nginx servers, graded through the real testssl.sh."""

import json
import subprocess

import pytest

from smmlab.core.places import Lab
from smmlab.core.process import search_path
from smmlab.firmware.testssl import fetch_testssl
from smmlab.results.inspections import read_inspections
from smmlab.results.scans import Scan
from smmlab.security.scan.scanner import Scanner, Server
from tests.labs import SMMLAB, DrivenLab
from tests.security.scan.servers import NAME, identity, nginx, unreliable

pytestmark = pytest.mark.slow

LENIENT = "ECDHE+AESGCM:ECDHE+AES:@SECLEVEL=0"
BESIDE_GNUTLS = """
ip link set lo up
ciphers=-CIPHER-ALL:+AES-128-GCM:+3DES-CBC:+ARCFOUR-128
gnutls-serv --http --port 8443 --disable-client-cert --noticket \\
    --x509certfile certificate.pem --x509keyfile key.pem \\
    --priority "NORMAL:-VERS-ALL:+VERS-TLS1.2:-KX-ALL:+RSA:$ciphers" \\
    >/dev/null 2>&1 &
trap "kill $!" EXIT
until ss -Hltn | grep -q 8443; do kill -0 $! || exit; sleep 0.1; done
"$@"
"""
SERVERS = {
    "no HSTS": ("A", "no HSTS", {"add_header": None}),
    "HSTS off": ("A-", "HSTS is disabled", {"add_header": "Strict-Transport-Security max-age=0"}),
    "no TLS 1.3": ("A-", "TLS 1.3 is not", {"ssl_protocols": "TLSv1.2"}),
    "TLS 1.0 too": (
        *("B", "Old protocols are offered: TLS 1.0, TLS 1.1"),
        {"ssl_protocols": "TLSv1 TLSv1.1 TLSv1.2 TLSv1.3", "ssl_ciphers": LENIENT},
    ),
    "TLS 1.0 alone": ("C", "Neither TLS 1.2", {"ssl_protocols": "TLSv1", "ssl_ciphers": LENIENT}),
    "anonymous": (
        *("F", "Anonymous suites are offered: AECDH-AES256-SHA"),
        {"ssl_ciphers": "ECDHE+AESGCM:AECDH-AES256-SHA:@SECLEVEL=0"},
    ),
    "no encryption": (
        *("F", "under 112 bits are offered: ECDHE-ECDSA-NULL-SHA"),
        {"ssl_ciphers": "ECDHE+AESGCM:ECDHE-ECDSA-NULL-SHA:@SECLEVEL=0"},
    ),
}


def graded(target, authorities, depth="quick"):
    scan, raw = Scanner("lab", depth, authorities).grade(Server(target))
    assert scan.rating, (scan.error, raw)
    return scan


def verdict(scan):
    reasons = "\n".join(map(str, scan.rating.reasons))
    return scan.rating.grade, scan.rating.grade_trust_ignored, reasons


@pytest.mark.parametrize("server", SERVERS)
def test_a_configuration_gets_the_grade_it_deserves(tmp_path, site, authority, server):
    deserved, reason, changes = SERVERS[server]
    with nginx(tmp_path, site, **changes) as (target, _):
        grade, trust_ignored, reasons = verdict(graded(target, authority.authorities))
    assert (grade, trust_ignored) == (deserved, deserved)
    assert reason in reasons


@pytest.mark.parametrize(("resets", "deserved"), [(1, "B"), (10**6, "A+")])
def test_a_protocol_counts_unless_its_hello_is_always_reset(
    tmp_path, site, authority, resets, deserved
):
    seen = []

    def fate_of(hello):
        if hello[9:11] == b"\x03\x02":  # TLS 1.1
            seen.append(hello)
            return "reset" if len(seen) <= resets else None
        return None

    old = {"ssl_protocols": "TLSv1.1 TLSv1.2 TLSv1.3", "ssl_ciphers": LENIENT}
    with nginx(tmp_path, site, **old) as (server, _), unreliable(server, fate_of) as target:
        assert graded(target, authority.authorities).rating.grade == deserved
    assert len(seen) > 1


def test_a_server_that_prefers_rsa_key_exchange_is_b(tmp_path, authority):
    rsa = identity(tmp_path / "rsa", NAME, issuer=authority, names=f"DNS:{NAME}", key=["rsa:2048"])
    order = {"ssl_ciphers": "AES128-GCM-SHA256:ECDHE+AESGCM", "ssl_prefer_server_ciphers": "on"}
    with nginx(tmp_path, rsa, **order) as (target, _):
        grade, _, reasons = verdict(graded(target, authority.authorities))
    assert grade == "B"
    assert "Reference browsers get no forward secrecy: " in reasons


def test_an_unknown_ca_is_t_and_fails_the_gate(tmp_path, site):
    with nginx(tmp_path, site) as (target, _):
        arguments = ["--target", target.label, "--min-grade", "F"]
        done = DrivenLab(tmp_path).run("scan", *arguments, status=1)
    assert f"{target.label}: T (A+ if trust is ignored)" in done.stdout
    assert "its CA is unknown" in done.stdout
    assert "prime256v1" in done.stdout
    assert f"below --min-grade F: {target.label} has T" in done.stderr


def test_another_name_is_m_whatever_the_server_writes(tmp_path, authority):
    odd = identity(tmp_path / "odd", r"a\\q \\x22", issuer=authority, names="DNS:other.test")
    header = r'add_header X-Powered-By "[red]\\x1b[2J\\q";'
    with nginx(tmp_path, odd, extra=header) as (target, _):
        found = verdict(graded(target, authority.authorities))
    assert found == ("M", "A+", "Name mismatch; the certificate is for: other.test (M)")


def test_the_weaker_of_two_certificates_counts(tmp_path, site, authority):
    middle = identity(tmp_path / "middle", "Middle CA", issuer=authority, digest="sha1")
    weak = identity(tmp_path / "weak", NAME, issuer=middle, names=f"DNS:{NAME}", key=["rsa:1024"])
    weak.certificate.write_text(weak.certificate.read_text() + middle.certificate.read_text())
    level = "ssl_conf_command CipherString ECDHE+AESGCM:@SECLEVEL=0;"
    with nginx(tmp_path, site, weak, ssl_ciphers=LENIENT, extra=level) as (target, _):
        grade, trust_ignored, reasons = verdict(graded(target, authority.authorities))
    assert (grade, trust_ignored) == ("T", "B")
    assert "signed with SHA-1" in reasons
    assert "under 2048 RSA bits: RSA 1024" in reasons
    assert "not trusted" not in reasons


def test_suites_that_openssl_no_longer_has(tmp_path, authority):
    """gnutls-serv listens on every address, so it gets a network of its own."""
    rsa = identity(tmp_path / "rsa", NAME, issuer=authority, names=f"DNS:{NAME}", key=["rsa:2048"])
    fetch_testssl()
    argv = ["env", f"PATH={search_path()}", "unshare", "--map-root-user", "--net"]
    argv += ["sh", "-c", BESIDE_GNUTLS, "sh", *SMMLAB, "scan", "--quick", "--json"]
    argv += ["--target", "127.0.0.1:8443", "--name", NAME, "--ca", authority.certificate]
    (scan,) = json.loads(subprocess.check_output(argv, cwd=rsa.key.parent))
    assert scan["grade"] == "C"
    for reason in (
        "RC4 is offered with TLS 1.1 or later: RC4-SHA (at most C)",
        "64-bit blocks with TLS 1.1 or later: ",
        "No suite has forward secrecy (at most B)",
    ):
        assert reason in "\n".join(scan["reasons"])


def test_tls_1_3_alone_on_ipv6(tmp_path, site, authority):
    with nginx(tmp_path, site, host="[::1]", name=None, ssl_protocols="TLSv1.3") as (target, _):
        assert verdict(graded(target, authority.authorities)) == ("A+", "A+", "")


@pytest.mark.timeout(3600)
def test_the_full_scan_leaves_nothing_out_and_is_stored(empty_lab, tmp_path, site, authority):
    with nginx(tmp_path / "nginx", site, ssl_prefer_server_ciphers="on") as (target, _):
        arguments = ["--target", target.label, "--name", NAME, "--ca", authority.certificate]
        (scan,) = json.loads(empty_lab.run("scan", "--full", "--json", *arguments).stdout)
    assert (scan["grade"], scan["not_checked"], len(scan["clients"])) == ("A+", [], 4 + 173)
    assert "not run" not in {client["result"] for client in scan["clients"]}
    (stored,) = read_inspections(Lab(empty_lab.root), Scan)
    assert stored.found.facts.server_orders_suites
