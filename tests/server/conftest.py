"""Builds the programs once, plain and under sanitizers, and runs them for each test."""

import contextlib
import json
import os
import random
import select
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.server.run_make import make_in

PATIENCE = 20


class Service:
    """A daemon that has reported readiness."""

    def __init__(self, command, folder):
        name = f"smmlab-test-{os.getpid()}-{time.monotonic_ns()}"
        self.log = folder / f"{name}.log"
        self.expected_status = 0
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify, self.log.open("w") as log:
            notify.bind(f"\0{name}")
            self.process = subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env={**os.environ, "NOTIFY_SOCKET": f"@{name}"},
            )
            select.select([notify, self.process.stdout], [], [], PATIENCE)
            notify.settimeout(PATIENCE)
            try:
                assert notify.recv(64) == b"READY=1"
            except TimeoutError:
                self.process.kill()
                pytest.fail(self.log.read_text())

    def kill(self):
        self.expected_status = -signal.SIGKILL
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def stalled(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.terminate()
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdout.close()
        assert status == self.expected_status, self.log.read_text()
        assert "ERROR: " not in self.log.read_text()


class Server(Service):
    def __init__(self, lab, flags, launcher):
        self.lab = lab
        command = [lab.build / "smmlab-httpd", *lab.server_flags, "--status", lab.status]
        super().__init__([*launcher, *command, *flags], lab.folder)
        self.address = self.process.stdout.readline().split()[-1]
        self.url = f"https://{self.address}"
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.context.check_hostname = False
        self.context.verify_mode = ssl.CERT_NONE

    def counters(self):
        return json.loads(self.lab.ctl("counters", self.lab.status))

    def wait_for(self, counter, value):
        deadline = time.monotonic() + PATIENCE
        while self.counters()[counter] != value:
            assert time.monotonic() < deadline, self.counters()
            time.sleep(0.02)

    def dial(self):
        return socket.create_connection(("127.0.0.1", self.address.split(":")[1]), PATIENCE)

    def connect(self, alpn=(), **options):
        context = self.context
        context.set_alpn_protocols(alpn)
        return context.wrap_socket(self.dial(), suppress_ragged_eofs=False, **options)

    def exchange(self, request):
        """Everything that the server sends before it closes in good order."""
        with self.connect() as client, client.makefile("rb") as stream:
            client.sendall(request)
            return stream.read()

    def get(self, path, method="GET"):
        request = f"{method} {path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n"
        head, _, body = self.exchange(request.encode()).partition(b"\r\n\r\n")
        status, *lines = head.decode().split("\r\n")
        return int(status.split()[1]), dict(line.split(": ") for line in lines), body


class Lab:
    def __init__(self, build, folder, cleanup):
        self.build, self.folder, self.cleanup = build, folder, cleanup
        self.key, self.socket = folder / "key.pem", folder / "key.sock"
        self.root, self.status = folder / "root", folder / "status.sock"
        self.server_flags = ["--listen", "127.0.0.1:0", "--root", self.root]
        self.root.mkdir()
        (self.root / "index.html").write_text("hello")
        (self.root / "large").write_bytes(random.Random(1).randbytes(1 << 20))
        self.ctl("keygen", self.key)

    def run(self, program, *arguments):
        command = [self.build / f"smmlab-{program}", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    def ctl(self, *arguments):
        done = self.run("ctl", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, program, *arguments):
        done = self.run(program, *arguments)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def certificate(self, name, key=None):
        command = ["openssl", "req", "-x509", "-key", key or self.key, "-subj", f"/CN={name}"]
        return subprocess.check_output(command, text=True)

    def keyd(self, *flags):
        # Started by root, a server becomes nobody.
        flags = flags or (["--group", "nogroup"] if os.geteuid() == 0 else [])
        command = [self.build / "smmlab-keyd", "--key", self.key, "--socket", self.socket, *flags]
        daemon = Service(command, self.folder)
        self.cleanup.callback(daemon.stop)
        return daemon

    def key_flags(self, mode):
        """The flags for the lab's key, with the daemon started if the mode needs one."""
        if mode == "process":
            self.daemon = self.keyd()
        return ["--mode", mode, "--key", self.socket if mode == "process" else self.key]

    def serve(self, *flags, launcher=()):
        server = Server(self, flags, launcher)
        self.cleanup.callback(server.stop)
        return server


@pytest.fixture(scope="session")
def sanitized_build(build_folder):
    make_in(build_folder / "sanitize", "SANITIZE=1")
    return build_folder / "sanitize"


@pytest.fixture(scope="session")
def unit_test_output(sanitized_build):
    return make_in(sanitized_build, "SANITIZE=1", "run-unit-tests")


@pytest.fixture
def lab(request):
    """Runs the sanitized build, unless a test names another as this fixture's parameter."""
    build = request.getfixturevalue(f"{getattr(request, 'param', 'sanitized')}_build")
    # Not tmp_path: a socket's path must be short, and other users must be able to reach it.
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as cleanup:
        Path(name).chmod(0o755)
        yield Lab(build, Path(name), cleanup)


@pytest.fixture(params=["openssl", "inprocess", "process"])
def mode(request):
    return request.param


@pytest.fixture
def server(lab):
    return lab.serve("--mode", "openssl")
