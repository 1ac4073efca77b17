"""`watched_network FOLDER CERTIFICATE KEY CA`, as root of a new network namespace.

Every address is routed to loopback, where each packet is seen. It scans an nginx there, and prints
the result with every destination that anything tried to reach.
"""

import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

from tests.labs import SMMLAB
from tests.security.scan.servers import NAME, Identity, nginx

EVERY_PROTOCOL, TCP, UDP, SYN = 3, 6, 17, 2
LAST = ("192.0.2.1", 53)


def watch(wire, seen):
    while (UDP, *LAST) not in seen:
        packet = wire.recv(128)
        if packet[0] >> 4 == 4:
            kind, address, rest = packet[9], socket.inet_ntoa(packet[16:20]), packet[20:]
        else:
            kind, rest = packet[6], packet[40:]
            address = socket.inet_ntop(socket.AF_INET6, packet[24:40])
        if kind == UDP or (kind == TCP and rest[13] == SYN):
            seen.add((kind, address, int.from_bytes(rest[2:4])))


def main(folder, certificate, key, authority):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", "192.0.2.9/32", "dev", "lo"], check=True)
    subprocess.run(["ip", "route", "add", "local", "default", "dev", "lo"], check=True)
    wire = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(EVERY_PROTOCOL))
    wire.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 24)
    seen = set()
    watcher = threading.Thread(target=watch, args=(wire, seen), daemon=True)
    watcher.start()
    with nginx(folder / "nginx", Identity(certificate, key)) as (target, _):
        argv = [*SMMLAB, "-C", folder, "scan", "--quick", "--json", "--min-grade", "A+"]
        argv += ["--target", target.label, "--name", NAME, "--ca", authority]
        done = subprocess.run(argv, stdout=subprocess.PIPE, check=True)
    # It shows that a look-up would have been seen, and ends the watch.
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"?", LAST)
    watcher.join()
    seen.remove((UDP, *LAST))
    print(json.dumps({"scans": json.loads(done.stdout), "seen": [f"{a}:{p}" for _, a, p in seen]}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
