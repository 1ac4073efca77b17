"""The flags that the command line hands on to Ansible, and what it shows of a playbook."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import termios

import pytest

from smmlab.ansible.shown_command import shown_command
from smmlab.core.errors import UsageError
from smmlab.workflows.nightly.start import check_flags_in_files
from tests.ansible.users_ansible import encrypted, plain, play, write

SHOWN = """\
  - {name: Skipped, debug: {msg: never}, when: false}
  - name: Write the files
    copy: {dest: "{{ folder }}/{{ item }}", content: "{{ word }}\\n"}
    loop: [same, drifted]
    notify: Tell
  - {name: Warn, debug: {msg: "{{ lookup('fileglob', 'absent/*') }}"}}
  - {name: Left out, debug: {msg: never}, tags: slow}
  handlers:
  - {name: Tell, debug: {var: word}}
"""
SPY = """\
  - set_fact: {copied: "{{ secret }}"}
  - assert: {that: "secret == 'sesame'"}
  - shell: >-
      cat state/lock "$SMMLAB_LEASE_SET/holder" /proc/{{ lookup('pipe', 'echo $PPID') }}/cmdline
      > seen
    args: {chdir: "{{ inventory_dir }}"}
"""


def test_a_check_shows_each_change_with_its_item_and_diff_and_no_skipped_step(empty_lab, tmp_path):
    write(tmp_path / "mine.yml", play(SHOWN))
    write(tmp_path / "variables.yml", f"folder: {tmp_path}\n")
    write(tmp_path / "same", "new\n")
    drifted = write(tmp_path / "drifted", "old\n")
    flags = ["-e", "@variables.yml", "-e", "word=new", "--skip-tags", "slow", "--diff", "--check"]
    done = empty_lab.run("playbook", "mine.yml", *flags, cwd=tmp_path)
    lines = [re.sub(r" \(\d+ s\)", "", line).strip() for line in done.stdout.splitlines()]
    assert lines[:3] == ["Mine", "- Write the files", "vm1: would change drifted"]
    assert {"-old", "+new"} <= {*lines}
    assert lines[lines.index("- Tell") + 1] == "vm1: new"
    assert lines[-1] == "1 step would change something. Nothing was changed."
    assert not any(word in done.stdout for word in ("Skipped", "Left out", "never", "change same"))
    assert "Unable to find 'absent'" in done.stderr
    assert drifted.read_text() == "old\n"


def test_a_playbook_holds_the_lab_and_shows_no_variable_to_others(empty_lab):
    file = write(empty_lab.root / "mine.yml", play(SPY))
    empty_lab.run("playbook", file, "-e", "secret=sesame")
    seen = (empty_lab.root / "seen").read_text()
    assert seen.count("mine.yml -e ...") == 2
    assert "smmlab.ansible.launcher" in seen
    (log,) = empty_lab.logs.iterdir()
    assert "Lease the hosts" in log.read_text()
    assert "sesame" not in seen + log.read_text()


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("-e a=1 -e @file -l vm1", "-e ... -e @file -l vm1"),
        ("-ea=1 -vKe a=1 -vea=1", "-e... -vKe ... -ve..."),
        ("--extra-vars=a=1 --extra-vars a=1", "--extra-vars=... --extra-vars ..."),
        ("--extra a=1 --enrol vm1", "--extra ... --enrol vm1"),
    ],
)
def test_each_spelling_of_a_variable_is_hidden(typed, shown):
    assert shown_command("smmlab", typed.split()) == ["smmlab", *shown.split()]


def test_a_misspelt_tag_is_refused_but_one_in_an_included_file_is_not(empty_lab):
    write(empty_lab.root / "tasks/more.yml", "- {debug: {}, tags: [tuning]}\n")
    file = write(empty_lab.root / "mine.yml", play("  - include_tasks: tasks/more.yml\n"))
    said = empty_lab.run("playbook", file, "--tags", "tuning,tunning", status=2).stderr
    assert "has the tag 'tunning'. Did you mean tuning?" in said


def test_a_failed_item_is_named_by_its_own_error(empty_lab):
    task = "  - {name: Try, shell: 'echo {{ item }} is bad >&2; false', loop: [this]}\n"
    off = "- {hosts: vm, gather_facts: no, tasks: [{ping: {}, loop: [1, 2], when: is_off}]}\n"
    empty_lab.inventory.write_text("[vm]\nvm1 is_off=False\nvm2 is_off=True\n")
    file = write(empty_lab.root / "mine.yml", off + play(task))
    said = empty_lab.run("playbook", file, status=1).stderr
    assert said.count("vm2 has not been started") == 1
    assert 'vm1 failed at "Try"' in said
    assert "this is bad" in said


def test_a_loops_items_stay_out_of_the_log(empty_lab):
    loop = "debug: {msg: done}, loop: [{password: hunter2}]"
    tasks = f"  - {{{loop}}}\n  - {{{loop}, loop_control: {{loop_var: user}}}}\n"
    empty_lab.run("playbook", write(empty_lab.root / "mine.yml", play(tasks)))
    (log,) = empty_lab.logs.glob("*-mine.log")
    assert log.read_text().count('"done"') == 2
    assert "hunter2" not in log.read_text()


@pytest.fixture
def vaulted(empty_lab):
    write(empty_lab.root / "group_vars/lab.yml", encrypted("server_workers: 2\n", "sesame"))
    return empty_lab


def test_a_vault_opens_by_a_file_that_is_named_from_where_the_user_is(vaulted, tmp_path):
    assert "--ask-vault-pass" in vaulted.run("status", status=2).stderr
    wrong = write(tmp_path / "wrong", "barley\n")
    assert "does not open a vault" in vaulted.run("status", "--vault-id", wrong, status=2).stderr
    write(tmp_path / "password", "sesame\n")
    done = vaulted.run("status", "--json", "--vault-id", "mine@password", cwd=tmp_path)
    assert json.loads(done.stdout)[0]["state"] == "off"


def test_a_vault_opens_for_plain_ansible_playbook(vaulted):
    write(vaulted.root / "password", "sesame\n")
    plain(vaulted.root, "ansible-playbook", "smmlab.lab.status", "--vault-id", "password")


def test_a_command_with_several_playbooks_asks_once(vaulted):
    script = (
        "import sys; from smmlab.ansible.playbook import *\n"
        "for _ in 'ab':\n"
        "    flags = ['--ask-vault-pass', '--ask-become-pass']\n"
        "    assert not run_playbook(Lab(Path(sys.argv[1])), 'groups', {}, flags=flags).exit_status"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, vaulted.root],
        input="rootly\nsesame\n",
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Vault password") == done.stderr.count("BECOME password") == 1


def test_ctrl_c_at_a_prompt_gives_the_terminal_its_echo_back(empty_lab):
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", *empty_lab.command("status", "-K")]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        said = b""
        while b"password" not in said:
            said += os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("flag", ["--extra-vars=a=1", "--ask-become-pass", "--vault-id=a@prompt"])
def test_a_timer_takes_no_secret_as_an_argument_and_cannot_be_asked(flag):
    check_flags_in_files(["--extra-vars=@/a", "--vault-id=a@/b"], "a timer", can_ask=False)
    with pytest.raises(UsageError, match="file"):
        check_flags_in_files([flag], "a timer", can_ask=False)


@pytest.mark.slow
def test_a_night_opens_a_vault_or_says_that_it_cannot(empty_lab, tmp_path):
    empty_lab.inventory.write_text("[linux]\nbox\n")
    route = encrypted("ansible_ssh_executable: /bin/false\n", "sesame")
    write(empty_lab.root / "host_vars/box.yml", route)
    assert "no vault secrets" in empty_lab.run("nightly", status=1).stderr
    write(tmp_path / "password", "sesame\n")
    env = {**os.environ, "ANSIBLE_VAULT_PASSWORD_FILE": "password"}
    said = empty_lab.run("nightly", status=1, env=env, cwd=tmp_path).stderr
    assert "converge on box failed" in said
