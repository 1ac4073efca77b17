"""From testssl.sh's findings to the facts that the rating reads."""

import re
from collections.abc import Iterator, Sequence

from cryptography import x509

from smmlab.results.scans import OLDEST_FIRST, Key, Protocol, ServerFacts, Suite
from smmlab.security.scan.certificates import read_certificates
from smmlab.security.scan.testssl_findings import Findings, broken_scan

_PROTOCOL_IDS = dict(
    zip(OLDEST_FIRST, ("SSLv2", "SSLv3", "TLS1", "TLS1_1", "TLS1_2", "TLS1_3"), strict=True)
)
_VULNERABILITY_IDS = {
    "Heartbleed": "heartbleed",
    "CCS injection": "CCS",
    "Ticketbleed": "ticketbleed",
    "ROBOT": "ROBOT",
    "DROWN": "DROWN",
    "CRIME": "CRIME_TLS",
    "POODLE": "POODLE_SSL",
    "legacy renegotiation": "secure_renego",
    "client renegotiation": "secure_client_renego",
}
_MAPPING_ROW = re.compile(
    r"(?m)^ *(?P<code>\S+) - \S+ +(?P<standard_name>\S+) +\S+ +Kx=(?P<exchange>[^\s(]+)\S* +"
    r"Au=(?P<authentication>\S+) +Enc=(?P<cipher>\w+)(\((?P<bits>\d+)\))? +Mac=(?P<mac>\S+)"
    r" *(?P<export>export)?"
)


def read_facts(
    findings: Findings, name: str, cipher_mapping: str, trusted: Sequence[x509.Certificate]
) -> ServerFacts:
    protocols = [protocol for protocol in OLDEST_FIRST if _is_offered(findings, protocol)]
    suites = list(_suites(findings, cipher_mapping))
    # A server can answer SSL 2 with an empty list.
    bare = set(protocols) - {suite.protocol for suite in suites} - {"SSL 2"}
    if bare or not suites:
        raise broken_scan(f"it found no suite for {', '.join(sorted(bare)) or 'any protocol'}")
    certificates = read_certificates(findings, name, trusted)
    if not certificates and any(suite.authentication != "None" for suite in suites):
        raise broken_scan("it found no certificate")
    order = findings.text("cipher_order")
    return ServerFacts(
        protocols=[p for p in OLDEST_FIRST if p in {*protocols, *(s.protocol for s in suites)}],
        suites=suites,
        server_orders_suites=None if order is None else order.startswith("server"),
        negotiated_groups=_negotiated_groups(findings),
        groups=list(_groups(findings)) if findings.get("FS") else None,
        certificates=certificates,
        vulnerable={
            title: _is_vulnerable(findings, id) for title, id in _VULNERABILITY_IDS.items()
        },
        application_protocols=_application_protocols(findings),
        extensions=re.findall(r"'(.+?)/#\d+'", findings.text("TLS_extensions") or ""),
        server_header=_server_header(findings),
    )


def _is_offered(findings: Findings, protocol: Protocol) -> bool:
    verdict = findings.require(_PROTOCOL_IDS[protocol]).text
    return verdict.startswith(("offered", "vulnerable"))


def suites_by_code(cipher_mapping: str) -> dict[str, re.Match[str]]:
    """The rows of testssl.sh's table of suites, by their codes in hexadecimal."""
    rows = _MAPPING_ROW.finditer(cipher_mapping)
    return {re.sub("0x|,", "", row["code"]).lower(): row for row in rows}


def _suites(findings: Findings, cipher_mapping: str) -> Iterator[Suite]:
    rows = suites_by_code(cipher_mapping)
    protocols = {id.lower().replace("v", ""): protocol for protocol, id in _PROTOCOL_IDS.items()}
    for match, finding in findings.matching(r"cipher-(\w+)_x([0-9a-f]+)"):
        row = rows.get(match[2].zfill(4)) or rows.get(match[2].zfill(6))
        name = re.search(rf" x{match[2]} +(\S+)", finding.text)
        if not row or not name or match[1] not in protocols:
            raise broken_scan(f"it names an unknown suite: {finding.text}")
        yield Suite(
            protocol=protocols[match[1]],
            name=row["standard_name"] if name[1] == "-" else name[1],
            key_exchange=row["exchange"],
            authentication=row["authentication"],
            cipher=row["cipher"],
            bits=int(row["bits"] or 0),
            aead=row["mac"] == "AEAD",
            export=bool(row["export"]),
        )


def _negotiated_groups(findings: Findings) -> list[Key]:
    seen = (re.search(r" (ECDH|DH) (\d+) ", f.text) for _, f in findings.matching(r"cipher-\w+"))
    kinds = sorted({(match[1], int(match[2])) for match in seen if match})
    return [Key(name=f"{kind} {bits}", bits=bits, elliptic=kind == "ECDH") for kind, bits in kinds]


def _groups(findings: Findings) -> Iterator[Key]:
    for curve in (findings.text("FS_ECDHE_curves") or "").split():
        if size := re.search(r"\d{3}", curve):  # X25519 is one of 255 bits
            yield Key(name=curve, bits=int(size[0]), elliptic=True)
    # ML-KEM's three sizes are meant to be as strong as curves of half as many bits.
    for group in re.finditer(r"\w*MLKEM(\d+)", findings.text("FS_KEMs") or ""):
        yield Key(name=group[0], bits=int(group[1]) // 2, elliptic=True)
    # A group of the server's own is not named here, but each DHE suite has negotiated it.
    for group in re.finditer(r"ffdhe(\d+)", findings.text("DH_groups") or ""):
        yield Key(name=group[0], bits=int(group[1]), elliptic=False)


def _is_vulnerable(findings: Findings, id: str) -> bool | None:
    verdicts = [finding for _, finding in findings.matching(id)]
    if not verdicts:
        raise broken_scan(f"it has no result for {id}")
    if any(each.severity in ("LOW", "MEDIUM", "HIGH", "CRITICAL") for each in verdicts):
        return True
    return None if any(each.is_inconclusive for each in verdicts) else False


def _application_protocols(findings: Findings) -> list[str]:
    texts = (finding.text for _, finding in findings.matching("ALPN(_HTTP2)?"))
    offered = " ".join(text for text in texts if not text.startswith("not "))
    return sorted(set(offered.replace(",", " ").split()))


def _server_header(findings: Findings) -> str | None:
    banner = findings.text("banner_server")
    return "" if banner and banner.startswith("No Server banner") else banner
