"""The inventory's `acme_` variables."""

import ipaddress
import re
from typing import Annotated

from cryptography import x509
from pydantic import Field

from smmlab.core.errors import UsageError
from smmlab.core.inventory import Names, Variables, variable
from smmlab.core.places import Lab
from smmlab.provision.deploy.authority import alternative_names

_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"


class AcmeSettings(Variables):
    """Keep a certificate from an ACME server for the key in SMM"""

    acme_directory: str = variable(
        "", "The server's directory, as an https:// address. Naming it accepts the server's terms."
    )
    acme_names: Names = variable([], "The DNS names or addresses to certify.")
    acme_contact: str = variable("", "The e-mail address of the account.")
    acme_ca_file: str = variable(
        "", "The CA of the directory's own HTTPS, as a path from the lab. Empty means a public one."
    )
    acme_http_port: Annotated[int, Field(ge=1, le=65535)] = variable(
        80, "The port on which the server looks for its challenge."
    )
    acme_reload: Names = variable(["nginx"], "The units that use the certificate.")

    @property
    def names(self) -> x509.SubjectAlternativeName:
        return alternative_names([name.lower() for name in self.acme_names])

    def check(self, lab: Lab, host: str) -> None:
        if self.acme_names and not self.acme_directory:
            raise UsageError(f"{host} has acme_names, which do nothing without an acme_directory")
        if not self.acme_directory:
            return
        if self.acme_ca_file and not (lab.root / self.acme_ca_file).is_file():
            raise UsageError(f"{host} has acme_ca_file {self.acme_ca_file}, which is not a file")
        if not self.acme_directory.startswith("https://"):
            raise UsageError(f"{host} has acme_directory {self.acme_directory!r}, not https://...")
        if not self.acme_names:
            raise UsageError(f"{host} has an acme_directory, so it needs acme_names")
        if not re.fullmatch(r"[^@\s,]+@[^@\s,]+", self.acme_contact):
            raise UsageError(f"{host} needs one e-mail address as its acme_contact")
        for name in self.acme_names:
            if not _is_name(name):
                raise UsageError(
                    f"{host} has {name!r} in acme_names, which is not an address or a DNS name. "
                    "An HTTP challenge cannot prove a wildcard, and other letters need punycode"
                )


def _is_name(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return len(name) < 254 and bool(re.fullmatch(rf"({_LABEL}\.)*{_LABEL}", name.lower()))
    return "%" not in name
