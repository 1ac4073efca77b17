"""Other programs with the key in SMM, and what the server keeps once it has started."""

import re
import shlex

import pytest

from tests.server.nginx_config import NGINX_CONFIG

pytestmark = pytest.mark.vm

FOLDER, PORT, UNIT = "/run/provider-test", 9443, "provider-test"
CONFIG = "OPENSSL_CONF=/etc/smmlab/openssl.cnf"
VISIT_TWICE = f"""
timeout 120 sh -c 'until grep -q ":{PORT:X} 0*:0* 0A" /proc/net/tcp; do sleep 0.2; done'
for version in 2 3; do
  printf 'GET / HTTP/1.0\\r\\n\\r\\n' | timeout 120 openssl s_client -quiet -ignore_unexpected_eof \
    -tls1_$version -verify_return_error -CAfile {FOLDER}/site.crt -connect 127.0.0.1:{PORT}
done
"""


def signatures(lab):
    return lab.ask("info --mode smm")["signatures"]


@pytest.fixture(scope="module")
def certified(vm_lab):
    before = signatures(vm_lab)
    try:
        vm_lab.ssh(
            f"mkdir {FOLDER} && cd {FOLDER} && "
            "/opt/smmlab/bin/smmlab-ctl reference --mode smm > site.ref && "
            f"{CONFIG} openssl req -x509 -key site.ref -subj /CN=localhost -out site.crt"
        )
        assert signatures(vm_lab) == before + 1
        yield vm_lab
    finally:
        vm_lab.ssh(f"rm -rf {FOLDER}")


def visit(lab, command, afterwards=":"):
    before = signatures(lab)
    try:
        start = f"systemd-run --collect --unit {UNIT} --setenv {CONFIG} {command}"
        said = lab.ssh(f"set -e; {start}\n{VISIT_TWICE}\n{afterwards}").stdout
    finally:
        lab.ssh(f"systemctl stop {UNIT}", check=False)
    assert signatures(lab) == before + 2
    return said


def test_s_server_signs_in_smm(certified):
    keys = f"-key {FOLDER}/site.ref -cert {FOLDER}/site.crt"
    said = visit(certified, f"openssl s_server -www -accept 127.0.0.1:{PORT} {keys}")
    assert said.count("HTTP/1.0 200") == 2


def test_unprivileged_nginx_workers_sign_in_smm(certified):
    config = NGINX_CONFIG.format(user="www-data", folder=FOLDER, port=PORT)
    certified.ssh(f"printf %s {shlex.quote(config)} > {FOLDER}/nginx.conf")
    nginx = f"-p Type=forking nginx -e stderr -c {FOLDER}/nginx.conf"
    said = visit(certified, nginx, "echo; echo unprivileged $(pgrep -u www-data nginx)")
    served_by = re.findall(r"worker (\d+)", said)
    assert len(served_by) == 2
    assert set(served_by) <= set(said.rpartition("unprivileged")[2].split())


def test_the_server_keeps_only_the_mailslot_and_reloads(vm_lab):
    ask = "counters /run/smmlab-smm/status.sock"
    before = vm_lab.ask(ask)
    for pid in [before["pid"], *before["worker_pids"]]:
        said = vm_lab.ssh(f"cd /proc/{pid} && cat status maps && readlink fd/*").stdout
        assert "CapPrm:\t0000000000000000" in said
        assert "Uid:\t0" not in said
        ((start, end),) = re.findall(r"^(\w+)-(\w+) .* /dev/mem$", said, re.MULTILINE)
        assert int(end, 16) - int(start, 16) == 4096
        files = {line for line in said.splitlines() if line.startswith("/")}
        assert files == {"/dev/null", "/srv/smmlab", "/run/lock/smmlab-mailslot.lock"}
    vm_lab.ssh("systemctl reload smmlab@smm")
    assert vm_lab.fetch(vm_lab.urls()["smm"])
    after = vm_lab.ask(ask)
    assert (after["pid"], after["reloads"]) == (before["pid"], before["reloads"] + 1)
