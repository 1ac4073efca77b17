"""The factors of a web experiment, and what one cell of them asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from smmlab.core.modes import all_modes
from smmlab.measure.controls import ProxyTls, Tuning
from smmlab.measure.levels import MODE, SIZE, on_or_off, one_of, whole_number
from smmlab.results.records import Cell, Level

# The first of each is the default. The lab's keys are ECDSA.
SUITES = {
    "1.2": [
        f"ECDHE-ECDSA-{name}"
        for name in (
            *("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305"),
            *("AES128-SHA", "AES256-SHA", "AES128-SHA256", "AES256-SHA384"),
        )
    ],
    "1.3": ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"],
}
# Each with its other name, by which h2load may print it.
GROUPS = {
    "P-256": "prime256v1",
    "P-384": "secp384r1",
    "P-521": "secp521r1",
    "X25519": "X25519",
    "X448": "X448",
}
_CERTIFICATE_CURVE = "P-256"
_MAILSLOT_DIGESTS = 32

FACTORS = {
    "mode": MODE,
    "size": SIZE,
    "tls": one_of(
        "TLS version",
        "the TLS version",
        SUITES,
        {f"{prefix}{version}": version for prefix in ("tls", "tlsv") for version in SUITES},
    ),
    "cipher": one_of("cipher suite", "by OpenSSL's name", [*SUITES["1.2"], *SUITES["1.3"]]),
    "group": one_of(
        "group",
        "the key exchange",
        GROUPS,
        {other: name for name, other in GROUPS.items()} | {"secp256r1": "P-256"},
    ),
    "http": one_of(
        "HTTP version",
        "the HTTP version",
        ["1.1", "2"],
        {"http/1.1": "1.1", "h1": "1.1", "http/2": "2", "h2": "2", "2.0": "2"},
    ),
    "connections": one_of("choice", "a new one for each request, or kept open", ["new", "kept"]),
    "resumption": on_or_off("whether a client resumes its TLS session when it reconnects"),
    "concurrency": whole_number("connections open at once", 1, 1000),
    "cores": whole_number("the server's workers, and the cores that they may use", 1, 64),
    "batch": whole_number("the most digests in one request to the enclave", 1, _MAILSLOT_DIGESTS),
    "mtu": whole_number("of the host's interface that carries the load", 1280, 65536),
    "load": one_of("place", "where h2load runs", ["inside", "outside"], {"host": "inside"}),
    "topology": one_of("topology", "with nginx as a reverse proxy or not", ["direct", "proxy"]),
}


def defaults(stated: Mapping[str, Sequence[Level]]) -> Cell:
    """Those that follow from another factor, the inventory or the server, are left open."""
    return {
        "size": 1024,
        **({} if "cipher" in stated else {"tls": "1.3"}),
        "group": _CERTIFICATE_CURVE,
        "http": "1.1",
        "connections": "kept" if "2" in stated.get("http", ()) else "new",
        "resumption": "off",
        "concurrency": 4,
        "topology": "direct",
    }


@dataclass(frozen=True)
class Traffic:
    mode: str
    size: int
    tls: str
    cipher: str
    group: str
    http: str
    reconnects: bool
    resumption: bool
    concurrency: int
    cores: int | None
    batch: int | None
    mtu: int | None
    load: str | None
    proxied: bool

    @classmethod
    def of(cls, cell: Cell) -> Self:
        tls = str(cell.get("tls") or _version_of(str(cell["cipher"])))
        # A baseline runs as it is at every level, so that each has its ratio.
        batches = "batch" in cell and all_modes()[str(cell["mode"])].uses_enclave
        return cls(
            mode=str(cell["mode"]),
            size=int(cell["size"]),
            tls=tls,
            cipher=str(cell.get("cipher", SUITES[tls][0])),
            group=str(cell["group"]),
            http=str(cell["http"]),
            reconnects=cell["connections"] == "new",
            resumption=cell["resumption"] == "on",
            concurrency=int(cell["concurrency"]),
            cores=int(cell["cores"]) if "cores" in cell else None,
            batch=int(cell["batch"]) if batches else None,
            mtu=int(cell["mtu"]) if "mtu" in cell else None,
            load=str(cell["load"]) if "load" in cell else None,
            proxied=cell["topology"] == "proxy",
        )

    @property
    def contradiction(self) -> str | None:
        if _version_of(self.cipher) != self.tls:
            return f"{self.cipher} is no suite of TLS {self.tls}"
        if self.http == "2" and self.reconnects:
            return "h2load never reconnects over HTTP/2, so that needs `connections: kept`"
        if self.resumption and not self.reconnects:
            return "a connection that is kept has no session to resume"
        return None

    def needs_for(self, metric: str) -> str | None:
        if metric.startswith("latency_") and self.reconnects:
            return "`connections: kept`"
        if metric == "connections_per_second" and not self.reconnects:
            return "`connections: new`"
        if metric == "smi_time_longest" and not self.raises_smis:
            return "`mode: smm`"
        return None

    @property
    def raises_smis(self) -> bool:
        return all_modes()[self.mode].key_holder == "firmware"

    @property
    def groups(self) -> tuple[str, ...]:
        """TLS 1.2 needs the certificate's curve too, and then the server's order decides."""
        needed = [self.group, _CERTIFICATE_CURVE] if self.tls == "1.2" else [self.group]
        return tuple(dict.fromkeys(needed))

    @property
    def tuning(self) -> Tuning:
        """As deployed, where that will do."""
        special = self.cipher if self.cipher != SUITES[self.tls][0] else None
        return Tuning(
            tls12_cipher=special if self.tls == "1.2" else None,
            tls13_cipher=special if self.tls == "1.3" else None,
            groups=() if self._is_deployed_group else self.groups,
            resumption=self.resumption,
            cores=self.cores,
            batch=self.batch,
        )

    @property
    def _is_deployed_group(self) -> bool:
        """In TLS 1.3 the client offers only this one, so the server's order does not matter."""
        return self.group == _CERTIFICATE_CURVE or (self.tls, self.group) == ("1.3", "X25519")

    @property
    def route(self) -> tuple[object, ...]:
        """Cells that share it hang together: an MTU that a switch drops harms no other."""
        return self.mode, self.mtu, self.load, self.proxied

    @property
    def proxy_tls(self) -> ProxyTls:
        return ProxyTls(self.tls, self.cipher, self.groups, self.resumption)


def _version_of(cipher: str) -> str:
    return next(version for version, suites in SUITES.items() if cipher in suites)
