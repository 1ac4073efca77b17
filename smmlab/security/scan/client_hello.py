"""Sending a ClientHello until it gets an answer.

A hello that was reset or lost looks like a refusal, and would hide a weak protocol or suite.
"""

import socket
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import wait

from smmlab.security.scan.target import Target

ALERT, HANDSHAKE, SSL2 = b"\x15", b"\x16", b"\x80"
RECORD_HEADER_BYTES = 5
# Before each repeat. Together they are well within the 5 s that testssl.sh waits at least.
PAUSES_SECONDS = (0.05, 0.2, 0.5, 1.0)
SILENCE_SECONDS = 3.0


class SilenceError(TimeoutError):
    """The server took the connection, and neither answered nor hung up."""


@dataclass(frozen=True)
class Answer:
    connection: socket.socket  # the caller closes it
    data: bytes
    target: Target  # with the address that answered


def is_incomplete(data: bytes) -> bool:
    """Whether more must come to end the first record. What is not TLS has no record to end."""
    if data.startswith(SSL2):
        return len(data) < 2 + int.from_bytes(data[1:2])
    if data.startswith((ALERT, HANDSHAKE)):
        return len(data) < RECORD_HEADER_BYTES + int.from_bytes(data[3:5])
    return not data


def readable(sockets: list[socket.socket], seconds: float | None = None) -> list[socket.socket]:
    """Unlike select(), this works with descriptors of any number."""
    ready = wait(sockets, seconds)
    return [each for each in sockets if each in ready]


def receive(connection: socket.socket) -> bytes:
    try:
        return connection.recv(1 << 16)
    except ConnectionResetError:
        return b""


def send_hello(
    target: Target, hello: bytes, seconds: float, stopped: socket.socket | None = None
) -> Answer | None:
    """Returns None if the server hung up on every try, or `stopped` became readable.

    Silence for `seconds` is a SilenceError. A silent try stays open beside the next, since the
    server may only be slow.
    """
    pauses = list(PAUSES_SECONDS)
    tries_left = 1 + len(pauses)
    next_try = time.monotonic()
    deadline = next_try + seconds
    received: dict[socket.socket, bytes] = {}
    stoppers = [stopped] if stopped else []
    try:
        while tries_left or received:
            if tries_left and time.monotonic() >= next_try:
                tries_left -= 1
                next_try = time.monotonic() + max(PAUSES_SECONDS)
                with suppress(ConnectionResetError):
                    connection, target = connect_and_send(target, hello)
                    received[connection] = b""
                    next_try = time.monotonic() + SILENCE_SECONDS
                continue
            wake = min(next_try, deadline) if tries_left else deadline
            for connection in readable([*stoppers, *received], wake - time.monotonic()):
                if connection is stopped:
                    return None
                chunk = receive(connection)
                received[connection] += chunk
                if not is_incomplete(received[connection]):
                    return Answer(connection, received.pop(connection), target)
                if not chunk:
                    del received[connection]
                    connection.close()
                    next_try = time.monotonic() + (pauses.pop(0) if pauses else 0)
            if time.monotonic() >= deadline:
                raise SilenceError(f"it took the connection, but said nothing for {seconds} s")
    finally:
        for connection in received:
            connection.close()
    return None


def connect_and_send(target: Target, data: bytes) -> tuple[socket.socket, Target]:
    connection = target.connect()
    # If the server has hung up already, the next read says so.
    with suppress(OSError):
        if connection.family != socket.AF_UNIX:
            target = replace(target, route=connection.getpeername()[:2])
        connection.sendall(data)
    return connection, target
