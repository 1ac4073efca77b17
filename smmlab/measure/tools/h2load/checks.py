"""What h2load, the server and the proxy must each have seen of a cell's requests."""

from collections.abc import Iterator

from smmlab.core.modes import all_modes
from smmlab.measure.server_counters import Counts
from smmlab.measure.tools.h2load.factors import GROUPS, Traffic
from smmlab.results.h2load_summary import Summary

_TCP_IP_HEADERS = 40
# A lost SYN is sent again after a second, give or take a tick of the kernel's timer.
_STALL_SECONDS = 0.95
STALLED = "a connection stalled for a second, as a full listen queue or the network lost its SYN"


def client_faults(summary: Summary, traffic: Traffic, requests: int) -> Iterator[str]:
    if summary.tls_version is None:
        yield f"h2load could not complete a TLS {traffic.tls} handshake with the server"
    elif (good := min(summary.succeeded, summary.responses_2xx)) != requests:
        yield f"only {good} of {requests} requests succeeded"
    else:
        words = (summary.key_exchange or "").split()
        group = next((name for name, other in GROUPS.items() if {name, other} & {*words}), None)
        yield from _mismatches(
            "h2load saw",
            ("body bytes", summary.body_bytes, requests * traffic.size),
            ("as the TLS version", summary.tls_version, f"TLSv{traffic.tls}"),
            ("as the cipher", summary.cipher, traffic.cipher),
            ("as the group", group or summary.key_exchange, traffic.group),
            ("as the protocol", summary.protocol, "h2" if traffic.http == "2" else "http/1.1"),
        )


def server_faults(counted: Counts, traffic: Traffic, requests: int) -> Iterator[str]:
    # The proxy makes a connection of its own for each request.
    connections = requests if traffic.reconnects or traffic.proxied else traffic.concurrency
    full = connections
    if traffic.resumption:
        # Each client begins with no session. The proxy's may have one from an earlier sample.
        full = traffic.concurrency
        full = min(full, counted.handshakes_full) if traffic.proxied else full
    signs = all_modes()[traffic.mode].program != "nginx"
    yield from _mismatches(
        "the server counted",
        ("full handshakes", counted.handshakes_full, full),
        ("resumed handshakes", counted.handshakes_resumed, connections - full),
        ("failed handshakes", counted.handshakes_failed, 0),
        ("signatures", counted.signatures, full if signs else 0),
    )
    yield from _answer_faults("the server", counted, traffic, requests)


def batch_faults(counted: Counts, limit: int | None, traffic: Traffic) -> Iterator[str]:
    """`limit` is the server's own account of it. nginx has none."""
    if traffic.batch and limit != traffic.batch:
        yield f"the server's limit on a batch is {limit}, not {traffic.batch}"
    if limit is None:
        return
    sizes = counted.batch_sizes
    yield from _mismatches(
        "the server counted",
        ("signatures in batches", sum(size * n for size, n in sizes.items()), counted.signatures),
        ("batches", sizes.total(), counted.signer_requests),
        ("timed calls", counted.call_microseconds.total(), counted.signer_requests),
    )
    if (largest := max(sizes, default=0)) > (most := min(limit, traffic.concurrency)):
        yield f"the server counted a batch of {largest}, where {most} is the most"


def proxy_faults(counted: Counts, traffic: Traffic, requests: int) -> Iterator[str]:
    """Only the proxy sees whether the clients reconnected and resumed."""
    connections = requests if traffic.reconnects else traffic.concurrency
    full = traffic.concurrency if traffic.resumption else connections
    yield from _mismatches(
        "the proxy counted",
        ("full handshakes", counted.handshakes_full, full),
        ("resumed handshakes", counted.handshakes_resumed, connections - full),
    )
    yield from _answer_faults("the proxy", counted, traffic, requests)


def _answer_faults(who: str, counted: Counts, traffic: Traffic, requests: int) -> Iterator[str]:
    return _mismatches(
        f"{who} counted",
        ("requests", counted.requests, requests),
        ("successful responses", counted.responses_2xx, requests),
        ("body bytes", counted.body_bytes, requests * traffic.size),
    )


def segment_faults(segments: int, traffic: Traffic, requests: int) -> Iterator[str]:
    if traffic.mtu and segments * (traffic.mtu - _TCP_IP_HEADERS) < requests * traffic.size:
        yield f"the host sent only {segments} TCP segments, too few for an MTU of {traffic.mtu}"


def stall_faults(lost_syns: int, summary: Summary, requests: int) -> Iterator[str]:
    """A sample that was too short to hold a stall did not wait for those SYNs."""
    if lost_syns > 0 and requests >= summary.requests_per_second * _STALL_SECONDS:
        yield STALLED


def _mismatches(who: str, *checks: tuple[str, object, object]) -> Iterator[str]:
    for what, found, wanted in checks:
        if found != wanted:
            yield f"{who} {found} {what}, not {wanted}"
