"""The PKCS#11 module in OpenSSH, OpenSC and GnuTLS."""

import os
import re
import subprocess

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_pem_private_key,
)

from smmlab.core.modes import all_modes
from smmlab.hosts import deployed
from smmlab.provision.deploy.references import reference_text
from tests.server import swtpm
from tests.server.key_client import build_key_client
from tests.server.test_provider import Site

pytestmark = pytest.mark.parametrize("lab", ["plain"], indirect=True)


class Tokens:
    def __init__(self, lab):
        self.lab, self.module, self.keys = lab, str(lab.build / "smmlab-pkcs11.so"), {}
        self.environment = {**os.environ, "SMMLAB_KEYS": str(lab.folder / "*.ref")}

    def add(self, mode):
        key = self.lab.key if mode == "process" else self.lab.folder / f"{mode}.key"
        self.lab.ctl("keygen", key)
        flags = self.lab.key_flags(mode) if mode == "process" else ["--mode", mode, "--key", key]
        (self.lab.folder / f"{mode}.ref").write_text(self.lab.ctl("reference", *flags))
        self.keys[mode] = load_pem_private_key(key.read_bytes(), None).public_key()

    def ssh_key(self, mode):
        return self.keys[mode].public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()

    def run(self, *command, statuses=(0,), stdin=""):
        options = {"env": self.environment, "cwd": self.lab.folder, "timeout": 60, "input": stdin}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode in statuses, done.stdout + done.stderr
        return done

    def tool(self, *arguments, **options):
        return self.run("pkcs11-tool", "--module", self.module, *arguments, **options)


@pytest.fixture
def tokens(lab):
    tokens = Tokens(lab)
    tokens.add("process")
    return tokens


def test_each_mode_has_its_own_key_and_signs_any_message(lab, tokens):
    for mode in ("nginx", "openssl", "inprocess"):
        tokens.add(mode)
    listed = tokens.run("ssh-keygen", "-D", tokens.module).stdout.splitlines()
    assert listed == [f"{tokens.ssh_key(mode)} {mode}" for mode in sorted(tokens.keys)]
    digests = [hashes.SHA1(), hashes.SHA256(), hashes.SHA384(), hashes.SHA512()]
    files = ["root/index.html", "root/large"] * 2  # in one piece, and as a stream
    for (mode, public), digest, file in zip(tokens.keys.items(), digests, files, strict=True):
        flags = ["--token-label", mode, "-m", f"ECDSA-{digest.name.upper()}", "-i", file]
        tokens.tool(*flags, "--sign", "--signature-format", "openssl", "-o", "signature")
        signature, message = ((lab.folder / name).read_bytes() for name in ("signature", file))
        public.verify(signature, message, ec.ECDSA(digest))


def test_two_daemons_in_one_process_keep_their_keys_apart(lab, tokens, monkeypatch):
    swtpm.start_swtpm(lab, monkeypatch)
    swtpm.keygen(lab, "tpm")
    lab.socket = lab.folder / "tpm.sock"
    swtpm.daemon(lab, "tpm")
    (lab.folder / "tpm.ref").write_text(lab.ctl("reference", "--mode", "tpm", "--key", lab.socket))
    for mode in ("process", "tpm"):
        said = tokens.run(
            "p11tool",
            "--provider",
            tokens.module,
            "--test-sign",
            f"pkcs11:token={mode};object={mode}",
        )
        assert said.stderr.count("... ok") == 3
    assert tokens.ssh_key("process") in tokens.run("ssh-keygen", "-D", tokens.module).stdout


