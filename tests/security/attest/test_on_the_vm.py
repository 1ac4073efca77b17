import json
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from smmlab.core.modes import TPM_PROGRAM as TPM
from smmlab.hosts.deployed import CTL
from smmlab.results.nights import read_nights
from tests.report.made_up import words

EXTEND = (
    'python3 -c \'import hashlib, sys; tpm = open("/dev/tpmrm0", "r+b", 0); '
    'tpm.write(bytes.fromhex("8002 00000041 00000182 00000006 00000009 40000009 0000 00 0000'
    ' 00000001 000b") + hashlib.sha256(bytes.fromhex(sys.argv[1])).digest()); '
    "assert tpm.read(4096)[6:10] == bytes(4)' "
)
SOFTWARE_KEY = "--mode openssl --key /etc/smmlab/keys/openssl.key"


def attest(lab, *arguments, status):
    (found,) = json.loads(lab.run("attest", "--json", *arguments, status=status).stdout)
    marks = {True: "y", False: "N", None: "?"}
    return "".join(marks[check["holds"]] for check in found["checks"]), found


@contextmanager
def software_key_on_the_enclaves_port(lab):
    lab.ssh(
        "systemctl stop smmlab@smm && systemd-run --unit=impostor --service-type=notify "
        f"/opt/smmlab/bin/smmlab-httpd {SOFTWARE_KEY} --listen 0.0.0.0:8444 --root /srv/smmlab"
    )
    try:
        yield
    finally:
        lab.ssh("systemctl stop impostor && systemctl start smmlab@smm")


@pytest.mark.vm
def test_the_vm_passes_and_the_report_says_so(vm_lab):
    before = set(vm_lab.results.glob("*"))
    try:
        checks, found = attest(vm_lab, status=0)
        assert (checks, found["outcome"], found["emulated"]) == ("yyyyy", "passed", True)
        assert found["build_id"] in vm_lab.status()["firmware"]
        page = words(vm_lab.results / "report/index.html")
        assert "Attestation passed on vm1 (emulated)." in page
    finally:
        for folder in set(vm_lab.results.glob("*")) - before:
            shutil.rmtree(folder)


@contextmanager
def software_key_in_the_enclaves_requests(lab):
    """A new one, and no deployed file is altered, so that only the quote can tell."""
    wrapper = "/usr/local/bin/timeout"  # through which the lab starts each command
    swap = "csr --mode smm --key ??/csr --mode openssl --key /root/swapped.key"
    script = f'#!/bin/bash\nexec /usr/bin/timeout "${{@/{swap}}}"\n'
    lab.ssh(
        f"{CTL} keygen /root/swapped.key && "
        f"printf %s {shlex.quote(script)} >{wrapper} && chmod +x {wrapper}"
    )
    try:
        yield
    finally:
        lab.ssh(f"rm {wrapper} /root/swapped.key")


@pytest.mark.vm
def test_a_software_key_in_the_enclaves_place_gets_no_certificate(vm_lab):
    before = vm_lab.ssh("cat /etc/smmlab/smm.crt").stdout
    certificate = x509.load_pem_x509_certificate(before.encode())
    assert certificate.not_valid_after_utc < datetime.now(UTC) + timedelta(days=7)

    with software_key_in_the_enclaves_requests(vm_lab):
        refused = vm_lab.run("run", "--quick", "handshake", status=1)

    said = " ".join((refused.stdout + refused.stderr).split())
    assert "the key of mode smm gets no certificate" in said
    assert "PCR 6 is not what the firmware would have left" in said
    assert vm_lab.ssh("cat /etc/smmlab/smm.crt").stdout == before


def assert_a_night_fails_only_its_attestation(lab):
    settings = "experiments: tpm\nquick: true\nscan: off\naudit: off\n"
    (lab.root / "nightly.yml").write_text(settings)
    lab.run("nightly", status=1)
    (failure,) = read_nights(lab)[-1].failures
    assert (failure.stage, failure.host) == ("attest", "vm1")
    assert "PCR 6" in failure.detail


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_each_lie_fails_and_a_new_boot_passes(empty_lab):
    lab = empty_lab
    lab.inventory.write_text("[vm]\nvm1 server_modes=openssl,smm,sealed,tpm\n")
    lab.run("up", "--no-run")
    keys = {
        m: lab.ask(f"info --mode {m} --key /run/smmlab-tpm-{m}/key.sock") for m in ("tpm", "sealed")
    }

    lab.ssh(
        f"{TPM} quote 00 >/root/old && mv {TPM} /root/real && printf '%s\\n' '#!/bin/sh' "
        f"'[ $1 != quote ] || exec cat /root/old' 'exec /root/real $*' >{TPM} && chmod +x {TPM}"
    )
    assert attest(lab, status=1)[0] == "yN???"
    lab.ssh(f"mv /root/real {TPM}")

    with software_key_on_the_enclaves_port(lab):
        assert attest(lab, status=1)[0] == "yyyyN"
        lab.ssh(EXTEND + lab.ask(f"info {SOFTWARE_KEY}")["public_key"])
        assert attest(lab, status=1)[0] == "yyNyN"
    assert "Attestation of vm1 (emulated) failed" in words(lab.results / "report/index.html")
    assert_a_night_fails_only_its_attestation(lab)

    # The nearest other ROM: every stage is the same, and SeaBIOS finds one more file.
    other, extra = shutil.copy(lab.firmware / "q35/coreboot.rom", lab.root), lab.root / "extra"
    extra.write_bytes(bytes(8))
    add = ["add", "-f", extra, "-n", "etc/boot-menu-wait", "-t", "raw"]
    subprocess.run(["cbfstool", other, *add], check=True)
    lab.run("flash", "--rom", other)
    lab.run("run", "--quick", "tpm")  # which certifies the new boot's key
    checks, found = attest(lab, status=1)
    assert checks == "yyyNy"
    assert "another ROM has booted" in found["reason"]
    for mode, is_kept in (("tpm", True), ("sealed", False)):
        now = lab.ask(f"info --mode {mode} --key /run/smmlab-tpm-{mode}/key.sock")
        assert (now["public_key"] == keys[mode]["public_key"]) == is_kept

    lab.run("down")
    (lab.host_state("vm1") / "tpm2-00.permall").unlink()
    refused = lab.run("up", "--no-run", status=1)
    assert "attest --enrol" in refused.stdout + refused.stderr
    assert attest(lab, status=1)[0] == "N????"
    assert attest(lab, "--enrol", status=1)[0] == "yyyyN"  # its server has no certificate yet
    lab.run("up", "--no-run")
    assert attest(lab, status=0)[0] == "yyyyy"

    lab.inventory.write_text("[vm]\nvm1 server_modes=openssl,smm,sealed,tpm vm_tpm=no\n")
    lab.run("up", "--no-run")
    assert attest(lab, status=0)[1]["outcome"] == "not available"
    states = {each["mode"]: each["state"] for each in lab.status()["modes"]}
    assert [states[mode] for mode in ("smm", "sealed", "tpm")] == ["active", *["not available"] * 2]
