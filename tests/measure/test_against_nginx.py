"""The runner with real h2load and real nginx, and each way that such a sample can lie."""

import os
import signal
import socket

import pytest

from smmlab.core.errors import HostLostError, LabError
from smmlab.hosts.shell import Session
from smmlab.report.write_report import build_report


class Meddler:
    """A shell that lets a test alter each h2load command, or act just before it."""

    def __init__(self, shell, alter):
        self.shell = shell
        self.alter = alter

    def run(self, argv, **options):
        return self.shell.run(self.alter(argv) if "--h1" in argv else argv, **options)


def only_reason(rig, **changes):
    outcome = rig.measure(**changes)
    (sample,) = rig.samples()
    assert (outcome.valid, outcome.invalid, sample.status) == (0, 1, "invalid")
    assert sample.reason in outcome.problems[0]
    return sample.reason


def test_samples_are_valid_and_keep_their_evidence(rig):
    rig.start_nginx()
    rig.start_run(["nginx", "smm"], repetitions=2, size=["1KiB", "1MiB"], tls=[1.2, 1.3])
    outcome = rig.measure(unavailable={"smm": "stock firmware"})

    assert (outcome.valid, outcome.invalid, outcome.not_available) == (8, 0, 8)
    assert outcome.problems == []
    assert rig.progress[-1] == "8 of 8 samples done"
    sized = {}
    for sample in rig.samples():
        if sample.factors["mode"] == "smm":
            assert (sample.status, sample.reason) == ("unavailable", "stock firmware")
            continue
        requests = sample.evidence["requests"]
        assert sized.setdefault(str(sample.factors), requests) == requests
        assert sample.evidence["counted"]["handshakes_full"] == requests
        assert sample.metrics["requests_succeeded"] == requests
        raw = (rig.stored.path / sample.raw).read_text()
        assert f"TLS Protocol: TLSv{sample.factors['tls']}" in raw
        assert "prime256v1" in raw or "ECDH P-256" in raw
        assert f"{sample.metrics['requests_per_second']:.2f} req/s" in raw
    (setup,) = rig.stored.read_run().setups.values()
    assert setup.provenance["h2load"].startswith("h2load nghttp2/")
    assert setup.provenance["kernel"] == "this one"
    assert (rig.runtime_dir("nginx") / "access.log").stat().st_size == 0
    assert "stock firmware" in build_report(rig.lab).read_text()


def test_a_wrong_or_private_page_is_made_again(rig):
    rig.start_nginx()
    page = rig.web_root / "1024.bin"
    page.write_text("short")
    page.chmod(0o600)
    rig.start_run()
    assert rig.measure().valid == 1
    assert (page.stat().st_size, page.stat().st_mode & 0o777) == (1024, 0o644)


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ({"tickets": "on"}, "resumed handshakes, not 0"),
        ({"extra": "return 404;"}, "only 0 of 6 requests succeeded"),
        ({"extra": "return 302 /elsewhere;"}, "only 0 of"),
        ({"extra": "return 200 tiny;"}, "body bytes, not"),
        ({"protocols": "TLSv1.3"}, "could not complete a TLS 1.2 handshake"),
        ({"extra": "access_log off;"}, "counted 0 full handshakes"),
    ],
)
def test_a_misconfigured_server_gives_an_invalid_sample(rig, server, reason):
    rig.start_nginx(**server)
    rig.start_run()
    assert reason in only_reason(rig)


def test_keep_alive_gives_an_invalid_sample(rig):
    rig.start_nginx()
    rig.start_run()
    keeping = Meddler(rig.shell, lambda argv: [a.replace("close", "keep-alive") for a in argv])
    assert "counted 2 full handshakes" in only_reason(rig, load_shell=keeping)


def test_an_unpinned_tls_version_gives_an_invalid_sample(rig):
    rig.start_nginx()
    rig.start_run()
    unpinned = Meddler(rig.shell, lambda argv: [a for a in argv if "OPENSSL_CONF" not in a])
    assert "TLSv1.3 as the TLS version, not TLSv1.2" in only_reason(rig, load_shell=unpinned)


def test_a_closed_port_gives_an_invalid_sample(rig):
    rig.start_nginx()
    rig.start_run()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "could not complete" in only_reason(rig, ports={"nginx": closed.getsockname()[1]})


def test_a_stopped_nginx_gives_an_invalid_sample(rig):
    nginx = rig.start_nginx()
    os.kill(nginx.pid, signal.SIGTERM)
    nginx.wait()
    rig.start_run()
    assert "it is not running" in only_reason(rig)


def test_a_silent_server_is_given_up_on(rig):
    rig.start_nginx()
    rig.start_run(repetitions=3, settings={"grace_seconds": 0.1})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert rig.measure(ports={"nginx": silent.getsockname()[1]}).invalid == 3
    first, *rest = (sample.reason for sample in rig.samples())
    assert first.startswith("h2load timed out")
    assert rest == ["not tried, as h2load timed out 3 times in a row"] * 2


def test_a_mode_without_a_port_is_a_failure(rig):
    rig.start_run(["process"])
    assert "process is not deployed" in only_reason(rig)


def test_a_lost_host_keeps_what_was_measured_and_goes_on_alike(rig):
    rig.start_nginx()
    rig.start_run(repetitions=5)

    def vanish_after_two(argv):
        return Session("here", ["false"]).run(argv) if len(rig.samples()) == 2 else argv

    with pytest.raises(HostLostError):
        rig.measure(load_shell=Meddler(rig.shell, vanish_after_two))
    assert [sample.status for sample in rig.samples()] == ["valid", "valid"]
    assert "cannot reach here" in rig.stored.read_run().failures[0].reason
    assert rig.measure().valid == 5
    assert len({sample.evidence["requests"] for sample in rig.samples()}) == 1
    assert not rig.stored.read_run().failures


def test_a_missing_h2load_names_the_package(rig, tmp_path):
    rig.start_run()
    (tmp_path / "timeout").symlink_to("/usr/bin/timeout")
    bare = Session("here", ["env", f"PATH={tmp_path}", "/bin/sh"])
    with bare, pytest.raises(LabError, match="nghttp2-client"):
        rig.measure(load_shell=bare, ports={"nginx": 1})


def test_a_host_is_measured_once_in_a_run(rig):
    rig.start_nginx()
    rig.start_run()
    rig.measure()
    assert rig.measure().valid == 1
    assert len(rig.samples()) == 1
