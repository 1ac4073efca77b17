"""Mode openssl and the lab's nginx offer the same TLS, and do the same work for it."""

import contextlib
import os
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from benchmarks.serving import free_port, nginx_configuration
from smmlab.firmware.apt import PrivateApt, source_lines
from smmlab.firmware.build_root import build_root
from smmlab.firmware.server import build_server

with_plain_build = pytest.mark.parametrize("lab", ["plain"], indirect=True)
HANDSHAKES = 6
GROUPS = ["X25519", "P-256", "P-384", "P-521", "X448", "ffdhe2048", "P-521:P-384:P-256:X25519"]
OFFERS = [
    *(["-tls1_3", "-groups", group] for group in GROUPS),
    *(["-tls1_2", "-groups", f"{group}:P-256"] for group in ("X25519", "P-384", "X448")),
    ["-tls1_2", "-sigalgs", "ECDSA+SHA384"],
    ["-tls1_2", "-cipher", "CHACHA20:AES128"],
]


@contextlib.contextmanager
def serving(lab, program, launcher=(), nginx="/usr/sbin/nginx", release=""):
    port, certificate = free_port(), lab.folder / "certificate.pem"
    certificate.write_text(lab.certificate("x"))
    (lab.folder / "www").mkdir(exist_ok=True)
    (lab.folder / "www/index.html").write_bytes(bytes(1024))
    if program == "nginx":
        (lab.folder / "smmlab-nginx").mkdir()
        (lab.folder / "nginx.conf").write_text(nginx_configuration(lab.folder, port, release))
        command = [nginx, "-e", "stderr", "-c", lab.folder / "nginx.conf"]
        command += ["-g", "daemon off; master_process off;"]
        ready = lab.folder / "smmlab-nginx/nginx.pid"
    else:
        command = [lab.build / "smmlab-httpd", "--mode", "openssl", "--root", lab.folder / "www"]
        command += ["--listen", f"127.0.0.1:{port}", "--status", lab.status]
        command += ["--key", lab.key, "--cert", certificate]
        command += ["--user", "root"] * (os.geteuid() == 0)
        ready = lab.status
    with subprocess.Popen([*launcher, *command], stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while not ready.exists():
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield f"127.0.0.1:{port}"
        finally:
            process.send_signal(signal.SIGTERM)


def chosen(address, *offer, client=("openssl",)):
    command = [*client, "s_client", "-connect", address, "-ign_eof", *offer]
    request = b"GET / HTTP/1.0\r\n\r\n"
    said = subprocess.run(command, input=request, capture_output=True, timeout=20).stdout.decode()
    facts = r"Temp Key: .*|TLS1.3 group: .*|Cipher is .*|Peer sign.*|ession [Tt]icket|ETag|Accept-R"
    return re.findall(facts, said)


@with_plain_build
def test_both_make_the_same_choices(lab):
    with serving(lab, "nginx") as nginx, serving(lab, "ours") as ours:
        for offer in OFFERS:
            assert chosen(ours, *offer) == chosen(nginx, *offer), offer
        assert "X25519" in str(chosen(ours, *OFFERS[0]))


@pytest.mark.slow
@with_plain_build
def test_on_debian_13_both_prefer_ml_kem(lab, tmp_path):
    apt = PrivateApt(tmp_path / "apt", source_lines("trixie"), tmp_path / "log")
    apt.run("download", "nginx", "openssl", cwd=tmp_path)
    for package in tmp_path.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    libraries = build_root("trixie").path / "usr/lib/x86_64-linux-gnu"
    loader = ["env", "OPENSSL_CONF=/dev/null", libraries / "ld-linux-x86-64.so.2"]
    loader += ["--library-path", libraries]
    client = [*loader, tmp_path / "usr/bin/openssl"]
    hybrid = [[], ["-groups", "X25519MLKEM768"], ["-groups", "*X25519:X25519MLKEM768"]]
    lab.build = build_server("trixie").path
    with (
        serving(lab, "nginx", loader, tmp_path / "usr/sbin/nginx", "trixie") as nginx,
        serving(lab, "ours", loader) as ours,
    ):
        for offer in [*OFFERS, *hybrid]:
            choice = chosen(ours, *offer, client=client)
            assert choice == chosen(nginx, *offer, client=client), offer
            assert ("X25519MLKEM768" in str(choice)) == (offer in hybrid), offer


def instructions_for_a_handshake(lab, program, groups, library):
    folder = lab.folder / f"counts-{program}"
    folder.mkdir()
    # Each part of the profile runs from one accepted connection to the next.
    launcher = ["env", f"LD_PRELOAD={library}", "valgrind", "--quiet", "--tool=callgrind"]
    launcher += ["--vgdb=no", "--dump-before=accept4", f"--callgrind-out-file={folder}/%p"]
    with serving(lab, program, launcher) as address:
        for group in groups:
            load = ["h2load", "--h1", f"-n{HANDSHAKES}", "-HConnection: close", f"--groups={group}"]
            said = subprocess.check_output([*load, f"https://{address}/"], text=True, timeout=120)
            assert f"{HANDSHAKES} 2xx" in said
    parts = sorted(folder.glob("*.*"), key=lambda part: int(part.suffix[1:]))
    assert len(parts) == HANDSHAKES * len(groups)
    counts = [int(re.search(r"summary: (\d+)", part.read_text())[1]) for part in parts]
    starts = range(0, len(counts), HANDSHAKES)
    return [statistics.median(counts[start + 1 : start + HANDSHAKES]) for start in starts]


@with_plain_build
def test_a_handshake_takes_both_as_many_instructions_with_either_group(lab):
    library = lab.folder / "no_filter.so"
    source = Path(__file__).with_name("no_filter.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
    ours, nginx = (
        instructions_for_a_handshake(lab, program, ["X25519", "P-256"], library)
        for program in ("ours", "nginx")
    )
    x25519, p256 = (own / other for own, other in zip(ours, nginx, strict=True))
    assert x25519 == pytest.approx(p256, abs=0.03), (ours, nginx)
    assert x25519 == pytest.approx(1, abs=0.05), (ours, nginx)
