"""Where testssl.sh and the clients run: a network in which only the targets exist.

Their own switches are not enough. Browsers call their makers, and testssl.sh tries localhost:4433
and may look up `invalid.`. They also parse what a stranger sends, so they see no home folder.
"""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from smmlab.core.errors import UsageError
from smmlab.core.process import find_program
from smmlab.hosts.vm.network import LOOPBACK
from smmlab.security.scan.relay import relaying
from smmlab.security.scan.target import Target, as_ip

WORK = "/work"
AUTHORITIES = "authorities"  # in the work folder: all.pem, and each certificate as N.crt
_SYSTEM = ("/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib64", "/sys", "/var/cache")
_ENVIRONMENT = {"PATH": f"{WORK}/bin:/usr/bin:/bin", "HOME": "/tmp/home", "LC_ALL": "C"}


@dataclass(frozen=True)
class SandboxedProcess:
    process: subprocess.Popen[bytes]
    failures: list[OSError]
    log: Path

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def last_lines(self) -> str:
        lines = [line.strip() for line in self.output().splitlines() if line.strip()]
        return " ".join(lines[-2:]) or "it said nothing"


@contextmanager
def work_folder(authorities: Sequence[x509.Certificate]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="smmlab-scan-") as scratch:
        folder = Path(scratch, AUTHORITIES)
        folder.mkdir()
        pems = [certificate.public_bytes(Encoding.PEM) for certificate in authorities]
        for number, pem in enumerate(pems):
            (folder / f"{number}.crt").write_bytes(pem)
        if pems:
            (folder / "all.pem").write_bytes(b"".join(pems))
        yield Path(scratch)


@contextmanager
def sandboxed(
    argv: Sequence[str],
    targets: Sequence[Target],
    work: Path,
    *,
    environment: Mapping[str, str] | None = None,
    files: Mapping[str, Path] | None = None,
) -> Iterator[SandboxedProcess]:
    """The targets must all have the same name."""
    (name,) = {target.name for target in targets}
    address = name if as_ip(name) else LOOPBACK
    with ExitStack() as undo:
        private = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="smmlab-scan-")))
        (private / "hosts").write_text(f"{LOOPBACK} localhost {'' if as_ip(name) else name}\n")
        files = {"/etc/hosts": private / "hosts", **(files or {})}
        bwrap = _bwrap_command(work, environment or {}, files)
        ours, theirs = map(undo.enter_context, socket.socketpair())
        helper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("netns_listener.py"))]
        helper += [str(theirs.fileno()), address, ",".join(str(each.port) for each in targets)]
        log = private / "log"
        with log.open("wb") as sink, theirs:
            process = subprocess.Popen(
                [find_program("unshare"), "--map-root-user", "--net", *helper, *bwrap, *argv],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                pass_fds=[theirs.fileno()],
            )
        undo.enter_context(process)
        undo.callback(process.kill)  # its process namespace ends with it
        _, descriptors, _, _ = socket.recv_fds(ours, 1, len(targets))
        if not descriptors:
            raise UsageError(
                "a scan needs user and network namespaces, and could not make them: "
                + log.read_text(errors="replace").strip().rpartition("\n")[2]
            )
        listeners = [undo.enter_context(socket.socket(fileno=each)) for each in descriptors]
        failures = undo.enter_context(relaying(dict(zip(listeners, targets, strict=True))))
        yield SandboxedProcess(process, failures, log)


def _bwrap_command(
    work: Path, environment: Mapping[str, str], files: Mapping[str, Path]
) -> list[str]:
    argv = [find_program("bwrap"), "--unshare-all", "--share-net", "--unshare-user"]
    argv += ["--uid", "65534", "--gid", "65534", "--cap-drop", "ALL"]
    argv += ["--die-with-parent", "--new-session", "--clearenv", "--hostname", "localhost"]
    for path in _SYSTEM:
        argv += ["--ro-bind-try", path, path]
    argv += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--dir", _ENVIRONMENT["HOME"]]
    argv += ["--bind", str(work), WORK, "--chdir", WORK]
    for inside, outside in files.items():
        argv += ["--ro-bind", str(outside), inside]
    for name, value in {**_ENVIRONMENT, **environment}.items():
        argv += ["--setenv", name, value]
    return [*argv, "--"]
