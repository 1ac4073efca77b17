"""A laptop may run Debian 13, which nothing else in the lab does."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from cryptography import x509

from smmlab.core.places import ASSETS
from smmlab.core.process import find_program
from smmlab.firmware.apt import PrivateApt, source_lines
from smmlab.firmware.build_root import run_in_root
from smmlab.firmware.laptop_system import laptop_packages
from smmlab.firmware.server import build_server

pytestmark = pytest.mark.slow

HANDSHAKES = """
mkdir www && echo "served by $1" > www/index.html
timeout 30 sh -c 'until [ -e /src/tpm/socket ]; do sleep 0.1; done'
export SMMLAB_TCTI=swtpm:path=/src/tpm/socket
# The sandbox has one user, so root has nobody else to become.
/src/built/smmlab-httpd --mode "$1" --listen 127.0.0.1:8443 --root www --status status.sock \
  --user "$([ "$(id -u)" != 0 ] || echo root)" &
timeout 30 sh -c 'until [ -e status.sock ]; do sleep 0.1; done'
for version in 2 3; do
  printf 'GET / HTTP/1.0\\r\\n\\r\\n' |
    timeout 30 /src/client s_client -quiet "-tls1_$version" -connect 127.0.0.1:8443
done > /out/pages
. /etc/os-release && echo "$VERSION_ID" > /out/release
/src/built/smmlab-ctl counters status.sock
kill -HUP $!
kill $!
# A forbidden system call, in any of its processes, would show in the status.
wait $!
"""


@pytest.fixture
def tpm_folder():
    # Not tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        argv = ["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={folder}"]
        argv += ["--server", f"type=unixio,path={folder}/socket"]
        argv += ["--ctrl", f"type=unixio,path={folder}/socket.ctrl"]
        with subprocess.Popen([*argv, "--flags", "not-need-init,startup-clear"]) as swtpm:
            yield Path(folder)
            swtpm.kill()


@pytest.mark.parametrize("mode", ["openssl", "inprocess", "process", "sealed", "tpm"])
def test_the_server_builds_and_serves(tmp_path, tpm_folder, mode):
    # The root has OpenSSL's libraries but not its command.
    built = {"built": build_server("trixie").path, "client": Path(find_program("openssl"))}
    built["tpm"] = tpm_folder
    argv = ["sh", "-ec", HANDSHAKES, "sh", mode]
    run_in_root(argv, sources=built, out=tmp_path, log=tmp_path / "log", release="trixie")
    assert (tmp_path / "release").read_text() == "13\n"
    assert (tmp_path / "pages").read_text().count(f"served by {mode}") == 2


SIGN_A_REQUEST = """
sed s,/opt/smmlab/bin,/src/built, /src/config > openssl.cnf
/src/built/smmlab-ctl keygen key.pem
/src/built/smmlab-ctl reference --mode inprocess --key key.pem > key.ref
OPENSSL_CONF=openssl.cnf /src/client req -new -verify -key key.ref -subj /CN=x -out /out/request
"""


def test_the_provider_loads_in_its_openssl(tmp_path):
    built = {
        "built": build_server("trixie").path,
        "client": Path(find_program("openssl")),
        "config": ASSETS / "roles/server/templates/openssl.cnf.j2",
    }
    argv = ["sh", "-ec", SIGN_A_REQUEST]
    run_in_root(argv, sources=built, out=tmp_path, log=tmp_path / "log", release="trixie")
    assert x509.load_pem_x509_csr((tmp_path / "request").read_bytes()).is_signature_valid


def test_the_package_names_resolve(tmp_path):
    log = tmp_path / "log"
    apt = PrivateApt(tmp_path / "apt", source_lines("trixie"), log)
    apt.run("install", "--simulate", "--no-install-recommends", *laptop_packages(), cwd=tmp_path)
    chosen = {line.split()[1] for line in log.read_text().splitlines() if line.startswith("Inst ")}
    assert {name.removesuffix("t64") for name in chosen} >= set(laptop_packages())
