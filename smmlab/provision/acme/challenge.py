"""Answering HTTP challenges on a host."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from smmlab.core.files import HostFile
from smmlab.hosts.host import Host
from smmlab.hosts.obstacles import listening_ports
from smmlab.hosts.sync import write_files

FOLDER = "/run/smmlab-acme"
_UNIT = "smmlab-acme.service"
_CONFIG = """\
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    server {{
        listen {port};
        {ipv6}
        location /.well-known/acme-challenge/ {{ root {folder}; }}
        location / {{ return 404; }}
    }}
}}
"""


@contextmanager
def answer_challenges(host: Host, port: int, answers: Mapping[str, str]) -> Iterator[None]:
    """`answers` is by path. If the user's server has the port, it must serve them from FOLDER."""
    shell = host.shell
    _clean_up(host)  # after a command that was killed
    has_ipv6 = shell.run(["test", "-e", "/proc/net/if_inet6"]).status == 0
    ipv6 = f"listen [::]:{port};" if has_ipv6 else ""
    files = {"/nginx.conf": _CONFIG.format(folder=FOLDER, port=port, ipv6=ipv6), **answers}
    try:
        shell.run(["install", "-d", "-m", "0755", f"{FOLDER}/.well-known/acme-challenge"]).check()
        write_files(shell, [HostFile(FOLDER + path, text.encode()) for path, text in files.items()])
        if port not in listening_ports(shell):
            start = ["systemd-run", "--collect", f"--unit={_UNIT}", "--service-type=forking"]
            nginx = ["nginx", "-e", "stderr", "-c", f"{FOLDER}/nginx.conf"]
            started = shell.run([*start, "--property=RuntimeMaxSec=600", *nginx])
            started.check(f"nginx cannot answer the challenge on port {port}")
        with host.expose_port(port):
            yield
    finally:
        _clean_up(host)


def _clean_up(host: Host) -> None:
    host.shell.run(["sh", "-c", f"systemctl stop {_UNIT}; rm -rf {FOLDER}"])