def test_the_tools_list_verify_and_get_no_private_half(tokens):
    assert "Private Key Object; EC" in tokens.tool("--list-objects").stdout
    assert "No errors" in tokens.tool("--test", "--login", "--pin", "any").stdout
    listed = tokens.run(
        "p11tool", "--provider", tokens.module, "--list-all", "pkcs11:token=process"
    )
    assert "Private key (EC/ECDSA-SECP256R1)" in listed.stdout
    tokens.tool("-m", "ECDSA-SHA256", "--sign", "-i", "root/index.html", "-o", "raw")
    verify = ["-m", "ECDSA-SHA256", "--verify", "--signature-file", "raw", "-i"]
    assert "Signature is valid" in tokens.tool(*verify, "root/index.html").stdout
    # Debian 12's pkcs11-tool prints its verdict, and Debian 13's fails with it.
    invalid = tokens.tool(*verify, "root/large", statuses=[0, 1])
    assert "Invalid signature" in (invalid.stderr if invalid.returncode else invalid.stdout)
    refused = tokens.tool(
        "--delete-object", "--type", "privkey", "--label", "process", statuses=[1]
    )
    assert "NOT_SUPPORTED" in refused.stderr
    too_long = tokens.tool("-m", "ECDSA", "--sign", "-i", "key.pem", statuses=[1])
    assert "CKR_DATA_LEN_RANGE" in too_long.stderr or "CKR_MECHANISM_INVALID" in too_long.stderr


def test_an_agent_signs_files(lab, tokens):
    (lab.folder / "key.pub").write_text(tokens.ssh_key("process"))
    (lab.folder / "allowed").write_text(f"ada {tokens.ssh_key('process')}")
    script = 'ssh-add -s "$1" && ssh-keygen -Y sign -f key.pub -n file root/index.html'
    tokens.run("ssh-agent", "-P", "*", "sh", "-c", script, "sh", tokens.module, stdin="\n")
    verify = ["-Y", "verify", "-f", "allowed", "-I", "ada", "-n", "file"]
    tokens.run("ssh-keygen", *verify, "-s", "root/index.html.sig", stdin="hello")


def test_a_key_that_is_out_of_reach_is_named_and_the_others_stay(lab, tokens):
    tokens.add("inprocess")
    lab.daemon.kill()
    (lab.folder / "other.ref").write_text("no reference")
    done = tokens.run("ssh-keygen", "-D", tokens.module)
    assert done.stdout == f"{tokens.ssh_key('inprocess')} inprocess\n"
    assert "process.ref: no key daemon" in done.stderr
    assert "other.ref is not a key reference" in done.stderr


def test_the_labs_references_are_what_the_tool_prints(lab, monkeypatch):
    folder = lab.folder / ("x" * 90)  # so that a length takes two bytes
    folder.mkdir()
    for key in (lab.key, folder / "key.pem"):
        lab.ctl("keygen", key)
        monkeypatch.setattr(deployed, "key_argument", lambda _, key=key: str(key))
        printed = lab.ctl("reference", "--mode", "inprocess", "--key", key)
        assert "".join(reference_text(all_modes()["inprocess"]).split()) == "".join(printed.split())


def test_threads_share_the_key_through_either_interface(lab):
    site, client = Site(lab), build_key_client(lab.folder)
    environment = {**site.environment, "SMMLAB_KEYS": str(site.reference)}
    for words in (["provider", site.reference], ["pkcs11", lab.build / "smmlab-pkcs11.so"]):
        subprocess.run([client, *words, "50", "8"], env=environment, check=True, timeout=60)
    assert site.signatures() == 2 * 50 * 8


def test_a_signature_takes_hardly_more_instructions_than_through_the_provider(lab):
    site, client = Site(lab), build_key_client(lab.folder)
    environment = {**site.environment, "SMMLAB_KEYS": str(site.reference)}

    def each(*words):
        """Of the caller alone, as the signer is in the daemon. It is the same code for both."""
        totals = []
        for count in ("1", "101"):
            counting = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={lab.folder}/out"]
            done = subprocess.run(
                [*counting, client, *words, count, "0"], env=environment, capture_output=True
            )
            assert done.returncode == 0, done.stderr
            totals.append(int(re.search(rb"Collected : (\d+)", done.stderr)[1]))
        return (totals[1] - totals[0]) / 100

    provider, module = (
        each("provider", site.reference),
        each("pkcs11", lab.build / "smmlab-pkcs11.so"),
    )
    print(f"instructions for a signature: provider {provider:.0f}, PKCS#11 {module:.0f}")
    assert 0 < module <= 1.1 * provider
