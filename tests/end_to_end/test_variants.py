"""Variants and bisection in the real VM, through the command line."""

import json
import signal
import subprocess
import time

import pytest

from smmlab.core.files import sha256_of
from smmlab.results.store import read_runs, run_folder
from tests.labs import new_lab
from tests.provision.variants.repository import Repository

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

INVENTORY = "[vm]\nvm1 server_modes=inprocess,smm vm_memory=512 vm_tpm=false\n"
SIGNING = "enclave/src/op_sign.c"
CHECK = "    if (status == MAILSLOT_OK)\n"
# About 2% of a handshake's instructions.
SLOWDOWN = "    for (volatile int turn = 0; turn < 9000; turn++)\n        ;\n"
COUNT = """
tool: h2load
metric: instructions
factors: {{mode: smm, variant: [{}]}}
fixed: {{concurrency: 1}}
baseline: {{variant: default}}
repetitions: 2
"""
NEVER_BOOTS = """\
--- /dev/null
+++ b/src/drivers/smmlab/reset.c
@@ -0,0 +1,4 @@
+#include <bootstate.h>
+#include <arch/io.h>
+static void turn_off(void *unused) { for (;;) outw(0x2000, 0x604); }
+BOOT_STATE_INIT_ENTRY(BS_PAYLOAD_LOAD, BS_ON_ENTRY, turn_off, NULL);
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with new_lab(tmp_path_factory.mktemp("variants") / "Ada's lab", INVENTORY) as lab:
        lab.run("up", "--no-run")
        yield lab


def state_of(lab):
    chip = sha256_of(lab.host_state("vm1") / "chip.bin")
    files = lab.ssh("cat /etc/smmlab/deployment.json; sha256sum /opt/smmlab/bin/*").stdout
    return chip, files, (lab.host_state("vm1") / "flash.json").read_text()


def edit(lab, name, old, new):
    path = lab.variants / name / "source" / SIGNING
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_32_bits_are_slower_and_the_host_is_left_as_it_was(lab):
    before = state_of(lab)
    (found,) = json.loads(lab.run("compare", "--variants", "default", "32-bit", "--json").stdout)
    assert [cell["outcome"] for cell in found["cells"]] == ["worse", "worse"]
    for cell in found["cells"]:
        assert cell["ratio"]["low"] > 1.1
        assert cell["functions"][0]["name"].startswith(("enclave_", "br_", "fiat_"))
    usual, narrow = found["builds"]
    assert usual["firmware"] != narrow["firmware"]
    assert usual["handler_bytes"] != narrow["handler_bytes"]
    assert [build["audit"]["firmware"] for build in found["builds"]] == [
        usual["firmware"],
        narrow["firmware"],
    ]
    assert state_of(lab) == before
    assert "Nothing would change" in lab.run("up", "--no-run", "--check").stdout


def test_an_edit_that_does_not_compile_is_refused_before_the_chip_is_touched(lab):
    lab.run("variant", "new", "typo")
    edit(lab, "typo", CHECK, "    no_such_name;\n" + CHECK)
    boot, runs = lab.ssh("cat /proc/sys/kernel/random/boot_id").stdout, read_runs(lab)
    said = lab.run("compare", "--variants", "default", "typo", status=2).stderr
    assert f" {SIGNING}:9:5: error: " in said
    assert lab.ssh("cat /proc/sys/kernel/random/boot_id").stdout == boot
    assert read_runs(lab) == runs


def test_a_dead_variant_is_rolled_back_and_an_interrupted_run_goes_on_as_it_began(lab):
    before = state_of(lab)
    lab.run("variant", "new", "slow")
    edit(lab, "slow", CHECK, SLOWDOWN + CHECK)
    (lab.variants / "dead/coreboot").mkdir(parents=True)
    (lab.variants / "dead/coreboot/off.patch").write_text(NEVER_BOOTS)
    lab.run("variant", "new", "dead")
    with (lab.variants / "dead/source/firmware-builds/glue/Makefile.mk").open("a") as stream:
        stream.write("ramstage-y += reset.c\n")
    (lab.experiments / "three.yml").write_text(COUNT.format("default, slow, dead"))
    known = {run.id for _, run in read_runs(lab)}
    command = lab.command("run", "three", "-e", "audit_in_up=false")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as running:
        new = []
        while not any(len(list(folder.read_samples())) > 2 for folder in new):
            assert running.poll() is None
            time.sleep(0.2)
            new = [folder for folder, run in read_runs(lab) if run.id not in known]
        running.send_signal(signal.SIGINT)
    assert running.returncode == 130
    name = new[0].path.name

    edit(lab, "slow", "9000", "99000")
    lab.run("run", "--resume", name, "-e", "audit_in_up=false", status=1)
    counts = {}
    for sample in run_folder(lab, name).read_samples():
        found = sample.metrics.get("instructions_smm") or sample.reason
        counts.setdefault(sample.factors["variant"], []).append(found)
    assert all("this variant does not boot" in reason for reason in counts["dead"])
    assert all(40_000 < each - counts["default"][0] < 90_000 for each in counts["slow"])
    assert list(map(len, counts.values())) == [2, 2, 2]
    assert state_of(lab)[:2] == before[:2]


def test_bisect_finds_two_percent_among_16_commits_of_which_one_does_not_build(lab, tmp_path):
    repository, before = Repository(tmp_path / "repository", real=True), state_of(lab)
    text, commits = (repository.path / SIGNING).read_text(), []
    for number in range(1, 17):
        body = text.replace(CHECK, SLOWDOWN + CHECK) if number >= 12 else text
        fault = "#error not finished\n" if number == 8 else ""
        files = {SIGNING: f"{fault}{body}/* {number} */\n"}
        commits.append(repository.commit(f"Number {number}", files))
    arguments = ["bisect", repository.first, "HEAD", "instructions", "--quick", "--mode", "smm"]
    arguments += ["--repository", repository.path]
    said = lab.run(*arguments).stdout
    print(said)
    assert f"{commits[7][:10]} is skipped: it does not build" in said
    assert f"The first bad commit is {commits[11]}" in said
    assert state_of(lab) == before
