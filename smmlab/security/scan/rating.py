"""A grade from facts, by SSL Labs' SSL Server Rating Guide.

testssl.sh has a rating too, but it overlooks anonymous suites and gives none with trust ignored.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from smmlab.results.scans import (
    BEST_FIRST,
    Grade,
    Key,
    Protocol,
    Rating,
    Reason,
    ServerFacts,
    Suite,
)

GUIDE = "2009r"
_LONG_HSTS_SECONDS = 180 * 86400
_WEIGHTS = {"protocol": 30, "key_exchange": 30, "cipher": 40}
_PROTOCOL_SCORES: dict[Protocol, int] = {
    "SSL 2": 0,
    "SSL 3": 80,
    "TLS 1.0": 90,
    "TLS 1.1": 95,
    "TLS 1.2": 100,
    "TLS 1.3": 100,
}
# Each step is (at least, value).
_KEY_SCORES = ((4096, 100), (2048, 90), (1024, 80), (512, 40), (0, 20))
_CIPHER_SCORES = ((256, 100), (128, 80), (1, 20), (0, 0))
_RSA_BITS_OF_CURVE = ((384, 7680), (250, 3072), (224, 2048), (160, 1024), (0, 512))
_LETTERS: dict[int, Grade] = {80: "A+", 65: "B", 50: "C", 35: "D", 20: "E", 0: "F"}
_MODERN: tuple[Protocol, ...] = ("TLS 1.1", "TLS 1.2", "TLS 1.3")
_SMALL_BLOCKS = ("3DES", "DES", "IDEA", "RC2")

Evidence = Callable[[ServerFacts], bool | Sequence[str]]


class Rule(NamedTuple):
    """`evidence` says whether the rule applies, and where it can, to what."""

    limit: Grade
    text: str
    evidence: Evidence


def _offers(*protocols: Protocol) -> Evidence:
    return lambda facts: [each for each in facts.protocols if each in protocols]


def _lacks(*protocols: Protocol) -> Evidence:
    return lambda facts: not set(protocols) & set(facts.protocols)


def _suites(test: Callable[[Suite], bool]) -> Evidence:
    return lambda facts: [suite.name for suite in facts.suites if test(suite)]


def _no_suite(test: Callable[[Suite], bool]) -> Evidence:
    return lambda facts: not any(map(test, facts.suites))


def _keys_under(bits: int) -> Evidence:
    return lambda facts: [key.name for key in _keys(facts) if _rsa_bits(key) < bits]


def _signed_with(name: str) -> Evidence:
    return lambda facts: any(name in each.signature_hashes for each in facts.certificates)


def _open_to(*weaknesses: str) -> Evidence:
    return lambda facts: all(facts.vulnerable.get(name) for name in weaknesses)


def _distrust(facts: ServerFacts) -> list[str]:
    return [each.distrust for each in facts.certificates if each.distrust]


def _other_names(facts: ServerFacts) -> list[str]:
    mismatched = (each for each in facts.certificates if not each.name_matches)
    return [name for each in mismatched for name in each.names or ["no name"]]


def _short_hsts(facts: ServerFacts) -> bool:
    return (facts.hsts_seconds or 0) < _LONG_HSTS_SECONDS


def _invalid_hsts(facts: ServerFacts) -> list[str]:
    return [facts.hsts_error] if facts.hsts_error else []


def _without_forward_secrecy(facts: ServerFacts) -> list[str]:
    return facts.browsers_without_forward_secrecy or []


def _is_anonymous(suite: Suite) -> bool:
    return suite.authentication == "None"


def _has_forward_secrecy(suite: Suite) -> bool:
    return suite.has_forward_secrecy


def _modern_with(*ciphers: str) -> Evidence:
    return _suites(lambda suite: suite.protocol in _MODERN and suite.cipher in ciphers)


# fmt: off
RULES = (
    Rule("F",  "SSL 2 is offered",                          lambda f: "SSL 2" in f.protocols),
    Rule("F",  "No version of TLS is offered",              _lacks("TLS 1.0", *_MODERN)),
    Rule("F",  "Anonymous suites are offered",              _suites(_is_anonymous)),
    Rule("F",  "Export suites are offered",                 _suites(lambda s: s.export)),
    Rule("F",  "Suites of under 112 bits are offered",      _suites(lambda s: s.bits < 112)),
    Rule("F",  "A key or group is under 1024 RSA bits",     _keys_under(1024)),
    Rule("F",  "A certificate is signed with MD5",          _signed_with("md5")),
    Rule("F",  "Insecure renegotiation is allowed",         _open_to("legacy renegotiation",
                                                                     "client renegotiation")),
    Rule("F",  "Vulnerable to Heartbleed",                  _open_to("Heartbleed")),
    Rule("F",  "Vulnerable to CCS injection",               _open_to("CCS injection")),
    Rule("F",  "Vulnerable to Ticketbleed",                 _open_to("Ticketbleed")),
    Rule("F",  "Vulnerable to ROBOT",                       _open_to("ROBOT")),
    Rule("F",  "Vulnerable to DROWN",                       _open_to("DROWN")),
    Rule("T",  "The certificate is not trusted",            _distrust),
    Rule("T",  "A certificate is signed with SHA-1",        _signed_with("sha1")),
    Rule("M",  "Name mismatch; the certificate is for",     _other_names),
    Rule("C",  "Neither TLS 1.2 nor 1.3 is offered",        _lacks("TLS 1.2", "TLS 1.3")),
    Rule("C",  "Vulnerable to CRIME",                       _open_to("CRIME")),
    Rule("C",  "Vulnerable to POODLE",                      _open_to("POODLE")),
    Rule("C",  "RC4 is offered with TLS 1.1 or later",      _modern_with("RC4")),
    Rule("C",  "64-bit blocks with TLS 1.1 or later",       _modern_with(*_SMALL_BLOCKS)),
    Rule("B",  "Old protocols are offered",                 _offers("SSL 3", "TLS 1.0", "TLS 1.1")),
    Rule("B",  "RC4 is offered",                            _suites(lambda s: s.cipher == "RC4")),
    Rule("B",  "A key or group is under 2048 RSA bits",     _keys_under(2048)),
    Rule("B",  "No suite has forward secrecy",              _no_suite(_has_forward_secrecy)),
    Rule("B",  "Reference browsers get no forward secrecy", _without_forward_secrecy),
    Rule("B",  "No AEAD suite is offered",                  _no_suite(lambda s: s.aead)),
    Rule("A-", "TLS 1.3 is not offered",                    _lacks("TLS 1.3")),
    Rule("A-", "Secure renegotiation is not supported",     _open_to("legacy renegotiation")),
    Rule("A-", "HSTS is disabled by max-age=0",             lambda f: f.hsts_status == "disabled"),
    Rule("A-", "The HSTS header is invalid",                _invalid_hsts),
    Rule("A",  "There is no HSTS of 180 days or more",      _short_hsts),
)
# fmt: on


def rate(facts: ServerFacts) -> Rating:
    scores = _scores(facts)
    reasons = [reason for rule in RULES if (reason := _apply(rule, facts))]
    letter = next(grade for least, grade in _LETTERS.items() if scores["overall"] >= least)
    if letter != "A+":
        reasons.append(Reason(limit=letter, text=f"The overall score is {scores['overall']}"))
    trust = [reason.limit for reason in reasons if reason.limit in ("T", "M")]
    trust_ignored = _worst(["A+", *(r.limit for r in reasons if r.limit not in trust)])
    return Rating(
        guide=GUIDE,
        grade="F" if trust_ignored == "F" else _worst([trust_ignored, *trust]),
        grade_trust_ignored=trust_ignored,
        scores={"certificate": 0 if trust or not facts.certificates else 100, **scores},
        reasons=reasons,
    )


def _apply(rule: Rule, facts: ServerFacts) -> Reason | None:
    evidence = rule.evidence(facts)
    if not evidence:
        return None
    if isinstance(evidence, bool):
        return Reason(limit=rule.limit, text=rule.text)
    items = list(dict.fromkeys(evidence))
    listed = ", ".join(items[:4]) + (f" and {len(items) - 4} more" if len(items) > 4 else "")
    return Reason(limit=rule.limit, text=f"{rule.text}: {listed}")


def _scores(facts: ServerFacts) -> dict[str, int]:
    protocols = [_PROTOCOL_SCORES[protocol] for protocol in facts.protocols]
    ciphers = [_step(_CIPHER_SCORES, suite.bits) for suite in facts.suites]
    exchanges = [_step(_KEY_SCORES, _rsa_bits(key)) for key in _keys(facts)]
    exchanges += [0 for suite in facts.suites if _is_anonymous(suite)]
    exchanges += [40 for suite in facts.suites if suite.export]
    parts = {
        "protocol": (max(protocols) + min(protocols)) // 2,
        "key_exchange": min(exchanges),
        "cipher": (max(ciphers) + min(ciphers)) // 2,
    }
    overall = sum(_WEIGHTS[name] * score for name, score in parts.items()) // 100
    return {**parts, "overall": overall if all(parts.values()) else 0}


def _keys(facts: ServerFacts) -> list[Key]:
    certified = (certificate.key for certificate in facts.certificates)
    return [*certified, *facts.negotiated_groups, *(facts.groups or ())]


def _rsa_bits(key: Key) -> int:
    return _step(_RSA_BITS_OF_CURVE, key.bits) if key.elliptic else key.bits


def _step(steps: Sequence[tuple[int, int]], amount: int) -> int:
    return next(value for least, value in steps if amount >= least)


def _worst(grades: Iterable[Grade]) -> Grade:
    return max(grades, key=BEST_FIRST.index)
