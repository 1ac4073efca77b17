import re
import shutil
import subprocess
from pathlib import Path

import pytest

ENCLAVE = Path(__file__).parents[2] / "enclave"


def make(*arguments, folder=ENCLAVE):
    done = subprocess.run(["make", "-s", "-C", folder, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture
def copy(tmp_path):
    """The enclave and BearSSL at other paths, the first with a space."""
    bearssl = make("--eval", "where: ; @echo $(BEARSSL_DIR)", "where")
    shutil.copytree(ENCLAVE, tmp_path / "my enclave", ignore=shutil.ignore_patterns("build"))
    for part in ("inc", "src"):
        shutil.copytree(Path(bearssl, part), tmp_path / "bearssl" / part)
    return tmp_path


def hash_of(copy):
    return make("source-hash", f"BEARSSL_DIR={copy}/bearssl", folder=copy / "my enclave")


def test_every_c_test_passes_under_the_sanitizers(tmp_path):
    sources = "".join(path.read_text() for path in ENCLAVE.glob("tests/test_*.c"))
    wanted = re.findall(r"RUN\((\w+)\)", sources)

    passed = re.findall(r"^ok (\w+)$", make("-j2", "test", f"BUILD={tmp_path}"), re.MULTILINE)

    assert passed
    assert sorted(passed) == sorted(wanted)


def test_a_short_seeded_fuzz_run_is_clean_and_reaches_each_answer(tmp_path):
    # libFuzzer's path varies with addresses whatever the seed, so the rare answers get a start:
    # a request with one byte spoilt, and a request after damage to the vault.
    scripts = [[4, 1, 0, 1, offset, 0xEE] for offset in range(16)]
    scripts += [[3, 0, 0, 4, operation, 0] for operation in range(1, 5)]
    (tmp_path / "fuzz/corpus").mkdir(parents=True)
    for number, script in enumerate(scripts):
        (tmp_path / f"fuzz/corpus/{number}").write_bytes(bytes(script))
    command = ["make", "-s", "-j2", "-C", ENCLAVE, "fuzz", f"BUILD={tmp_path}"]
    done = subprocess.run(
        [*command, "FUZZ_RUNS=3000", "FUZZ_SEED=1"], capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert int(re.search(r"Done (\d+) runs", done.stderr)[1]) >= 3000  # it may overshoot
    assert int(re.search(r"signatures verified: (\d+)", done.stderr)[1]) > 0
    answers = re.search(r"answers by status: (.*)", done.stderr)[1].split()
    assert [status for status, count in enumerate(answers) if int(count)] == [0, 1, 2, 3, 4, 9]


def test_a_short_seeded_fuzz_run_of_the_monitor_is_clean(tmp_path):
    corpus = tmp_path / "with-monitor/fuzz/corpus"
    corpus.mkdir(parents=True)
    enrol, some_pages, damage = [3, 0, 0, 0], [4, 0, 0, 15], [0, 5, 0, 1]
    (corpus / "start").write_bytes(bytes(enrol + some_pages + damage + some_pages))
    make("-j2", "fuzz-monitor", f"BUILD={tmp_path}", "FUZZ_RUNS=1000", "FUZZ_SEED=1")
    assert len(list(corpus.iterdir())) > 10


def test_a_short_seeded_fuzz_run_of_the_sleep_guard_is_clean(tmp_path):
    corpus = tmp_path / "with-sleep-guard/fuzz/corpus"
    corpus.mkdir(parents=True)
    enrol, lock, unlock, delete = ([action, 0, 0] for action in (1, 2, 4, 5))
    (corpus / "start").write_bytes(bytes(enrol + lock + unlock + lock + delete))
    make("-j2", "fuzz-sleep-guard", f"BUILD={tmp_path}", "FUZZ_RUNS=100", "FUZZ_SEED=1")
    assert len(list(corpus.iterdir())) > 5


def test_the_source_hash_does_not_depend_on_paths(copy):
    assert re.fullmatch("[0-9a-f]{64}", hash_of(copy))
    assert hash_of(copy) == make("source-hash")


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("my enclave/src/key.c", True),
        ("my enclave/src/key.h", True),
        ("my enclave/include/enclave/mailslot.h", True),
        ("bearssl/src/hash/sha2small.c", True),
        ("bearssl/src/inner.h", True),
        ("my enclave/tests/support.c", False),
        ("bearssl/src/hash/md5.c", False),
    ],
)
def test_the_source_hash_covers_what_is_compiled_in(copy, name, counts):
    before = hash_of(copy)
    (copy / name).chmod(0o644)
    (copy / name).write_text("changed")

    assert (hash_of(copy) != before) == counts
