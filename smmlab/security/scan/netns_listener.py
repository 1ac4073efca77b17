"""`netns_listener.py CHANNEL ADDRESS PORT,... PROGRAM...`, run as root of a new network namespace.

It listens on each port, sends those sockets out through the descriptor CHANNEL, and becomes
PROGRAM. A socket stays in the namespace that made it, whoever holds it.
It runs without site-packages, so it needs only the standard library.
"""

import fcntl
import ipaddress
import os
import signal
import socket
import struct
import sys

_SIOCSIFFLAGS, _SIOCSIFADDR = 0x8914, 0x8916
_IFF_UP = 1


def _add_to_loopback(
    address: ipaddress.IPv4Address | ipaddress.IPv6Address,
) -> socket.AddressFamily:
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    if address.version == 4:
        request = struct.pack("16sH2x4s16x", b"lo:1", family, address.packed)
    else:
        request = struct.pack("16sIi", address.packed, 128, socket.if_nametoindex("lo"))
    with socket.socket(family, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        if not address.is_loopback:
            fcntl.ioctl(control, _SIOCSIFADDR, request)
    return family


def main(channel: str, address: str, ports: str, *program: str) -> None:
    family = _add_to_loopback(ipaddress.ip_address(address))
    listeners = [socket.create_server(("", int(port)), family=family) for port in ports.split(",")]
    with socket.socket(fileno=int(channel)) as outside:
        socket.send_fds(outside, [b"."], [each.fileno() for each in listeners])
    # Python ignores it, and a shell cannot take back a signal that it inherits as ignored.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program[0], program)


if __name__ == "__main__":
    main(*sys.argv[1:])
