"""Two operations with one number fail the build, and the message gives the number."""

import subprocess
import sys

import pytest

from tests.sources import copy_of_the_project

OPERATION = '#include "operation.h"\n\nOPERATION({}, {}, 0, 0)\n{{\n    return MAILSLOT_OK;\n}}\n'


def project_with(folder, **numbers):
    project = copy_of_the_project(folder / "sources")
    for name, number in numbers.items():
        (project / f"enclave/src/op_{name}.c").write_text(OPERATION.format(name, number))
    return project


def test_the_server_does_not_build_until_each_number_is_used_once(tmp_path):
    project = project_with(tmp_path, first="0x80", second="128", third="4")
    make = ["make", "-s", "-C", project / "server", "CFLAGS=-O0", "build/smmlab-keyd"]

    done = subprocess.run(make, capture_output=True, text=True)

    assert done.returncode != 0
    for named in ("number_128'", "op_first.o", "op_second.o", "number_4'", "op_sign.o"):
        assert named in done.stderr

    (project / "enclave/src/op_second.c").unlink()
    (project / "enclave/src/op_third.c").unlink()
    subprocess.run(make, check=True)


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_no_rom_is_built_with_a_number_that_the_enclave_or_its_flavour_has(tmp_path, monkeypatch):
    project = project_with(tmp_path, first="4", second="0x101")
    monkeypatch.setenv("PYTHONPATH", str(project))
    build = [sys.executable, "-m", "smmlab", "firmware", "q35", "--flavour", "delay"]

    done = subprocess.run(build, cwd=project, capture_output=True, text=True)

    assert done.returncode != 0
    for number in (4, 0x101):
        assert f"multiple definition of `enclave_operation_number_{number}'" in done.stderr
