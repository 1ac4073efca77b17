"""valgrind's taint check, on the object code that goes into the server and into the firmware."""

import re
import subprocess

import pytest

from tests.enclave.shipped_objects import BUILDS, linked

FOUND_A_LEAK = 99
VERDICT, PUBLIC_KEY, SIGNATURE = 1, 65, 64


@pytest.fixture(params=BUILDS)
def memcheck(request, tmp_path):
    def run(*options):
        program = linked("constant_time.c", request.param, tmp_path, *options)
        valgrind = ["valgrind", "--quiet", f"--error-exitcode={FOUND_A_LEAK}", program]
        return subprocess.run(valgrind, capture_output=True, text=True)

    return run


def test_no_branch_or_address_depends_on_the_key(memcheck):
    done = memcheck()

    assert done.returncode == 0, done.stderr
    _, info, public_key, signing = (
        [int(size) for size in re.findall(r"declassified (\d+)", part)]
        for part in done.stderr.split("operation")
    )
    assert info == public_key == [VERDICT]
    # The key is whole, each nonce is twice in range and the same, and three equations hold.
    each = [*[VERDICT] * 3, SIGNATURE]
    assert signing == [*[VERDICT] * 7, *each, *each, VERDICT]
    sizes = set(map(int, re.findall(r"declassified (\d+)", done.stderr)))
    assert sizes == {VERDICT, PUBLIC_KEY, SIGNATURE}


def test_a_branch_on_the_nonce_is_found(memcheck):
    done = memcheck("-DBRANCHING_NEGATION", "-Wl,--wrap=enclave_curve_negate_y_if")

    assert done.returncode == FOUND_A_LEAK
    signing = done.stderr.rpartition("operation")[2]
    assert re.search(r"Conditional jump.*\n.* __wrap_enclave_curve_negate_y_if ", signing)


def test_the_taint_reaches_the_signature(memcheck):
    done = memcheck("-DKEEP_RESULTS_SECRET")

    assert done.returncode == FOUND_A_LEAK
    assert "Uninitialised byte(s) found" in done.stderr.rpartition("operation")[2]
