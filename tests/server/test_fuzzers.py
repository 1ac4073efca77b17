"""Short seeded runs. docs/server-testing.md has the long ones."""

import re

import pytest

from tests.server.run_make import SERVER, make_in

TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in SERVER.glob("fuzz/fuzz_*.c"))


@pytest.mark.parametrize("target", TARGETS)
def test_a_seeded_run_finds_nothing(build_folder, target):
    runs = 5000
    said = make_in(
        build_folder / "fuzzers",
        f"fuzz-{target}",
        f"FUZZ_RUNS={runs}",
        "FUZZ_SEED=1",
        "FUZZ_SECONDS=0",
    )
    assert int(re.search(r"Done (\d+) runs", said)[1]) >= runs
