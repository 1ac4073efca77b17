"""The factors that h2load applies, against an nginx that allows them all and logs what it saw."""

from collections import Counter

import pytest

from smmlab.hosts.shell import Completed
from smmlab.measure.tools.h2load import instrument
from smmlab.measure.tools.h2load.command import H2loadRun
from smmlab.measure.tools.h2load.instrument import LOAD_BOUND, MIXED

SEEN = "$ssl_protocol $ssl_cipher $ssl_curve $server_protocol $ssl_session_reused $connection"


@pytest.fixture
def measured(rig):
    def measure(tickets="off", **factors):
        log = rig.folder / "seen.log"
        own = rig.runtime_dir("nginx") / "access.log"
        logs = f"access_log {own} smmlab buffer=256k; access_log {log} seen;"
        groups = "ssl_ecdh_curve X448:X25519:P-384:P-256;"  # whatever the system's default is
        rig.start_nginx(tickets, extra=logs + groups, formats=f"log_format seen '{SEEN}';")
        rig.start_run(**factors)
        assert rig.measure().problems == []
        (sample,) = rig.samples()
        lines = log.read_text().splitlines()[-sample.evidence["requests"] :]
        return sample, [line.split() for line in lines]

    return measure


@pytest.mark.parametrize(
    ("factors", "word"),
    [
        ({"tls": 1.2}, "TLSv1.2"),
        ({"tls": 1.3}, "TLSv1.3"),
        ({"cipher": "ECDHE-ECDSA-AES128-SHA"}, "ECDHE-ECDSA-AES128-SHA"),
        ({"tls": 1.3, "cipher": "TLS_CHACHA20_POLY1305_SHA256"}, "TLS_CHACHA20_POLY1305_SHA256"),
        ({"group": "X25519"}, "X25519"),
        ({"tls": 1.3, "group": "P-384"}, "secp384r1"),
        ({"tls": 1.3, "group": "X448"}, "X448"),
        ({"http": 1.1}, "HTTP/1.1"),
        ({"http": 2}, "HTTP/2.0"),
    ],
)
def test_the_server_sees_the_level_on_every_request(measured, factors, word):
    _, requests = measured(**factors)
    assert all(word in request for request in requests)


@pytest.mark.parametrize("tls", [1.2, 1.3])
def test_with_resumption_only_each_clients_first_handshake_is_full(measured, tls):
    _, requests = measured("on", tls=tls, resumption="on", concurrency=3)
    assert Counter(request[4] for request in requests) == {".": 3, "r": len(requests) - 3}


def test_kept_connections_are_as_many_as_the_concurrency_and_have_a_latency(measured):
    sample, requests = measured(connections="kept", concurrency=5)
    assert len({request[5] for request in requests}) == 5
    assert sample.metrics["latency_p50"] > 0
    assert "connections_per_second" not in sample.metrics


def test_new_connections_have_a_rate_and_no_latency(measured):
    sample, requests = measured()
    assert len({request[5] for request in requests}) == len(requests)
    assert sample.metrics["connections_per_second"] == sample.metrics["requests_per_second"]
    assert not [name for name in sample.metrics if name.startswith("latency")]


def test_a_level_that_the_server_does_not_honour_is_invalid(rig):
    rig.start_nginx()
    rig.start_run(resumption="on")
    assert "full handshakes, not 2" in rig.measure().problems[0]
    assert rig.controls.tunings[-1].resumption


@pytest.mark.parametrize(("rounds", "flagged"), [(9, True), (10, False)])
def test_a_short_sample_of_resumption_is_flagged(measured, monkeypatch, rounds, flagged):
    monkeypatch.setattr(instrument, "whole_rounds", lambda each, _: each.concurrency * rounds)
    sample, _ = measured("on", resumption="on")
    assert (MIXED in sample.flags) == flagged


@pytest.mark.parametrize("tls", [1.2, 1.3])
@pytest.mark.parametrize("tickets", ["on", "off"])
def test_clients_must_resume_with_the_proxy_too(rig, tls, tickets):
    rig.start_nginx("on")
    behind = rig.ports["nginx"]
    passing = f"proxy_pass https://127.0.0.1:{behind}/; proxy_ssl_protocols TLSv{tls};"
    rig.start_nginx(tickets, extra=f"location /nginx/ {{ {passing} }}", name="proxy")
    rig.controls.run_proxy = lambda _: False
    rig.start_run(tls=tls, topology="proxy", resumption="on")
    rig.measure()
    (sample,) = rig.samples()
    if tickets == "on":
        assert sample.reason is None
    else:
        assert "the proxy counted 0 resumed handshakes" in sample.reason


def burst(text):
    return H2loadRun(Completed((), 0, text.encode(), ""), [])


def test_a_percentile_needs_a_request_above_it():
    def percentiles(count):
        times = "\n".join(str(1000 * n) for n in range(count, 0, -1))
        return burst(f"microseconds for each request:\n{times}").percentiles()

    assert percentiles(100) == {50: 0.05, 95: 0.095, 99: 0.099}
    assert percentiles(19) == {50: 0.01}


def test_start_up_is_not_counted_as_load():
    # Of 3 s, 1 s was start-up and 2 s were timed, in which it waited for 1.5 s.
    text = "uptime: 10.00 13.00\n0m0.000000s 0m0.000000s\n0m1.250000s 0m0.250000s\n"
    assert burst(text).busy_share(2) == 0.25


@pytest.mark.parametrize(("busy", "flags"), [(0.89, []), (0.9, [LOAD_BOUND])])
def test_a_load_generator_that_never_waits_is_flagged(measured, monkeypatch, busy, flags):
    monkeypatch.setattr(H2loadRun, "busy_share", lambda *_: busy)
    sample, _ = measured()
    assert (sample.status, sample.flags) == ("valid", flags)
