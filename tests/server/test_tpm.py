"""Modes tpm and sealed against swtpm, with tpm2-tools as the second opinion."""

import json
import os
import secrets
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.measure.tools.tpm import TOOL
from smmlab.provision.tpm_quotes.quote import parse_quote
from tests.server.swtpm import daemon, keygen, start_swtpm
from tests.server.tpm_bus import recorded_bus

PARENT = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt"
CREATE, UNSEAL, START_SESSION = 0x153, 0x15E, 0x176
NO_KEY = 0x40000007
TRIAL_WITHOUT_CIPHER = bytes.fromhex("03 0010 000b")


@pytest.fixture
def tpm(lab, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # the TSS's loader keeps what it made
    lab.tpm_port = start_swtpm(lab, monkeypatch)
    return lab


def tools(lab, command):
    """With no resource manager, each tool leaves its objects behind."""
    done = subprocess.run(command.split(), cwd=lab.folder, capture_output=True)
    subprocess.run(["tpm2_flushcontext", "-t"], check=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def info(lab, mode):
    return json.loads(lab.ctl("info", "--mode", mode, "--key", lab.socket))


def public_of(scalar):
    key = ec.derive_private_key(int.from_bytes(scalar), ec.SECP256R1()).public_key()
    return key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint).hex()


def unseal(lab, mode):
    argv = [lab.build / "smmlab-tpm", "unseal", lab.folder / f"{mode}.key"]
    return subprocess.run(argv, input=bytes(32), capture_output=True, check=True).stdout


@pytest.mark.parametrize("mode", ["tpm", "sealed"])
def test_it_serves_and_keeps_its_key_over_a_restart(tpm, mode):
    keygen(tpm, mode)
    first = daemon(tpm, mode)
    server = tpm.serve("--mode", mode, "--key", tpm.socket, "--workers", "2")
    key = info(tpm, mode)
    assert [server.get("/")[2] for _ in range(5)] == [b"hello"] * 5
    assert info(tpm, mode)["signatures"] == key["signatures"] + 5
    assert (key["source_hash"] is None) == (mode == "tpm")
    first.kill()
    assert keygen(tpm, mode) == ""
    daemon(tpm, mode)
    assert info(tpm, mode)["public_key"] == key["public_key"]
    assert server.get("/")[2] == b"hello"


@pytest.mark.parametrize("mode", ["tpm", "sealed"])
def test_it_runs_alone_with_a_throwaway_key(tpm, mode):
    assert tpm.serve("--mode", mode).get("/")[2] == b"hello"


@pytest.mark.parametrize("lab", ["plain"], indirect=True)
def test_the_tpm_may_be_named_by_a_host_name(tpm, monkeypatch):
    monkeypatch.setenv("SMMLAB_TCTI", os.environ["SMMLAB_TCTI"].replace("127.0.0.1", "localhost"))
    assert tpm.serve("--mode", "sealed").get("/")[2] == b"hello"


def commands_showing(scalar, traffic):
    halves = (scalar[:16], scalar[16:])
    return {
        int.from_bytes(command[6:10])
        for command, response in traffic
        if any(half in command + response for half in halves)
    }


def test_the_sealed_key_never_crosses_the_bus_in_the_clear(tpm, monkeypatch):
    tcti, traffic = tpm.cleanup.enter_context(recorded_bus(tpm.tpm_port))
    monkeypatch.setenv("SMMLAB_TCTI", tcti)
    keygen(tpm, "sealed")
    scalar = unseal(tpm, "sealed")
    daemon(tpm, "sealed")
    assert tpm.serve("--mode", "sealed", "--key", tpm.socket).get("/")[2] == b"hello"
    assert info(tpm, "sealed")["public_key"] == public_of(scalar)
    assert {CREATE, UNSEAL} <= {int.from_bytes(command[6:10]) for command, _ in traffic}
    assert commands_showing(scalar, traffic) == set()

    # With no salt, a listener could work out a session's key from its nonces.
    starts = [command for command, _ in traffic if int.from_bytes(command[6:10]) == START_SESSION]
    unsalted = [command for command in starts if int.from_bytes(command[10:14]) == NO_KEY]
    assert len(starts) > len(unsalted)
    assert all(command.endswith(TRIAL_WITHOUT_CIPHER) for command in unsalted)


def test_a_key_sealed_in_the_clear_shows_on_the_bus_and_still_opens(tpm, monkeypatch):
    """This is how earlier releases sealed a key, and it proves that the search can find one."""
    tcti, traffic = tpm.cleanup.enter_context(recorded_bus(tpm.tpm_port))
    scalar = bytes(range(1, 33))
    (tpm.folder / "scalar").write_bytes(scalar)
    tools(tpm, f"tpm2_createprimary -C o -G ecc256:aes128cfb -a {PARENT} -c parent")
    tools(tpm, "tpm2_createpolicy --policy-pcr -l sha256:0,2 -L policy")
    sealing = "-a fixedtpm|fixedparent|noda -L policy -i scalar -u public -r private"
    tools(tpm, f"tpm2_create -T {tcti} -C parent {sealing}")
    tools(tpm, "tpm2_load -C parent -u public -r private -c key")
    tools(tpm, f"tpm2_unseal -T {tcti} -c key -p pcr:sha256:0,2")
    assert commands_showing(scalar, traffic) == {CREATE, UNSEAL}

    parts = [(tpm.folder / name).read_bytes() for name in ("public", "private")]
    (tpm.folder / "sealed.key").write_bytes(b"".join(parts))
    assert keygen(tpm, "sealed") == ""
    daemon(tpm, "sealed")
    assert info(tpm, "sealed")["public_key"] == public_of(scalar)


def test_each_change_of_firmware_keeps_its_own_old_key(tpm):
    keygen(tpm, "sealed")
    expected = {}
    for name in ("sealed.key.old", "sealed.key.old.2", "sealed.key.old.3"):
        expected[name] = (tpm.folder / "sealed.key").read_bytes()
        subprocess.run(["tpm2_pcrextend", f"0:sha256={'0' * 64}"], check=True)
        assert keygen(tpm, "sealed").endswith(f"/{name}\n")
    assert {path.name: path.read_bytes() for path in tpm.folder.glob("sealed.key.*")} == expected


def test_stock_tools_unseal_the_sealed_key_and_nothing_unseals_the_other(tpm):
    keygen(tpm, "tpm")
    keygen(tpm, "sealed")
    stored = (tpm.folder / "sealed.key").read_bytes()
    split = 2 + int.from_bytes(stored[:2])
    (tpm.folder / "public").write_bytes(stored[:split])
    (tpm.folder / "private").write_bytes(stored[split:])
    tools(tpm, f"tpm2_createprimary -C o -G ecc256:aes128cfb -a {PARENT} -c parent")
    tools(tpm, "tpm2_load -C parent -u public -r private -c key")
    scalar = tools(tpm, "tpm2_unseal -c key -p pcr:sha256:0,2")

    assert scalar not in stored
    assert (unseal(tpm, "sealed"), unseal(tpm, "tpm")) == (scalar, b"")
    daemon(tpm, "sealed")
    assert info(tpm, "sealed")["public_key"] == public_of(scalar)


def test_each_signature_needs_the_pcrs_and_other_firmware_gets_another_key(tpm):
    keygen(tpm, "sealed")
    stored = (tpm.folder / "sealed.key").read_bytes()
    service = daemon(tpm, "sealed")
    request = ("csr", "--mode", "sealed", "--key", tpm.socket, "--name", "x")
    assert "CERTIFICATE REQUEST" in tpm.ctl(*request)
    subprocess.run(["tpm2_pcrextend", f"2:sha256={'0' * 64}"], check=True)

    for _ in range(4):  # a TPM has room for three sessions, so none may be left open
        tpm.refusal("ctl", *request)
    assert service.log.read_text().count("policy check failed") == 4
    assert "another firmware" in keygen(tpm, "sealed")
    assert (tpm.folder / "sealed.key.old").read_bytes() == stored
    assert len(unseal(tpm, "sealed")) == 32


def test_another_tpm_gets_another_key_and_a_damaged_file_is_left_alone(tpm, monkeypatch):
    keygen(tpm, "tpm")
    start_swtpm(tpm, monkeypatch)
    assert "another TPM" in keygen(tpm, "tpm")
    assert "not a key of mode sealed" in tpm.refusal(
        "tpm", "keygen", "sealed", tpm.folder / "tpm.key"
    )
    before = tpm.key.read_bytes()
    assert "is not a TPM's key" in tpm.refusal("tpm", "keygen", "tpm", tpm.key)
    assert tpm.key.read_bytes() == before


def test_without_a_tpm_no_mode_falls_back(lab, monkeypatch):
    monkeypatch.setenv("SMMLAB_TCTI", f"device:{lab.folder}/absent")
    for mode in ("tpm", "sealed"):
        assert "no TPM 2.0" in lab.refusal("httpd", "--mode", mode, *lab.server_flags)


def test_each_operation_is_timed_and_only_the_debug_pcr_changes(tpm):
    before = tools(tpm, "tpm2_pcrread sha256").splitlines()
    for operation in TOOL.own_factors["operation"].examples:
        done = tpm.run("tpm", "time", operation, "1")
        assert done.returncode == 0, done.stderr
        assert json.loads(done.stdout)["calls"] >= 3
    changed = set(tools(tpm, "tpm2_pcrread sha256").splitlines()) - set(before)
    assert [line.split(b":")[0].strip() for line in changed] == [b"16"]


def test_our_reading_of_a_quote_agrees_with_the_tools(tpm):
    nonce = secrets.token_hex(32)
    quote = bytes.fromhex(json.loads(tpm.run("tpm", "quote", nonce).stdout)["quote"])
    (tpm.folder / "quote").write_bytes(quote)
    theirs, ours = tools(tpm, "tpm2_print -t TPMS_ATTEST quote").decode(), parse_quote(quote)
    assert f"extraData: {ours.nonce.hex()}\n" in theirs
    assert f"pcrDigest: {ours.digest.hex()}" in theirs
    assert (ours.nonce.hex(), ours.selection) == (nonce, [(0xB, 0xFF)])
