"""Follows the page that serves SSH and a site with the key in SMM, and then disturbs that lab."""

import json
import os
import shlex
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from smmlab.core.packages import NO_UPGRADES_VARIABLE
from tests.docs.pages import blocks
from tests.labs import new_lab
from tests.server.key_client import build_key_client

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

MODULE = "/opt/smmlab/lib/smmlab-pkcs11.so"
SITE = "openssl s_client -connect localhost:443 2>/dev/null | openssl x509 -serial -pubkey -noout"
PEBBLE, UP, SSHD, TRUST, LOGIN, NGINX, ROOT, VISIT, AGAIN = range(9)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


class Reader:
    def __init__(self, lab):
        self.lab, self.pebble = lab, None
        self.ports = {port: free_port() for port in ("14000", "15000", "5002", "9443")}
        self.steps = self.shown("sh")
        (inventory,) = self.shown("ini")
        lab.inventory.write_text(
            inventory + "server_modes=nginx,inprocess,smm,tpm\nvm_memory=512\n"
        )

    def shown(self, language):
        texts = [each.text for each in blocks(language) if each.page == "use-the-key.md"]
        for usual, ours in self.ports.items():
            texts = [text.replace(usual, ours) for text in texts]
        return texts

    def do(self, step, then=""):
        script = f'smmlab() {{ {shlex.join(self.lab.command())} "$@"; }}\n{self.steps[step]}{then}'
        environment = {name: v for name, v in os.environ.items() if "proxy" not in name.lower()}
        log = self.lab.root / "step.log"
        with log.open("w") as output:  # not a pipe, which a tunnel would keep open
            options = {"cwd": self.lab.root, "env": environment, "stdin": subprocess.DEVNULL}
            done = subprocess.run(["sh", "-ec", script], stdout=output, stderr=output, **options)
        assert done.returncode == 0, log.read_text()
        return log.read_text()

    def visit(self):
        assert self.do(LOGIN) == "logged in\n"
        self.ports["9443"] = free_port()
        self.steps = self.shown("sh")
        assert "<title>smmlab</title>" in self.do(VISIT)
        return self.lab.ssh(SITE).stdout

    def stop_pebble(self):
        with suppress(ProcessLookupError):
            os.kill(self.pebble, signal.SIGTERM)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    with new_lab(tmp_path_factory.mktemp("key") / "lab") as lab:
        reader = Reader(lab)
        reader.pebble = int(reader.do(PEBBLE, "echo $!").split()[-1])
        try:
            for step in (UP, SSHD, TRUST, NGINX, ROOT):
                reader.do(step)
            yield reader
        finally:
            reader.stop_pebble()


def up(lab, *variables, status=0):
    extra = [word for each in variables for word in ("-e", each)]
    done = lab.run("up", "--no-run", "--tags", "deploy", *extra, status=status)
    return " ".join((done.stdout + done.stderr).split())


def test_clients_see_the_same_key_after_a_boot_and_the_audit_passes(reader):
    before = reader.visit()
    reader.do(AGAIN)
    assert reader.visit() == before
    assert "Nothing would change" in reader.lab.run("up", "--no-run", "--check").stdout
    planned = reader.lab.run("up", "--no-run", "--check", "-e", "firmware_word_bits=32").stdout
    assert "lasting key will change" in " ".join(planned.split())
    status = reader.lab.status()
    assert status["has_lasting_key"]
    assert status["acme_expires"] > "2"


def test_everything_comes_back_from_a_reboot_with_no_controller(reader):
    lab, boot = reader.lab, "cat /proc/sys/kernel/random/boot_id"
    before, url, earlier = reader.visit(), lab.urls()["smm"], lab.ssh(boot).stdout
    lab.ssh("systemctl reboot", check=False)
    while lab.ssh(boot, check=False).stdout in ("", earlier):
        pass
    assert lab.ssh("systemctl is-system-running --wait").stdout == "running\n"
    assert reader.visit() == before
    assert lab.fetch(url)


def test_the_page_on_pkcs11_and_a_login_with_the_key(reader):
    commands = next(each.text for each in blocks("sh") if each.page == "pkcs11.md")
    login = "ssh -F none -oBatchMode=yes -oStrictHostKeyChecking=no -I $module localhost echo in"
    said = reader.lab.ssh(f"set -e\n{commands}cat smm.pub >> .ssh/authorized_keys\n{login}").stdout
    assert said.endswith("\nin\n")
    listed = reader.lab.ssh(f"ssh-keygen -D {MODULE}").stdout.splitlines()
    assert [line.split()[-1] for line in listed] == ["smm", "inprocess", "nginx", "tpm"]
    for mode in ("smm", "nginx", "tpm"):
        verified = reader.lab.ssh(
            f"smmlab-ctl sign --mode {mode} note > note.der && "
            f"openssl x509 -in /etc/smmlab/{mode}.crt -pubkey -noout > key.pem && "
            "openssl dgst -sha256 -verify key.pem -signature note.der note"
        )
        assert verified.stdout == "Verified OK\n"


