"""The reference browsers' recorded hellos, against real nginx servers."""

import pytest

from smmlab.firmware.testssl import fetch_testssl
from smmlab.security.scan import testssl
from smmlab.security.scan.forward_secrecy import (
    REFERENCE_BROWSERS,
    negotiated_suite,
    without_forward_secrecy,
)
from smmlab.security.scan.target import parse_target
from tests.security.scan.made_up import suite
from tests.security.scan.servers import NAME, free_port, identity, nginx, unreliable

MIXED = [suite(), suite(key_exchange="RSA")]
RSA_FIRST = "AES128-GCM-SHA256:AES128-SHA:ECDHE+AES"
RSA_LAST = "ECDHE+AES:AES128-SHA"


@pytest.fixture(scope="module")
def tool():
    return testssl.Testssl(fetch_testssl().path)


@pytest.fixture(scope="module")
def rsa(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrecy") / "rsa"
    return identity(folder, NAME, names=f"DNS:{NAME}", key=["rsa:2048"])


def exposed(tool, target, offered=MIXED):
    mapping = (tool.data / "cipher-mapping.txt").read_text()
    return without_forward_secrecy(target, offered, tool.all_clients, mapping)


def ordered(ciphers, protocols="TLSv1.2 TLSv1.3", by_server="on"):
    return {
        "ssl_ciphers": ciphers,
        "ssl_protocols": protocols,
        "ssl_prefer_server_ciphers": by_server,
    }


@pytest.mark.parametrize("name", [NAME, None])
def test_every_reference_browser_is_recorded_and_can_connect(tmp_path, tool, rsa, name):
    clients = {client.id: client for client in tool.all_clients}
    with nginx(tmp_path, rsa, name=name, **ordered(RSA_LAST)) as (target, _):
        assert [id for id in REFERENCE_BROWSERS if not negotiated_suite(target, clients[id])] == []


@pytest.mark.parametrize(
    ("changes", "among", "spared"),
    [
        (ordered(RSA_FIRST, "TLSv1.2"), "Chromium 137 (Win 11)", "Apple ATS"),
        (ordered(RSA_FIRST), "IE 11 Win 7", "Chromium 137"),
        (ordered("ECDHE+AESGCM:AES128-SHA"), "IE 11 Win 7", "IE 11 Win 10"),
        (ordered(RSA_LAST, by_server="off"), "IE 11 Win Phone 8.1", "IE 11 Win 7"),
    ],
)
def test_the_suite_that_each_browser_gets_decides(tmp_path, tool, rsa, changes, among, spared):
    with nginx(tmp_path, rsa, **changes) as (target, _):
        names = exposed(tool, target)
    assert among in names
    assert not any(name.startswith(spared) for name in names)


@pytest.mark.parametrize("ciphers", [RSA_LAST, "ECDHE+CHACHA20:CAMELLIA128-SHA256"])
def test_a_suite_that_no_browser_gets_does_no_harm(tmp_path, tool, rsa, ciphers):
    with nginx(tmp_path, rsa, **ordered(ciphers)) as (target, _):
        assert exposed(tool, target) == []


def test_the_hellos_name_this_server_and_survive_a_reset(tmp_path, tool, rsa):
    seen = []

    def fate_of(hello):
        seen.append(hello)
        return "reset" if len(seen) == 1 else None

    with nginx(tmp_path, rsa, **ordered(RSA_FIRST)) as (server, _):
        with unreliable(server, fate_of) as target:
            assert exposed(tool, target) == exposed(tool, server)
        assert all(NAME.encode() in hello and b"ssllabs" not in hello for hello in seen)


def test_nothing_is_sent_if_every_suite_has_forward_secrecy(tool):
    assert exposed(tool, parse_target(f"127.0.0.1:{free_port()}", None), [suite()]) == []
