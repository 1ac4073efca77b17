"""Carrying each connection from a sandbox's listening socket to its target."""

import select
import selectors
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from smmlab.provision.deploy.routes import TIMEOUT_SECONDS
from smmlab.security.scan.client_hello import (
    HANDSHAKE,
    SSL2,
    SilenceError,
    is_incomplete,
    receive,
    send_hello,
)
from smmlab.security.scan.target import Target

_LONG_WAIT_SECONDS = 4  # testssl.sh waits for at least 5
# Longer than testssl.sh waits, so that an answer that came too late for it is seen.
_ANSWER_SECONDS = 2 * TIMEOUT_SECONDS


@contextmanager
def relaying(listeners: Mapping[socket.socket, Target]) -> Iterator[list[OSError]]:
    """Yields a list that gathers the failures that a client would take for a refusal."""
    failures: list[OSError] = []
    stop, stopped = socket.socketpair()
    porter = threading.Thread(target=_admit, args=(listeners, stopped, failures), daemon=True)
    with stopped, stop:
        porter.start()
        try:
            yield failures
        finally:
            stop.shutdown(socket.SHUT_WR)
            porter.join()


@contextmanager
def relayed(target: Target) -> Iterator[socket.socket]:
    """A connection for a client in this process, whose hello is then repeated like any other."""
    failures: list[OSError] = []
    stop, stopped = socket.socketpair()
    ours, theirs = socket.socketpair()
    carrier = threading.Thread(target=_carry, args=(theirs, target, stopped, failures), daemon=True)
    with stopped, stop:
        carrier.start()
        try:
            with ours:
                ours.settimeout(TIMEOUT_SECONDS)
                yield ours
        finally:
            stop.shutdown(socket.SHUT_WR)
            carrier.join()
            if failures:
                raise failures[0]


def _admit(
    listeners: Mapping[socket.socket, Target], stopped: socket.socket, failures: list[OSError]
) -> None:
    carriers = []
    with selectors.PollSelector() as selector:
        for each in (stopped, *listeners):
            selector.register(each, selectors.EVENT_READ, each)
        while stopped not in (ready := [key.data for key, _ in selector.select()]):
            for listener in ready:
                client = listener.accept()[0]
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                arguments = (client, listeners[listener], stopped, failures)
                carriers.append(threading.Thread(target=_carry, args=arguments, daemon=True))
                carriers[-1].start()
    for carrier in carriers:
        carrier.join()


def _carry(
    client: socket.socket, target: Target, stopped: socket.socket, failures: list[OSError]
) -> None:
    with client, suppress(OSError):
        client.settimeout(TIMEOUT_SECONDS)
        opening = _first_record(client, stopped)
        if is_incomplete(opening):
            return
        began = time.monotonic()
        try:
            server, answer = _open(target, opening, stopped)
        except SilenceError:
            return
        except OSError as error:
            failures.append(error)
            return
        if server is None:
            return
        with server:
            waited = time.monotonic() - began
            if waited > _LONG_WAIT_SECONDS and answer.startswith(HANDSHAKE) and _has_left(client):
                failures.append(TimeoutError(f"the server stalled for {waited:.0f} s"))
            client.sendall(answer)
            _exchange(client, server, stopped)


def _first_record(client: socket.socket, stopped: socket.socket) -> bytes:
    """A shell writes its hello in pieces, and only a whole one can be repeated."""
    data = b""
    with selectors.PollSelector() as selector:
        for each in (stopped, client):
            selector.register(each, selectors.EVENT_READ, each)
        while is_incomplete(data) and stopped not in [key.data for key, _ in selector.select()]:
            if not (chunk := receive(client)):
                break
            data += chunk
    return data


def _open(
    target: Target, opening: bytes, stopped: socket.socket
) -> tuple[socket.socket | None, bytes]:
    """The connection to the server, and what it has said so far."""
    if opening.startswith((HANDSHAKE, SSL2)):
        answer = send_hello(target, opening, _ANSWER_SECONDS, stopped)
        return (answer.connection, answer.data) if answer else (None, b"")
    server = target.connect()
    with suppress(OSError):
        server.sendall(opening)
    return server, b""


def _has_left(client: socket.socket) -> bool:
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


def _exchange(client: socket.socket, server: socket.socket, stopped: socket.socket) -> None:
    peers = {client: server, server: client}
    with selectors.PollSelector() as selector:
        for each in (stopped, *peers):
            selector.register(each, selectors.EVENT_READ, each)
        while peers and stopped not in (ready := [key.data for key, _ in selector.select()]):
            for source in ready:
                data = receive(source)
                # A side that has stopped reading may still have an alert waiting to be read.
                with suppress(BrokenPipeError, ConnectionResetError):
                    peers[source].sendall(data)
                if not data:
                    selector.unregister(source)
                    with suppress(OSError):
                        peers.pop(source).shutdown(socket.SHUT_WR)
