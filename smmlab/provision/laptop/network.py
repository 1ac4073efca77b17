"""The inventory's `image_` variables, and the wired port's configuration that follows from them."""

from ipaddress import IPv4Address, IPv4Interface
from typing import Annotated

from pydantic import BeforeValidator

from smmlab.core.errors import UsageError
from smmlab.core.inventory import Variables, variable


def _with_prefix(value: object) -> object:
    if value and "/" not in str(value):
        raise ValueError("it needs a prefix length, as in 192.0.2.20/24")
    return value or None


_Address = Annotated[IPv4Address | None, BeforeValidator(lambda value: value or None)]


class NetworkSettings(Variables):
    """Make a bootable disk image for a laptop"""

    image_address: Annotated[IPv4Interface | None, BeforeValidator(_with_prefix)] = variable(
        "", "The wired port's IPv4 address and prefix length; DHCP if empty."
    )
    image_gateway: _Address = variable("", "The router, with a fixed address.")
    image_dns: _Address = variable("", "The name server.")

    def networkd_file(self) -> str:
        address, gateway = self.image_address, self.image_gateway
        if gateway and not (address and gateway in address.network):
            raise UsageError(f"image_gateway is {gateway}, so image_address must be on its network")
        lines = ["[Match]", "Name=en* eth*", "", "[Network]"]
        lines.append(f"Address={address}" if address else "DHCP=ipv4")
        lines += [f"Gateway={gateway}"] if gateway else []
        lines += [f"DNS={self.image_dns}"] if self.image_dns else []
        # A reservation by MAC address then holds, whichever system is on the disk.
        return "\n".join([*lines, "", "[DHCPv4]", "ClientIdentifier=mac", ""])
