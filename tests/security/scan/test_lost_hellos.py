"""A hello that gets neither an answer nor an alert is sent again."""

import socket
import time
from contextlib import contextmanager

import pytest

from smmlab.security.scan import client_hello, relay
from smmlab.security.scan.hsts import fetch_hsts
from smmlab.security.scan.reachability import check_reachable
from smmlab.security.scan.target import Target
from tests.security.scan.servers import answering, nginx, unreliable

HELLO = b"\x16\x03\x01\x00\x04\x01\n\x00\x00"
SSL2_HELLO = b"\x80\x03\x01\x00\x02"
ANSWER = b"\x16\x03\x03\x00\x01\x02"
ALERT = b"\x15\x03\x03\x00\x02\x02\x46"
FATES = ["reset", "close", "cut", "silence"]


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client_hello, "PAUSES_SECONDS", (0.001,) * 4)


@contextmanager
def client_of(target):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        relay.relaying({listener: target}) as failures,
        socket.create_connection(listener.getsockname(), 30) as client,
    ):
        yield client, failures


def exchange(fates, sent=HELLO, reply=ANSWER):
    """What a client behind the relay gets, and the hellos that reached the server."""
    seen = []

    def fate_of(received):
        seen.append(received)
        return fates[len(seen) - 1] if len(seen) <= len(fates) else None

    with (
        answering(reply) as server,
        unreliable(server, fate_of) as target,
        client_of(target) as (client, failures),
    ):
        client.sendall(sent[:3])
        time.sleep(0.01)
        client.sendall(sent[3:])
        answer = client.recv(100)
    assert failures == []
    return answer, seen


@pytest.mark.parametrize("sent", [HELLO, SSL2_HELLO])
@pytest.mark.parametrize("fate", FATES)
def test_the_client_gets_the_answer_to_a_later_try(monkeypatch, fate, sent):
    if fate == "silence":
        monkeypatch.setattr(client_hello, "SILENCE_SECONDS", 0.05)
    assert exchange([fate] * 4, sent) == (ANSWER, [sent] * 5)


@pytest.mark.parametrize("fate", FATES)
def test_a_hello_that_is_always_lost_is_given_up(monkeypatch, fate):
    if fate == "silence":
        monkeypatch.setattr(client_hello, "SILENCE_SECONDS", 0.01)
        monkeypatch.setattr(relay, "_ANSWER_SECONDS", 1.5)
    assert exchange([fate] * 99) == (b"", [HELLO] * 5)


@pytest.mark.parametrize("reply", [ANSWER, ALERT, b"HTTP/1.1 400 Bad Request"])
def test_a_hello_that_is_answered_is_sent_once(reply):
    assert exchange([], reply=reply) == (reply, [HELLO])


def test_our_own_hellos_are_sent_again(tmp_path, site):
    fates = iter(["reset", None, "reset", "close", "reset", None])
    with nginx(tmp_path, site) as (server, _), unreliable(server, lambda _: next(fates)) as target:
        assert check_reachable(target) == target
        assert fetch_hsts(target).status == "present"


@pytest.mark.parametrize(
    ("gives_up", "answer", "stalled"),
    [(True, ANSWER, True), (True, ALERT, False), (False, ANSWER, False)],
)
def test_an_answer_that_came_too_late_is_no_refusal(monkeypatch, gives_up, answer, stalled):
    monkeypatch.setattr(relay, "_LONG_WAIT_SECONDS", 0)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        client_of(Target("", "", 0, listener.getsockname())) as (client, failures),
    ):
        client.sendall(HELLO)
        if gives_up:
            client.shutdown(socket.SHUT_WR)
        with listener.accept()[0] as server:
            server.sendall(answer)
            assert client.recv(100) == answer
    assert ["stalled" in str(failure) for failure in failures] == ([True] if stalled else [])
