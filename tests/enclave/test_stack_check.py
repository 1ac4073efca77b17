"""The stack check, on small programs from the real compiler and in the real build."""

import re
import shutil
import subprocess
import sys

import pytest

from smmlab.core.errors import LabError
from smmlab.core.places import ASSETS
from smmlab.firmware.build_root import make, run_in_root
from smmlab.firmware.sources import fetch_source, source_pins

FIRMWARE = ASSETS / "firmware-builds"
PRELUDE = """
#define FRAME(size) volatile char frame[size]; frame[0] = 0
void enclave_wipe_stack(void);
void work(void);
"""
CORE = """
void enclave_wipe_stack(void) { FRAME(100); }
void serve(void) { work(); enclave_wipe_stack(); }
"""
BY_POINTER = {
    "work": "extern void (*table[])(void); void work(void) { table[0](); }",
    "table": """
        static void shallow(void) {}
        static void deep(void) { FRAME(3000); }
        void (*table[])(void) = {shallow, deep};
    """,
}


def check(folder, sources, stack=0x4000, wiped=6144, reaches="", never_called="[]"):
    for name, text in {"core": CORE, **sources}.items():
        (folder / f"{name}.c").write_text(PRELUDE + text)
    flags = ["-m32", "-fno-pie", "-ffunction-sections", "-fcallgraph-info=su", "-g"]
    subprocess.run(["gcc", *flags, "-c", *folder.glob("*.c")], cwd=folder, check=True)
    (folder / "config").write_text(f"CONFIG_SMM_MODULE_STACK_SIZE={stack:#x}\n")
    (folder / "calls").write_text(f"never-called = {never_called}\n[reaches]\n{reaches}")
    options = ["--config=config", f"--wiped={wiped}", "--calls=calls", *folder.glob("*.o")]
    command = [sys.executable, FIRMWARE / "check-stack.py", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_both_limits_hold_to_the_byte_through_a_pointer(tmp_path):
    def with_limits(**limits):
        return check(tmp_path, BY_POINTER, reaches="work = ['table']", **limits)

    needed, depth = map(int, re.findall(r"at most (\d+)", with_limits().stdout))
    assert 3000 < depth < 3200
    assert needed == depth + 1024
    assert with_limits(stack=needed, wiped=depth).returncode == 0

    for done, cause in [
        (with_limits(stack=needed - 1), f"can need {needed} bytes of stack"),
        (with_limits(wiped=depth - 1), f"secrets can lie {depth} bytes deep"),
    ]:
        assert done.returncode == 1
        assert cause in done.stderr
        assert "serve > work > deep" in done.stderr


@pytest.mark.parametrize(
    ("sources", "options", "cause"),
    [
        ({"work": "void work(void) { work(); }"}, {}, "work can call itself"),
        ({"work": "int n; void work(void) { FRAME(n); }"}, {}, "work has a frame of unbounded"),
        ({}, {}, "serve calls work, whose stack use is unknown"),
        ({"core": "void work(void) {}"}, {}, "no work is followed by enclave_wipe_stack"),
        (BY_POINTER, {}, "table takes the address of deep"),
        (BY_POINTER, {"never_called": "['table']"}, "work calls through a pointer"),
    ],
)
def test_what_has_no_known_bound_is_refused(tmp_path, sources, options, cause):
    done = check(tmp_path, sources, **options)

    assert done.returncode == 1
    assert cause in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "file", "old", "new", "cause"),
    [
        (
            [],
            "enclave/enclave.mk",
            "WIPE ?= 6144",
            "WIPE ?= 32768",
            "bytes of stack, and has 32768",
        ),
        (
            ["-flibreboot/additions.mk", "added-files"],
            "firmware-builds/libreboot/coreboot.defconfig",
            "=0x8000",
            "=0x2000",
            "bytes of stack, and has 8192",
        ),
        (
            ["-flibreboot/additions.mk", "added-files"],
            "enclave/src/pc_noise.c",
            "uint32_t ticks = 0;",
            "volatile char deep[6000]; deep[0] = 0; uint32_t ticks = deep[0];",
            "6144 are wiped: enclave_generate_key > .* > read_clock",
        ),
        (
            ["-flibreboot/additions.mk", "added-files", "WORD_BITS=64"],
            "enclave/src/p256.c",
            "#define GROUP 8",
            "#define GROUP 16",
            "bytes of stack, and has 32768|6144 are wiped: .* > long_mode_call",
        ),
    ],
    ids=["coreboot", "libreboot", "wipe", "long mode"],
)
def test_the_real_build_stops(tmp_path, goal, file, old, new, cause):
    sources = {name: fetch_source(name).path for name in source_pins()}
    words = [f"{name.upper()}_DIR=/src/{name}" for name in sources]
    words += ["BOARD=q35", f"BUILD_ID={'0' * 16}", "BUILD=/build", "OUT=/out"]
    for name in ("enclave", "firmware-builds"):
        products = shutil.ignore_patterns("build", "out")
        sources[name] = shutil.copytree(ASSETS / name, tmp_path / name, ignore=products)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    out, log = tmp_path / "out", tmp_path / "log"
    out.mkdir()

    with pytest.raises(LabError):
        run_in_root(make("/src/firmware-builds", *goal, *words), sources=sources, out=out, log=log)

    assert re.search(cause, log.read_text())
    assert not list(out.iterdir())
