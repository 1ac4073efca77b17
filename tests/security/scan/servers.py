"""Real nginx servers on loopback, each set up to deserve some grade."""

import select
import socket
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from smmlab.core.process import find_program
from smmlab.security.scan.target import parse_target, read_authorities

NAME = "site.test"
PAGE = "<!doctype html><title>caf\xe9</title>".encode() + bytes(range(256)) * 300
EC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
GOOD = {
    "ssl_protocols": "TLSv1.2 TLSv1.3",
    "ssl_ciphers": "ECDHE+AESGCM:ECDHE+CHACHA20",
    "ssl_session_tickets": "off",
    "add_header": 'Strict-Transport-Security "max-age=31536000" always',
}
CONFIG = """
user root; daemon off; master_process off; pid pid; error_log stderr error;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen {address} ssl; root .; {directives} }}
}}
"""


@dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path

    @property
    def authorities(self):
        return read_authorities(self.certificate)


def identity(folder, subject, *, issuer=None, names=None, key=EC, digest="sha256"):
    """With no names, an authority."""
    made = Identity(folder / "certificate.pem", folder / "key.pem")
    folder.mkdir(parents=True)
    argv = ["openssl", "req", "-x509", "-newkey", *key, "-nodes", "-days", "90", f"-{digest}"]
    argv += ["-subj", f"/CN={subject}", "-keyout", made.key, "-out", made.certificate]
    if names:
        argv += ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={names}"]
    if issuer:
        argv += ["-CA", issuer.certificate, "-CAkey", issuer.key]
    subprocess.run(argv, check=True, capture_output=True)
    return made


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


@contextmanager
def nginx(folder, *identities, host="127.0.0.1", name=NAME, extra="", **changes):
    """Yields its target and its process. A change to None removes a directive."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "index.html").write_bytes(PAGE)
    target = parse_target(f"{host}:{free_port()}", name)
    directives = [f"{word} {value};" for word, value in (GOOD | changes).items() if value]
    for each in identities:
        directives.append(
            f'ssl_certificate "{each.certificate}"; ssl_certificate_key "{each.key}";'
        )
    config = CONFIG.format(address=target.label, directives=" ".join([*directives, extra]))
    (folder / "nginx.conf").write_text(config)
    argv = [find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
        try:
            while not _answers(target):
                assert process.poll() is None, subprocess.run([*argv, "-t"], capture_output=True)
                time.sleep(0.02)
            yield target, process
        finally:
            process.kill()


def _answers(target):
    with suppress(ConnectionRefusedError), target.connect():
        return True
    return False


@contextmanager
def answering(reply, context=None):
    """It says `reply` to whatever comes, and hangs up. It speaks TLS only with a `context`."""

    def serve():
        with suppress(OSError):
            while True:
                connection = listener.accept()[0]
                if context:
                    connection = context.wrap_socket(connection, server_side=True)
                with connection:
                    connection.recv(4096)
                    connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield parse_target(f"127.0.0.1:{listener.getsockname()[1]}", None)
        finally:
            listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def unreliable(target, fate_of):
    """A way to `target`. `fate_of(hello)` is "reset", "close", "cut", "silence" or None."""

    def carry(client):
        with client, suppress(OSError):
            hello = client.recv(1 << 16)
            match fate_of(hello):
                case "reset":
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                case "cut":
                    client.sendall(b"\x16\x03\x03\x00\x50\x02")
                case "silence":
                    client.recv(1)
                case None:
                    _pass_on(hello, client, target)

    def serve():
        with suppress(OSError):
            while True:
                threading.Thread(target=carry, args=listener.accept()[:1], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield replace(target, route=listener.getsockname())
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def _pass_on(hello, client, target):
    with target.connect() as server:
        server.sendall(hello)
        while True:
            source = select.select([client, server], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            (server if source is client else client).sendall(data)
