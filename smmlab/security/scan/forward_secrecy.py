"""Which of SSL Labs' reference browsers a server gives a suite without forward secrecy.

Their recorded hellos are sent from here, as testssl.sh takes about a second for each.
"""

import io
from collections.abc import Iterable, Sequence

from smmlab.provision.deploy.routes import TIMEOUT_SECONDS
from smmlab.results.scans import EPHEMERAL_EXCHANGES, Suite
from smmlab.security.scan.client_hello import HANDSHAKE, RECORD_HEADER_BYTES, send_hello
from smmlab.security.scan.facts import suites_by_code
from smmlab.security.scan.simulated_clients import SimulatedClient
from smmlab.security.scan.target import ScanError, Target, as_ip

# Those marked R in SSL Labs' reports of version 2.4.3, or the nearest that testssl.sh has.
REFERENCE_BROWSERS = (
    *("chrome_65_win7", "chrome_79_win10", "chromium_137_win11", "opera_66_win10"),
    *("firefox_47_win7", "firefox_62_win7", "firefox_71_win10", "firefox_137_win11"),
    *("ie_11_win7", "ie_11_win81", "ie_11_winphone81", "ie_11_winphone81update", "ie_11_win10"),
    *("edge_13_winphone10", "edge_15_win10", "edge_17_win10", "edge_133_win11_23h2"),
    *("safari_7_ios71", "safari_7_osx109", "safari_8_ios84", "safari_8_osx1010"),
    *("safari_9_ios9", "safari_9_osx1011", "safari_10_ios10", "safari_10_osx1012"),
    *("safari_121_ios_122", "safari_130_osx_10146", "apple_ats_9_ios9"),
    *("openssl_101l", "openssl_102e", "openssl_110l", "openssl_111d"),
)
_MESSAGE_HEADER_BYTES = 4
_VERSION_AND_RANDOM_BYTES = 34
_CLIENT_HELLO, _SERVER_HELLO = b"\x01", b"\x02"
_SERVER_NAME, _PRE_SHARED_KEY = b"\x00\x00", b"\x00\x29"


def without_forward_secrecy(
    target: Target, offered: Sequence[Suite], clients: Iterable[SimulatedClient], mapping: str
) -> list[str]:
    """Returns the browsers' names. One that cannot connect does not count against the server."""
    if all(suite.has_forward_secrecy for suite in offered):
        return []
    rows = suites_by_code(mapping)
    exposed = []
    for client in clients:
        if client.id in REFERENCE_BROWSERS:
            row = rows.get(negotiated_suite(target, client))
            if row and row["exchange"] not in EPHEMERAL_EXCHANGES:
                exposed.append(client.name)
    return exposed


def negotiated_suite(target: Target, client: SimulatedClient) -> str:
    """Returns the suite's code in hexadecimal, or "" if the server refuses this client."""
    hello = _addressed_to(target.name, bytes.fromhex(client.hello))
    try:
        answer = send_hello(target, hello, TIMEOUT_SECONDS)
    except OSError as error:
        raise ScanError(f"the server was lost during the scan: {error}") from None
    if answer is None:
        return ""
    answer.connection.close()
    message = io.BytesIO(answer.data[RECORD_HEADER_BYTES:])
    kind = message.read(_MESSAGE_HEADER_BYTES)[:1]
    if not answer.data.startswith(HANDSHAKE) or kind != _SERVER_HELLO:
        return ""
    message.read(_VERSION_AND_RANDOM_BYTES)
    _read_vector(message, 1)  # the session
    return message.read(2).hex()


def _addressed_to(name: str, recorded: bytes) -> bytes:
    """Puts this server's name in a recorded hello, and removes the recorded server's ticket."""
    hello = io.BytesIO(recorded[RECORD_HEADER_BYTES + _MESSAGE_HEADER_BYTES :])
    body = hello.read(_VERSION_AND_RANDOM_BYTES)
    for size in (1, 2, 1):  # the session, the suites and the compression methods
        body += _vector(_read_vector(hello, size), size)
    extensions = b""
    if not as_ip(name):
        names = _vector(b"\x00" + _vector(name.encode(), 2), 2)
        extensions = _SERVER_NAME + _vector(names, 2)
    listed = io.BytesIO(_read_vector(hello, 2))
    while kind := listed.read(2):
        content = _read_vector(listed, 2)
        if kind not in (_SERVER_NAME, _PRE_SHARED_KEY):
            extensions += kind + _vector(content, 2)
    message = _CLIENT_HELLO + _vector(body + _vector(extensions, 2), 3)
    return recorded[:3] + _vector(message, 2)


def _read_vector(stream: io.BytesIO, length_bytes: int) -> bytes:
    return stream.read(int.from_bytes(stream.read(length_bytes)))


def _vector(content: bytes, length_bytes: int) -> bytes:
    return len(content).to_bytes(length_bytes) + content
