"""Wake-on-LAN. It can neither cut the power nor tell whether it is on."""

import re
import socket
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, Field

from smmlab.core.errors import LabError, UsageError
from smmlab.hosts.software import ensure_packages
from smmlab.power.drivers import PowerDriver
from smmlab.power.settings import PowerSettings

_REPEATS = 3  # nothing acknowledges the packet
# Bridges and VLANs share a port's address, but only the port has a device.
_LIST_PORTS = 'for d in /sys/class/net/*/device; do grep -H . "${d%/device}/address"; done'


def _mac_address(text: str) -> str:
    """As Linux prints it, from that form or those of Windows, switches and labels."""
    digits = re.sub(r"[:. -]", "", text).lower()
    if text and not re.fullmatch(r"[0-9a-f]{12}", digits):
        raise ValueError("a MAC address is 12 hexadecimal digits, such as 00:1f:16:aa:bb:cc")
    return ":".join(re.findall("..", digits))


class Settings(PowerSettings):
    power_wol_mac: Annotated[str, AfterValidator(_mac_address)] = Field(
        "", description="The address of the host's Ethernet port."
    )
    power_wol_address: str = Field("255.255.255.255", description="Where the wake-up packet goes.")
    power_wol_port: Annotated[int, Field(ge=1, le=65535)] = Field(9, description="Its UDP port.")


class Driver(PowerDriver):
    settings: Settings

    @staticmethod
    def check(name: str, settings: Settings) -> None:
        if not settings.power_wol_mac:
            raise UsageError(f"power_driver is wol, so {name} needs power_wol_mac")

    def arm(self) -> None:
        """The setting lasts for one boot, and a driver or a power saver may leave it off."""
        port, shell = self._port(), self.host.shell
        ensure_packages(shell, ["ethtool"], self.host.say)
        armed = shell.run(["ethtool", "--change", port, "wol", "g"])
        if "Wake-on: g" not in map(str.strip, shell.run(["ethtool", port]).stdout.splitlines()):
            raise LabError(
                f"{port} of {self.host.name} does not take Wake-on-LAN, so nothing could turn it "
                f"on again. Choose another power_driver. {armed.stderr.strip()}".strip()
            )

    @property
    def _mac(self) -> str:
        return self.settings.power_wol_mac

    def _port(self) -> str:
        ports = {}
        for line in self.host.shell.run(["sh", "-c", _LIST_PORTS]).stdout.splitlines():
            path, _, mac = line.partition(":")
            ports[mac] = PurePosixPath(path).parent.name
        if self._mac not in ports:
            listing = ", ".join(f"{name} has {mac}" for mac, name in ports.items())
            raise LabError(
                f"no port of {self.host.name} has power_wol_mac={self._mac}, so nothing could "
                f"turn it on again: {listing}"
            )
        return ports[self._mac]

    def turn_on(self) -> None:
        mac = bytes.fromhex(self._mac.replace(":", ""))
        target = (self.settings.power_wol_address, self.settings.power_wol_port)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            for _ in range(_REPEATS):
                sender.sendto(b"\xff" * 6 + mac * 16, target)
