"""Relaying each connection from a sandbox's listening socket to its target."""

import select
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from smmlab.provision.deploy.routes import TIMEOUT_SECONDS
from smmlab.security.scan.client_hello import (
    HANDSHAKE,
    SSL2,
    Answer,
    SilenceError,
    connect_and_send,
    is_incomplete,
    readable,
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
    with closing(_Relay()) as relay:
        for listener, target in listeners.items():
            relay.start(relay.accept_all, listener, target)
        yield relay.failures


@contextmanager
def relayed(target: Target, seconds: float) -> Iterator[socket.socket]:
    """A connection for a client in this process, whose hello is then repeated like any other.

    It is cut after `seconds`, since a socket's own timeout starts again with each byte.
    """
    ours, theirs = socket.socketpair()
    ours.settimeout(TIMEOUT_SECONDS)
    relay = _Relay()
    relay.start(relay.forward, theirs, target)
    relay.start(relay.stop_after, seconds)
    try:
        with closing(relay), ours:
            yield ours
    finally:
        if relay.failures:
            raise relay.failures[0]


class _Relay:
    """Threads that forward connections. They all end when `_stopped` becomes readable."""

    def __init__(self) -> None:
        self.failures: list[OSError] = []
        self._stop, self._stopped = socket.socketpair()
        self._threads: list[threading.Thread] = []

    def start(self, function: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(target=function, args=arguments, daemon=True)
        thread.start()
        self._threads.append(thread)

    def close(self) -> None:
        self._stop.shutdown(socket.SHUT_WR)
        for thread in self._threads:
            thread.join()
        self._stop.close()
        self._stopped.close()

    def stop_after(self, seconds: float) -> None:
        if not readable([self._stopped], seconds):
            self.failures.append(TimeoutError(f"the page did not end within {seconds} s"))
            self._stop.shutdown(socket.SHUT_WR)

    def accept_all(self, listener: socket.socket, target: Target) -> None:
        while self._wait_for(listener):
            client = listener.accept()[0]
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.start(self.forward, client, target)

    def forward(self, client: socket.socket, target: Target) -> None:
        with client, suppress(OSError):
            client.settimeout(TIMEOUT_SECONDS)
            # A shell writes its hello in pieces, and only a whole one can be repeated.
            opening = b""
            while is_incomplete(opening):
                if not (self._wait_for(client) and (chunk := receive(client))):
                    return
                opening += chunk
            began = time.monotonic()
            answer = self._open(target, opening)
            if answer is None:
                return
            with answer.connection as server:
                waited = time.monotonic() - began
                is_late = waited > _LONG_WAIT_SECONDS and answer.data.startswith(HANDSHAKE)
                if is_late and _has_hung_up(client):
                    self.failures.append(TimeoutError(f"the server stalled for {waited:.0f} s"))
                client.sendall(answer.data)
                self._copy_both_ways(client, server)

    def _open(self, target: Target, opening: bytes) -> Answer | None:
        try:
            if opening.startswith((HANDSHAKE, SSL2)):
                return send_hello(target, opening, _ANSWER_SECONDS, self._stopped)
            server, _ = connect_and_send(target, opening)
            return Answer(server, b"", target)
        except SilenceError:
            return None
        except OSError as error:
            self.failures.append(error)
            return None

    def _copy_both_ways(self, client: socket.socket, server: socket.socket) -> None:
        peers = {client: server, server: client}
        while peers and (ready := self._wait_for(*peers)):
            for source in ready:
                data = receive(source)
                # A side that has stopped reading may still have an alert waiting to be read.
                with suppress(BrokenPipeError, ConnectionResetError):
                    peers[source].sendall(data)
                if not data:
                    with suppress(OSError):
                        peers.pop(source).shutdown(socket.SHUT_WR)

    def _wait_for(self, *sockets: socket.socket) -> list[socket.socket]:
        """Returns those that are readable, or none once the relay has stopped."""
        ready = readable([self._stopped, *sockets])
        return [] if self._stopped in ready else ready


def _has_hung_up(client: socket.socket) -> bool:
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))
