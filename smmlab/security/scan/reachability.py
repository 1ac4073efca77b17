"""Checking that a server answers a ClientHello, and saying why if it does not."""

import ssl
from contextlib import suppress

from smmlab.provision.deploy import routes
from smmlab.security.scan.client_hello import ALERT, HANDSHAKE, SSL2, SilenceError, send_hello
from smmlab.security.scan.target import ScanError, Target

_LEGACY_SERVER_CONNECT = 0x4  # ssl names it from Python 3.12


def lenient_context() -> ssl.SSLContext:
    """Talks to whatever it can, and so proves nothing about a server."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.options |= _LEGACY_SERVER_CONNECT
    context.set_ciphers("ALL:COMPLEMENTOFALL:@SECLEVEL=0")
    return context


def check_reachable(target: Target) -> Target:
    """Returns the target with the address that answered, so that no name is looked up twice."""
    seconds = routes.TIMEOUT_SECONDS
    try:
        answer = send_hello(target, _client_hello(target.name), seconds)
    except ConnectionRefusedError:
        raise ScanError("the connection was refused: nothing listens on that port") from None
    except SilenceError as error:
        raise ScanError(f"the server has stalled: {error}") from None
    except TimeoutError:
        raise ScanError(f"no connection was made within {seconds} s") from None
    except OSError as error:
        raise ScanError(f"cannot connect: {error.strerror}") from None
    if answer is None:
        raise ScanError("the connection was closed with no answer to a TLS handshake")
    answer.connection.close()
    if not answer.data.startswith((ALERT + b"\x03", HANDSHAKE + b"\x03", SSL2)):
        said = answer.data[:40].decode("latin-1").partition("\r\n")[0]
        raise ScanError(f"the server does not speak TLS: it answered {said!a}")
    return answer.target


def _client_hello(name: str) -> bytes:
    outgoing = ssl.MemoryBIO()
    client = lenient_context().wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=name)
    with suppress(ssl.SSLWantReadError):
        client.do_handshake()
    return outgoing.read()
