"""The lab's builds of the server hold the firmware's own signer, in either word size."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from smmlab.firmware.apt import PINNED_RELEASE
from smmlab.firmware.libreboot.additions import build_additions
from smmlab.firmware.server import build_server
from smmlab.firmware.signer import build_signer
from tests.enclave import shipped_objects, test_against_openssl
from tests.server.run_make import SERVER

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can read a server's memory")
with_32_bits = pytest.mark.parametrize("lab", ["i686"], indirect=True)


@pytest.fixture(scope="session")
def i686_build():
    return build_server(PINNED_RELEASE, 32).path


def instructions(file, function, *options):
    command = ["objdump", f"--disassemble={function}", "--no-show-raw-insn", *options, file]
    return re.findall(r"(?m)^ *\w+:\t(\w+)", subprocess.check_output(command, text=True))


@pytest.mark.parametrize(
    ("bits", "archive", "machine"), [(32, "enclave.a", "i386"), (64, "wide.a", "x86-64")]
)
def test_the_code_is_the_firmwares(bits, archive, machine):
    firmware = build_additions(bits).path / "src/drivers/smmlab" / archive
    server = build_server(PINNED_RELEASE, bits).path / "smmlab-keyd"
    for function in ("sign_group", "enclave_p256_sign"):
        theirs = instructions(firmware, function)
        assert len(theirs) > 20
        assert instructions(server, function, f"-M{machine}") == theirs


def test_32_bit_signatures_equal_openssls_under_a_storm_of_signals(
    i686_build, tmp_path, monkeypatch
):
    objects = [i686_build / "obj/signer/i686.o", i686_build / "obj/base/fail.o"]
    inputs = [f"-I{SERVER}", Path(__file__).with_name("under_signals.c"), *objects]
    inputs += [build_signer(32).path / "signer.o", "-lcrypto"]
    monkeypatch.setitem(shipped_objects.BUILDS, "server-32", lambda _: inputs)
    test_against_openssl.check("server-32", tmp_path, test_against_openssl.random_requests(200, 1))


@with_32_bits
@pytest.mark.parametrize("mode", ["inprocess", "process"])
def test_confined_workers_sign_the_largest_batches_with_it(lab, mode):
    flags = lab.key_flags(mode)
    server = lab.serve(*flags, "--workers", "2", "--batch", "32")
    load = ["h2load", "-n80", "-c80", f"{server.url}/"]
    assert "80 succeeded, 0 failed" in subprocess.check_output(load, text=True, timeout=120)
    assert server.counters()["signer_word_bits"] == 32
    assert json.loads(lab.ctl("info", *flags))["word_bits"] == 32


def low_mappings(pid):
    """The start, end and rights of each that lies below 4 GiB."""
    rows = re.findall(r"(?m)^(\w{8})-(\w{8}) (...)", Path(f"/proc/{pid}/maps").read_text())
    return [(int(start, 16), int(end, 16), rights) for start, end, rights in rows]


@needs_root
@with_32_bits
def test_it_leaves_nothing_on_its_stack_and_no_writable_code(lab):
    server = lab.serve(*lab.key_flags("process"))
    assert server.get("/")[0] == 200
    pid = lab.daemon.process.pid
    mappings = low_mappings(pid)
    assert sorted(rights for _, _, rights in mappings) == ["---", "r--", "r-x", "rw-"]
    ((start, end, _),) = (each for each in mappings if each[2] == "rw-")
    with Path(f"/proc/{pid}/mem").open("rb") as memory:
        memory.seek(start)
        left = memory.read(end - start).replace(b"\0", b"")
    # The call's arguments, which are addresses and counts, and its digest.
    assert 0 < len(left) <= 24 + 32


@needs_root
@with_32_bits
def test_its_code_is_at_another_address_in_each_process(lab):
    places = set()
    for _ in range(3):
        daemon = lab.keyd()
        places |= {each for each in low_mappings(daemon.process.pid) if each[2] == "r-x"}
        daemon.stop()
    assert len(places) > 1


@with_32_bits
def test_a_process_with_no_room_for_it_says_so(lab, monkeypatch):
    source, library = lab.folder / "occupy.c", lab.folder / "occupy.so"
    source.write_text(
        "#include <sys/mman.h>\n__attribute__((constructor)) static void occupy(void)"
        "{ mmap((void *)0x7f000000, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0); }"
    )
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(library))
    assert "cannot map the 32-bit signer" in lab.refusal("ctl", "info", "--mode", "inprocess")
