"""Real nights on a VM, built from a git ref, until a commit adds 0.5% to a handshake."""

import json
import os
import subprocess

import pytest

from smmlab.results.nights import read_nights
from tests.report.made_up import words
from tests.sources import copy_of_the_project

BEFORE = "    enum mailslot_status status =\n        enclave_key_sign("
# 16,000 instructions, of the 3.2 million in a handshake.
DELAY = """\
    unsigned spin = 8000;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(spin) : : "cc");
"""


def commit(repository):
    for arguments in (
        ["add", "-A"],
        ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "t"],
    ):
        subprocess.run(["git", *arguments], cwd=repository, check=True)


@pytest.mark.vm
@pytest.mark.slow
@pytest.mark.timeout(5400)
def test_a_slowed_signer_is_flagged_with_its_firmware(empty_lab, web, tmp_path):
    lab, repository = empty_lab, copy_of_the_project(tmp_path / "sources")
    subprocess.run(["git", "init", "-qb", "main"], cwd=repository, check=True)
    commit(repository)
    lab.inventory.write_text("[vm]\nvm1\n")
    settings = "experiments: instructions\nquick: true\n"
    settings += f"ref: main\nrepository: {repository}\nwebhook: {web.address}\n"
    bare = {"PATH": "/usr/bin:/bin"} | {
        name: value
        for name, value in os.environ.items()
        if name in ("HOME", "XDG_CACHE_HOME", "PYTHONPATH")
    }

    def night(status=0, more="scan: off\naudit: off"):
        (lab.root / "nightly.yml").write_text(settings + more)
        return lab.run("nightly", status=status, env=bare, cwd="/")

    night(more="scan: quick")
    stages = {each.stage for each in read_nights(lab)[0].verdicts if each.status == "passed"}
    assert stages == {
        "tidy",
        "converge",
        "health",
        "measure",
        "scan",
        "audit",
        "attest",
        "report",
        "check",
    }
    normal = lab.status()["firmware"]
    source = repository / "enclave/src/op_sign.c"
    assert source.read_text().count(BEFORE) == 1
    source.write_text(source.read_text().replace(BEFORE, DELAY + BEFORE))
    assert "No change since the night before" in night().stdout
    assert lab.status()["firmware"] == normal  # the edit is not committed

    commit(repository)
    print(night(status=1, more="scan: off").stderr)
    changed = f"firmware: {normal} -> {lab.status()['firmware']}"
    regressions = json.loads(lab.run("check", "--json", status=1).stdout)["regressions"]
    (found,) = (each for each in regressions if each["factors"]["mode"] == "smm")
    assert (found["provisional"], found["run"]) == (False, read_nights(lab)[-1].runs[0])
    assert found["change"] == pytest.approx(0.005, abs=0.0015)
    assert changed in found["changed"]
    assert not any(each["factors"]["mode"] == "nginx" for each in regressions)
    (hook,) = (json.loads(body) for _, _, body, _ in web.requests)
    assert f"Changed then: {changed}" in hook["text"]
    assert "Changed then: commit: " in hook["text"]
    assert (hook["figures"][0]["judgement"], hook["verdict"]) == ("changed", "1 regression")
    top = words(lab.results / "report/index.html")
    assert "UTC: 1 regression." in top
    assert "not searched" not in top
