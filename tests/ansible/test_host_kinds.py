"""The kinds of host, as plain ansible-playbook sees them."""

import json
import subprocess
import sys

from smmlab.core.places import ASSETS

INVENTORY = """\
[vm]
vm1 vm_host=box
[x200]
x200a
[t60]
t60a
[linux]
box
[clips]
pi
"""
PLAYBOOK = """\
- import_playbook: {playbooks}/groups.yml
- hosts: "{{{{ 'may_flash' | smmlab.lab.groups_where }}}}"
  gather_facts: false
  tasks:
    - group_by: key=flashed
- hosts: lab
  gather_facts: false
  vars_files:
    - {roles}/firmware/defaults/main.yml
    - {roles}/power/defaults/main.yml
    - {roles}/bench/defaults/main.yml
  tasks:
    - debug:
        msg: "{{{{ [firmware_board, firmware_source, power_driver, bench_load_host,
          'flashed' in group_names] }}}}"
"""


def ansible_playbook(folder, playbook, *arguments):
    argv = [sys.executable, "-m", "ansible.cli.playbook", "-i", "inventory.ini", playbook]
    return subprocess.run([*argv, *arguments], cwd=folder, input="", capture_output=True, text=True)


def test_the_controller_is_never_taken_for_another_host(tmp_path):
    """The step only reads, so nothing is done to this machine if a guard fails."""
    (tmp_path / "inventory.ini").write_text(
        "[vm]\nvm1\n[x200]\nx200a ansible_connection=local\n"
        "[linux]\nbox\nlocalhost ansible_port=2222\nme ansible_connection=local\n"
    )
    (tmp_path / "own.yml").write_text(
        "- hosts: all\n  gather_facts: false\n  connection: local\n"
        "  tasks:\n    - smmlab.lab.check_system: {server_modes: [none]}\n"
    )
    said = " ".join(ansible_playbook(tmp_path, "own.yml").stdout.split())
    for host in ("vm1", "x200a", "box"):
        assert f"session on {host} cannot honour the setting connection local" in said
    assert "name for the controller, so it cannot be in the group linux" in said
    assert "session on me cannot" not in said


def test_each_kind_has_its_defaults_and_a_play_can_choose_by_what_it_allows(tmp_path):
    (tmp_path / "inventory.ini").write_text(INVENTORY)
    text = PLAYBOOK.format(playbooks=ASSETS / "playbooks", roles=ASSETS / "roles")
    (tmp_path / "own.yml").write_text(text)
    done = ansible_playbook(tmp_path, "own.yml")
    assert done.returncode == 0, done.stdout + done.stderr
    shown = [part.partition("] => ") for part in done.stdout.split("ok: [")]
    found = {host: json.JSONDecoder().raw_decode(rest)[0]["msg"] for host, _, rest in shown if rest}
    assert found == {
        "vm1": ["q35", "coreboot", "qemu", "box", True],
        "x200a": ["x200", "", "manual", "x200a", True],
        "t60a": ["t60", "", "manual", "t60a", True],
        "box": ["", "stock", "manual", "box", False],
    }