def test_threads_that_are_older_than_the_key_sign_or_are_told_why_not(reader, tmp_path):
    with build_key_client(tmp_path).open("rb") as program:
        copy = reader.lab.command("ssh", "vm1", "--", "install /dev/stdin /run/client")
        subprocess.run(copy, stdin=program, check=True)
    reader.lab.ssh("mv /run/client /usr/local/bin/")
    client = "OPENSSL_CONF=/etc/smmlab/openssl.cnf client"
    for words in ("provider /etc/smmlab/references/smm.ref", f"pkcs11 {MODULE}"):
        reader.lab.ssh(f"{client} {words} 5 4 && {client} {words} 5 0 unprivileged")
        refused = reader.lab.ssh(f"{client} {words} 5 1 unprivileged", check=False)
        assert (refused.returncode, "before it starts threads" in refused.stderr) == (1, True)


def test_only_the_members_of_a_named_group_may_sign(reader):
    lab, sign = reader.lab, "runuser -u {} -- smmlab-ctl sign --mode smm /etc/passwd >/dev/null"
    lab.ssh("useradd ada && useradd bob")
    assert "has no server_sign_group" in lab.ssh(sign.format("ada"), check=False).stderr
    up(lab, "server_sign_group=signers")
    lab.ssh("usermod --append --groups signers ada")
    before = lab.ask("info --mode smm")["signatures"]
    lab.ssh(sign.format("ada"))
    assert lab.ask("info --mode smm")["signatures"] == before + 1
    listed = lab.ssh(f"runuser -u ada -- ssh-keygen -D {MODULE}")
    assert (listed.stdout.split()[2:], listed.stderr) == (["smm"], "")
    assert "is for root, and for the group" in lab.ssh(sign.format("bob"), check=False).stderr
    status = lab.ssh("cat /proc/$(systemctl show -P MainPID smmlab-signd)/status").stdout
    assert all(line in status for line in ("CapPrm:\t0000000000000000", "Seccomp:\t2"))
    up(lab)
    assert lab.ssh(sign.format("ada"), check=False).returncode == 2


def test_a_renewal_drops_no_connection_and_a_failure_leaves_the_old_certificate(reader):
    lab, before = reader.lab, reader.visit()
    held = "ssh -F state/hosts/vm1/ssh_config vm1 openssl s_client -quiet -connect localhost:443"
    pipe = subprocess.PIPE
    lab.ssh(
        "echo 'client_header_timeout 10m;' > /etc/nginx/conf.d/slow.conf; systemctl restart nginx"
    )
    with subprocess.Popen(
        held.split(), cwd=lab.root, stdin=pipe, stdout=pipe, stderr=pipe
    ) as open_one:
        open_one.stdin.write(b"GET / HTTP/1.0\r\n")
        open_one.stdin.flush()
        assert "acme_names has changed" in up(lab, "acme_names=localhost,127.0.0.1")
        assert b"200 OK" in open_one.communicate(b"\r\n")[0]
    renewed = reader.visit()
    assert renewed != before
    assert renewed.partition("\n")[2] == before.partition("\n")[2]

    both = "acme_names=localhost,127.0.0.1"
    assert "there is no unit ngnix" in up(lab, both, "acme_reload=ngnix", status=1)
    said = up(lab, "acme_names=127.0.0.2", status=1)
    assert "refused the challenge" in said
    assert "Its old certificate stays" in said
    reader.stop_pebble()
    assert "does not answer" in up(lab, status=1)
    assert reader.visit() == renewed
    assert lab.ssh("test -e /run/smmlab-acme", check=False).returncode == 1


def test_other_firmware_has_another_key_and_the_audit_catches_one_that_leaks(reader):
    lab = reader.lab
    key = lab.ask("info --mode smm")["public_key"]
    inventory = lab.inventory.read_text() + "acme_directory=\n"
    lab.inventory.write_text(inventory + "firmware_flavour=leaky-key\n")
    night = lab.run("up", "--no-run", status=1, env={**os.environ, NO_UPGRADES_VARIABLE: "1"})
    assert "was not flashed, as its lasting key" in " ".join((night.stdout + night.stderr).split())
    assert "lasting key will change" in " ".join(lab.run("up", "--no-run").stdout.split())
    assert lab.ask("info --mode smm")["public_key"] != key
    lab.run("audit", status=1)
    audit = json.loads(max(lab.results.glob("*/audits/*.json")).read_text())
    (leak,) = (f for f in audit["findings"] if (f["mode"], f["vantage"]) == ("smm", "root"))
    places = {place.partition(" at ")[0] for place in leak["places"]}
    assert places >= {"what the TPM derives for root", "the firmware's memory"}

    lab.inventory.write_text(inventory)
    lab.run("up", "--no-run")
    assert lab.ask("info --mode smm")["public_key"] == key
