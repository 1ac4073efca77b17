"""Whatever goes wrong gives a cause, and never a grade."""

import json
import signal
import socket
import threading

import pytest

from smmlab.core.errors import UsageError
from smmlab.provision.deploy import routes
from smmlab.security.scan import testssl
from smmlab.security.scan.depths import CHECKS, Checks
from smmlab.security.scan.scanner import Scanner, Server
from smmlab.security.scan.target import ScanError, parse_target
from smmlab.security.scan.testssl_findings import Findings
from tests.labs import DrivenLab
from tests.security.scan.made_up import written
from tests.security.scan.servers import answering, free_port, nginx


def error_of(target):
    ((scan, _),) = Scanner("lab", "quick", []).scan([Server(target)])
    assert (scan.rating, scan.clients) == (None, [])
    return scan.error


def test_a_closed_port_through_the_command(empty_lab):
    address = f"127.0.0.1:{free_port()}"
    done = empty_lab.run("scan", "--target", address, "--json", status=1)
    (scan,) = json.loads(done.stdout)
    assert (scan["target"], scan["grade"], scan["grade_trust_ignored"]) == (address, None, None)
    assert "nothing listens" in scan["error"]
    assert "nothing listens" in done.stderr
    assert len(list(empty_lab.results.glob("*-scan/scans/*.json"))) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"HTTP/1.1 400 Bad Request\r\nServer: x", "not speak TLS: it answered 'HTTP/1.1 400 Bad"),
        (b"\x1b[2J\xff", r"it answered '\x1b[2J\xff'"),
        (b"", "closed with no answer"),
    ],
)
def test_a_server_that_is_not_tls(reply, cause):
    with answering(reply) as target:
        assert cause in error_of(target)


def test_a_stalled_server(monkeypatch):
    monkeypatch.setattr(routes, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        assert "stalled" in error_of(parse_target(f"127.0.0.1:{deaf.getsockname()[1]}", None))


@pytest.mark.parametrize(
    ("fate", "cause"), [(signal.SIGKILL, "refused"), (signal.SIGSTOP, "stall")]
)
def test_a_server_that_is_lost_during_the_scan(tmp_path, site, monkeypatch, fate, cause):
    monkeypatch.setattr(routes, "TIMEOUT_SECONDS", 2)
    monkeypatch.setattr(testssl, "_WATCH_SECONDS", 0.3)
    watch = testssl._watch
    with nginx(tmp_path, site) as (target, process):

        def watch_it_fail(*arguments):
            threading.Timer(0.1, process.send_signal, [fate]).start()
            watch(*arguments)

        monkeypatch.setattr(testssl, "_watch", watch_it_fail)
        error = error_of(target)
    assert "lost during the scan" in error
    assert cause in error


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        (Checks(("--nonesuch",), (), (), 900), "did not start"),
        (Checks((), (), (), 0), "did not finish"),
        pytest.param(Checks(("--headers",), (), (), 900), "no result for", marks=pytest.mark.slow),
    ],
)
def test_a_scanner_that_fails(tmp_path, site, monkeypatch, checks, cause):
    monkeypatch.setitem(CHECKS, "quick", checks)
    monkeypatch.setattr(testssl, "_WATCH_SECONDS", 1)
    with nginx(tmp_path, site) as (target, _):
        assert cause in error_of(target)


@pytest.mark.slow
def test_a_server_that_refuses_every_handshake():
    with answering(b"\x15\x03\x03\x00\x02\x02\x28") as target:
        assert "the scan is broken" in error_of(target)


@pytest.mark.parametrize(
    ("findings", "cause"),
    [
        ([("SSLv2", "OK", "not offered")], "before its end"),
        ([("scanTime", "WARN", "Scan interrupted")], "before its end"),
        ([("scanProblem", "FATAL", "no socket"), ("scanTime", "INFO", "3")], "no socket"),
        ([("SSLv2", "WARN", "socket problem"), ("scanTime", "INFO", "3")], "socket problem"),
        ([("SSLv2", "OK", "no"), ("SSLv2", "HIGH", "yes"), ("scanTime", "INFO", "3")], "disagree"),
    ],
)
def test_findings_that_cannot_be_relied_on(findings, cause):
    with pytest.raises(ScanError, match=cause):
        Findings(written(*findings)).require("SSLv2")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "127.0.0.1"], "ADDR:PORT"),
        (["--target", "127.0.0.1:1", "--name", "$(id)"], "nor a host name"),
        (["--target", "127.0.0.1:1", "--ca", __file__], "no certificate"),
        (["--name", "site"], "go with --target"),
        ([], "smmlab init"),
    ],
)
def test_bad_arguments(tmp_path, arguments, cause):
    assert cause in DrivenLab(tmp_path).run("scan", *arguments, status=2).stderr


@pytest.mark.parametrize(
    "text", ["", "::1:443", "a:0", "a:65536", "-a:1", "a b:1", "a/b:1", "a:1\n"]
)
def test_what_is_no_target(text):
    with pytest.raises(UsageError, match="--target"):
        parse_target(text, None)
