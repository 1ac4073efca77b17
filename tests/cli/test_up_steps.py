"""The order of up's steps, by its own play over roles that only say that they ran."""

import re
import subprocess
import sys

import pytest
import yaml

from smmlab.core.places import ASSETS

STEPS = ["bench", "scan", "attest", "audit"]
# As in the real roles, a task for all hosts comes before the one for each.
ROLE = """
- {fail: {}, run_once: true, when: "failing == 'all/' + role_name"}
- {debug: {msg: "ran {{ role_name }} on {{ inventory_hostname }}."}}
- {fail: {}, when: "failing == inventory_hostname + '/' + role_name"}
"""
REPORT = "- {debug: {msg: ran report on all.}, run_once: true}"


def ran(folder, failing):
    for name, tasks in {**dict.fromkeys(STEPS, ROLE), "report": REPORT}.items():
        (folder / "roles" / name / "tasks").mkdir(parents=True)
        (folder / "roles" / name / "tasks/main.yml").write_text(tasks)
    (folder / "roles/server/tasks").mkdir(parents=True)
    for name in ("ready_to_measure", "ready_to_inspect"):
        (folder / f"roles/server/tasks/{name}.yml").write_text("[]")
    play = yaml.safe_load((ASSETS / "playbooks/site.yml").read_text())[-1]
    text = yaml.safe_dump([play], sort_keys=False)
    (folder / "site.yml").write_text(text.replace("smmlab.lab.", ""))
    (folder / "hosts.ini").write_text("[lab]\nspared audit_in_up=false\na\nb\n")
    argv = [sys.executable, "-m", "ansible.cli.playbook", "-i", "hosts.ini", "site.yml"]
    done = subprocess.run(
        [*argv, "-e", f"failing={failing}"],
        cwd=folder,
        env={"LC_ALL": "C.UTF-8", "ANSIBLE_HOME": str(folder), "ANSIBLE_GATHERING": "explicit"},
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2, done.stdout + done.stderr
    return re.findall(r"ran (\w+) on (\w+)\.", done.stdout)


@pytest.mark.parametrize("failing", ["a/bench", "a/audit", "all/bench", "all/scan"])
def test_a_failed_step_stops_no_other_and_the_report_comes_once_at_the_end(tmp_path, failing):
    *steps, last = ran(tmp_path, failing)
    taken = [step for step in STEPS if failing != f"all/{step}"]
    assert last == ("report", "all")
    for host in ("a", "b"):
        assert [step for step, where in steps if where == host] == taken
    assert [step for step, where in steps if where == "spared"] == taken[:-1]
    assert "report" not in dict(steps)
