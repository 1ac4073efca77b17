"""The user's ansible.cfg and ANSIBLE_ variables, in the command line and without it."""

import json
import os

from tests.ansible.users_ansible import plain, play, write

SETTINGS = """\
  - debug:
      msg: >-
        forks {{ ansible_forks }},
        piped {{ lookup('config', 'pipelining', plugin_type='connection', plugin_name='ssh') }}.
"""
CALLBACK = """\
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NEEDS_ENABLED = 2.0, "aggregate", True
    def v2_playbook_on_stats(self, stats):
        open("told", "w").close()
"""


def test_the_home_configuration_counts_and_ours_only_fills_its_gaps(empty_lab, tmp_path):
    (empty_lab.root / "ansible.cfg").unlink()
    write(tmp_path / "callbacks/mine.py", CALLBACK)
    write(
        tmp_path / ".ansible.cfg",
        "[defaults]\nforks = 3\npipelining = false\ninventory = work.ini\n"
        "callback_plugins = callbacks\ncallbacks_enabled = mine\nstdout_callback = minimal\n",
    )
    write(tmp_path / "work.ini", "[linux]\nproduction\n")
    file = write(tmp_path / "mine.yml", play(SETTINGS))
    done = empty_lab.run("playbook", file, env={**os.environ, "HOME": str(tmp_path)})
    assert "forks 3, piped False." in done.stdout
    assert "vm1 | SUCCESS" in done.stdout
    assert "production" not in done.stdout
    assert "and not the inventory of" in done.stderr
    assert (empty_lab.root / "told").exists()


def test_a_command_keeps_its_own_collection_and_order_whatever_is_set(empty_lab, tmp_path):
    write(tmp_path / "old/ansible_collections/smmlab/lab/roles/power/tasks/status.yml", "- fail:\n")
    write(
        tmp_path / "mine.cfg",
        "[defaults]\ncollections_path = old\ncollections_scan_sys_path = false\n"
        "strategy = free\ntask_timeout = 600\nprivate_role_vars = true\n"
        "[tags]\nrun = other\n[inventory]\nhost_pattern_mismatch = error\n",
    )
    env = {**os.environ, "ANSIBLE_CONFIG": "mine.cfg"}
    done = empty_lab.run("status", "--json", env=env, cwd=tmp_path)
    assert json.loads(done.stdout)[0]["state"] == "off"
    assert f"The tags of {tmp_path}/mine.cfg are not used" in done.stderr


def test_a_lab_with_no_configuration_has_its_roles_in_any_playbook(empty_lab, tmp_path):
    (empty_lab.root / "ansible.cfg").unlink()
    write(empty_lab.root / "roles/mine/tasks/main.yml", "- debug: {msg: from the lab}\n")
    write(tmp_path / ".ansible/roles/mine/tasks/main.yml", "- fail:\n")
    file = write(empty_lab.root / "plays/mine.yml", play("  - import_role: {name: mine}\n"))
    done = empty_lab.run("playbook", file, env={**os.environ, "HOME": str(tmp_path)})
    assert "from the lab" in done.stdout


def test_a_setting_that_cannot_be_used_is_named(empty_lab):
    for name, said in {"ANSIBLE_NO_LOG": "no_log", "ANSIBLE_FORKS": "ANSIBLE_FORKS"}.items():
        assert said in empty_lab.run("status", env={**os.environ, name: "true"}, status=2).stderr


def test_plain_ansible_playbook_refuses_a_timeout_and_the_free_strategy(empty_lab):
    task = "  - smmlab.lab.tidy:\n"
    timed = play(f"{task}    timeout: 600\n    ignore_errors: true\n")
    write(empty_lab.root / "mine.yml", f"{timed}{play(task)}  strategy: free\n")
    said = plain(empty_lab.root, "ansible-playbook", "mine.yml", status=2)
    assert "a task timeout of 600 s" in said
    assert "the strategy free" in said
