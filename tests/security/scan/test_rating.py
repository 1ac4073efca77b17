import pytest

from smmlab.core.places import ASSETS
from smmlab.results.scans import Key
from smmlab.security.scan.certificates import name_matches
from smmlab.security.scan.rating import RULES, rate
from tests.security.scan.made_up import certificate, facts, suite


def adding(**changes):
    return {"suites": [*facts().suites, suite("WEAK", **changes)]}


def certified(**changes):
    return {"certificates": [certificate(), certificate(**changes)]}


def key(bits, elliptic=False):
    return Key(name=str(bits), bits=bits, elliptic=elliptic)


def open_to(*names):
    return {"vulnerable": dict.fromkeys(names, True)}


def offering(*protocols):
    return {"protocols": list(protocols)}


CASES = [
    ("A+", {}),
    ("A+", offering("TLS 1.3")),
    ("A+", certified(key=key(2048))),
    ("A+", {"groups": [key(224, elliptic=True)]}),
    ("A+", open_to("client renegotiation")),
    ("A+", {"vulnerable": {"ROBOT": None}}),
    ("A+", adding(cipher="3DES", bits=168, protocol="TLS 1.0")),
    ("A+", adding(key_exchange="RSA", aead=False)),
    ("A", {"hsts_seconds": 180 * 86400 - 1}),
    ("A", {"hsts_seconds": None}),
    ("A-", offering("TLS 1.2")),
    ("A-", offering("TLS 1.2") | {"hsts_seconds": 0}),
    ("A-", {"hsts_seconds": 0, "hsts_status": "disabled"}),
    ("A-", {"hsts_seconds": 0, "hsts_status": "invalid", "hsts_error": "it has no max-age"}),
    ("B", {"browsers_without_forward_secrecy": ["IE 11 Win 7"]}),
    ("A-", open_to("legacy renegotiation")),
    *(("B", offering(old, "TLS 1.2", "TLS 1.3")) for old in ("SSL 3", "TLS 1.0", "TLS 1.1")),
    ("B", adding(cipher="RC4", bits=128, protocol="TLS 1.0")),
    ("B", certified(key=key(2047))),
    ("B", {"negotiated_groups": [key(1024)]}),
    ("B", {"groups": [key(192, elliptic=True)]}),
    ("B", {"suites": [suite(key_exchange="RSA"), suite(key_exchange="ECDH/RSA")]}),
    ("B", {"suites": [suite(aead=False)]}),
    ("C", offering("TLS 1.0", "TLS 1.1")),
    ("C", adding(cipher="RC4", bits=128, protocol="TLS 1.1")),
    ("C", adding(cipher="3DES", bits=168)),
    *(("C", open_to(name)) for name in ("CRIME", "POODLE")),
    ("F", offering("SSL 2", "TLS 1.2", "TLS 1.3")),
    ("F", offering("SSL 3")),
    ("F", adding(authentication="None")),
    ("F", adding(export=True)),
    *(("F", adding(bits=bits)) for bits in (0, 56, 111)),
    ("F", {"negotiated_groups": [key(1023)]}),
    ("F", certified(signature_hashes=["md5"])),
    ("F", open_to("legacy renegotiation", "client renegotiation")),
    *(("F", open_to(n)) for n in ("Heartbleed", "CCS injection", "Ticketbleed", "ROBOT", "DROWN")),
    ("T", certified(distrust="it is self-signed")),
    ("T", certified(signature_hashes=["sha1", "sha256"])),
    ("T", certified(distrust="it expired", name_matches=False)),
    ("M", certified(name_matches=False)),
    ("F", certified(distrust="it expired") | open_to("ROBOT")),
]


@pytest.mark.parametrize(("grade", "changes"), CASES)
def test_each_weakness_gets_its_grade_and_a_reason(grade, changes):
    rating = rate(facts(**changes))
    assert rating.grade == grade
    assert grade in [reason.limit for reason in rating.reasons] or not rating.reasons
    assert bool(rating.reasons) == (grade != "A+")


def test_every_rule_has_a_case_and_is_in_the_manual():
    reasons = [r.text for _, changes in CASES for r in rate(facts(**changes)).reasons]
    manual = (ASSETS / "docs" / "scan.md").read_text()
    for rule in RULES:
        assert any(reason.startswith(rule.text) for reason in reasons), rule.text
        assert rule.text in manual


def test_trust_can_be_ignored():
    rating = rate(facts(**certified(distrust="x"), **offering("TLS 1.1", "TLS 1.2")))
    assert (rating.grade, rating.grade_trust_ignored) == ("T", "B")
    assert rating.scores["certificate"] == 0


@pytest.mark.parametrize(
    ("changes", "scores"),
    [
        ({}, [100, 100, 90, 90, 93]),
        (offering("SSL 3", "TLS 1.2") | certified(key=key(1024)), [100, 90, 80, 90, 87]),
        (adding(bits=56), [100, 100, 90, 60, 81]),
        (adding(authentication="None"), [100, 100, 0, 90, 0]),
    ],
)
def test_scores(changes, scores):
    assert list(rate(facts(**changes)).scores.values()) == scores


@pytest.mark.parametrize(
    ("name", "listed", "matches"),
    [
        ("a.site.test", "A.Site.Test", True),
        ("a.site.test", "*.site.test", True),
        ("site.test", "*.site.test", False),
        ("b.a.site.test", "*.site.test", False),
        ("127.0.0.1", "*.0.0.1", False),
        ("site", "*.", False),
    ],
)
def test_names(name, listed, matches):
    assert name_matches(name, listed) == matches
