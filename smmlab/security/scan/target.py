"""A server to scan: what clients call it, and how the controller reaches it."""

import ipaddress
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509

from smmlab.core.errors import LabError, UsageError
from smmlab.provision.deploy.routes import Route, connect, join_address

_DNS_NAME = re.compile(r"(?=.{1,253}$)\w[\w-]{0,62}(\.\w[\w-]{0,62})*", re.ASCII)


@dataclass(frozen=True)
class Target:
    label: str
    name: str
    port: int
    route: Route

    @property
    def origin(self) -> str:
        return f"https://{join_address(self.name, self.port)}"

    def connect(self) -> socket.socket:
        return connect(self.route)


def as_ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def parse_target(text: str, name: str | None) -> Target:
    parts = re.fullmatch(r"(?:\[([^\]]+)\]|([^:\[\]]+)):([0-9]{1,5})", text)
    if not parts or not 0 < int(parts[3]) < 65536:
        raise UsageError(
            f"--target must be ADDR:PORT, such as 127.0.0.1:8443 or [::1]:8443, not {text!r}"
        )
    address, port = _checked(parts[1] or parts[2], "--target"), int(parts[3])
    name = address if name is None else _checked(name, "--name")
    return Target(text, name, port, (address, port))


def _checked(name: str, option: str) -> str:
    if (address := as_ip(name)) and "%" not in name:
        return str(address)
    if not _DNS_NAME.fullmatch(name.removesuffix(".")):
        raise UsageError(f"{option}: {name!r} is neither an IP address nor a host name in ASCII")
    return name.removesuffix(".").lower()


def read_authorities(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read the CA file {path}: {error.strerror}") from None
    except ValueError:
        raise UsageError(f"the CA file {path} holds no certificate in PEM form") from None


class ScanError(LabError):
    """One server cannot be graded. The others still can."""
