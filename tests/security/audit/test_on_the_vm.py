import base64
import json
import secrets
import shutil
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from smmlab.hosts.kinds import Laptop, Vm
from smmlab.hosts.shell import Session
from smmlab.hosts.vm.network import ssh_config
from smmlab.security.audit.audit_host import audit_host
from smmlab.security.audit.digests import ram_by_digests
from smmlab.security.audit.hypervisor import open_hypervisor
from smmlab.security.audit.key_search import Search
from smmlab.security.audit.probe import PROGRAM, Probe
from tests.security.audit.audits import REGISTERS, SOUND, locks, matrix, newest

pytestmark = pytest.mark.vm

# Where a file starts on the disk, by the ioctl FIBMAP.
FIRST_BLOCK = """
import fcntl, os, sys
block = int.from_bytes(fcntl.ioctl(open(sys.argv[1]), 1, bytes(4)), "little")
print(block * os.statvfs(sys.argv[1]).f_bsize)
"""


@contextmanager
def host_of(lab, *, kind=Vm):
    with Session("vm1", ["ssh", "-F", str(ssh_config(lab, "vm1")), "vm1", "sh"]) as shell:
        yield kind(lab, "vm1", "", shell, print, None)


@pytest.fixture
def lab(vm_lab):
    before = set(vm_lab.results.glob("*"))
    yield vm_lab
    for folder in set(vm_lab.results.glob("*")) - before:
        shutil.rmtree(folder)


def test_each_key_is_found_exactly_where_its_mode_says(lab):
    files = set(lab.host_state("vm1").iterdir())
    printed = lab.run("audit", "--json").stdout

    assert matrix(printed) == SOUND
    assert [len(row["locks"]) for row in json.loads(printed) if "locks" in row] == [7]
    audit = newest(lab)
    assert locks(audit) == {
        "D_LCK is set": True,
        "D_LCK resists a write": True,
        "TSEG is hidden": True,
        "SMRR covers TSEG": None,
        "Flash is write-protected": True,
        "ROM has every protection": True,
        "Entropy is healthy": True,
    }
    _, root, bus, dram = audit.matrix["smm"]
    assert bus.searched_bytes == dram.searched_bytes == 1 << 30 < root.searched_bytes
    assert [place.split()[0] for place in dram.places] == ["TSEG"]
    (unsealed,) = audit.matrix["sealed"][1].places
    assert unsealed.startswith("what the TPM unseals for root")
    assert "vm1 (emulated)" in (lab.results / "report/index.html").read_text()
    assert lab.ssh(REGISTERS).stdout.split() == ["1a", "39"]
    assert set(lab.host_state("vm1").iterdir()) == files

    key = load_pem_private_key(lab.ssh("cat /etc/smmlab/keys/process.key").stdout.encode(), None)
    scalar = key.private_numbers().private_value.to_bytes(32)
    written = [path for top in (lab.results, lab.logs) for path in top.rglob("*") if path.is_file()]
    everything = b"".join([printed.encode(), *(path.read_bytes() for path in written)])
    assert not Search({"key": scalar}).first_matches(everything)
    assert scalar.hex().encode() not in everything


def test_the_probe_and_the_controller_agree_on_digests_so_few_pages_are_sent(lab):
    span, sent = range(1 << 20, 256 << 20), []

    class Counting(Probe):
        def scattered_ram(self, spans):
            sent.extend(spans)
            return super().scattered_ram(spans)

    with host_of(lab) as host, open_hypervisor(host) as hypervisor:
        pieces = list(ram_by_digests(Counting(host.shell), hypervisor.physical, span))
    assert sum(len(piece.data) + piece.zero_bytes for piece in pieces) == len(span)
    assert sum(map(len, sent)) < sum(len(piece.data) for piece in pieces) / 2


def test_the_probe_reads_a_register_and_names_bad_input(lab):
    chip = (lab.host_state("vm1") / "chip.bin").read_bytes()
    with host_of(lab) as host:
        assert Probe(host.shell).word(0xFFFFFFF0).to_bytes(4, "little") == chip[-16:-12]
        assert list(Probe(host.shell).process(1 << 30, "gone")) == []
        for arguments, said in {
            "": "usage:",
            "ram 0": "usage:",
            "ram 1 4096": "not a multiple of 4096",
            "ram 0 4096 0": "usage:",
            "digests 0 4096": "expected a salt",
            "process -1": "not a number",
            "word 2": "32-bit word",
            "smram 0 0x1000000": "no TSEG is larger",
            "masked /etc/hostname": "expected a pad",
        }.items():
            done = host.shell.run([PROGRAM, *arguments.split()])
            assert (done.status, done.output) == (2, b"")
            assert said in done.stderr


@pytest.mark.slow
def test_reading_a_key_file_plants_nothing_where_cat_does(lab):
    secret, path = secrets.token_bytes(32), "/root/audit-test.key"
    text = base64.b64encode(secret) + b"\n"
    with host_of(lab) as host, open_hypervisor(host) as hypervisor:

        def in_memory():
            search = Search({"secret": secret})
            return any(search.first_matches(piece.data) for piece in hypervisor.bus())

        # Written into the disk from outside, so that the guest has never held it.
        marker = secrets.token_hex(len(text))[: len(text)]
        lab.ssh(f"printf {marker} | dd of={path} conv=fsync && dd if={path} iflag=nocache count=0")
        try:
            (block,) = host.shell.run(["python3", "-c", FIRST_BLOCK, path]).check().stdout.split()
            with (lab.host_state("vm1") / "disk.img").open("r+b") as disk:
                disk.seek(int(block))
                assert disk.read(len(text)) == marker.encode()
                disk.seek(int(block))
                disk.write(text)
            assert Probe(host.shell).secret_file(path) == text
            assert not in_memory()
            assert host.shell.run(["cat", path]).output == text
            assert in_memory()
        finally:
            lab.ssh(f"rm {path}")


@pytest.mark.slow
def test_a_host_that_cannot_be_seen_from_outside_gives_null_and_its_locks(lab):
    with host_of(lab, kind=Laptop) as laptop:
        audit = audit_host(laptop, flashed_from_inside=True)
    found = {mode: [each.found for each in row] for mode, row in audit.matrix.items()}
    software = {mode: [*row[:2], None, None] for mode, row in SOUND.items()}
    assert found == software | {"smm": [None] * 4, "tpm": [None] * 4}
    assert all(each.reason for each in audit.findings if each.found is None)
    assert audit.problems == []
    assert locks(audit)["D_LCK resists a write"] is locks(audit)["TSEG is hidden"] is True
