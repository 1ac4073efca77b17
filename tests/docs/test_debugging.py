"""Follows the manual's way to trace an SMI. The firmware's own first request is enough."""

import subprocess

import pytest

from tests.docs.pages import blocks
from tests.sources import copy_of_the_project


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_a_traced_handler_writes_to_the_serial_port(empty_lab, tmp_path, monkeypatch):
    copy = copy_of_the_project(tmp_path / "sources")
    (block,) = (each for each in blocks("c") if "trace.h" in each.text)
    include, _, calls = block.text.partition("\n")
    handler, served = copy / "firmware-builds/glue/smm.c", "enclave_serve(slot);\n"
    handler.write_text(f"{include}\n{handler.read_text().replace(served, served + calls)}")
    monkeypatch.setenv("PYTHONPATH", str(copy))
    empty_lab.run("firmware", "q35")

    argv = ["timeout", "120", "qemu-system-x86_64", "-nodefaults", "-machine", "q35,smm=on"]
    argv += ["-drive", "if=pflash,format=raw,readonly=on,file=coreboot.rom"]
    argv += ["-display", "none", "-serial", "stdio"]
    folder, said = empty_lab.firmware / "q35", b""
    with subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as vm:
        while b"smmlab: enclave" not in said and (line := vm.stdout.readline()):
            said += line
        vm.terminate()
    assert b"operation 0000000" in said
    assert b"status 00000000\r\n" in said
    assert b"enclave ready" in said
