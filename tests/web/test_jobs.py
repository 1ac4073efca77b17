"""Real commands, in labs whose hosts never answer."""

import html
import os
import re
import shlex
import signal
import subprocess
import time

from smmlab.ansible.lab_lock import lab_holder, lock_lab
from smmlab.web import jobs
from tests.end_to_end.faults.room import until
from tests.labs import SMMLAB, DrivenLab
from tests.provision.flash import roms
from tests.provision.flash.rig import Laptop
from tests.results.fake_runs import fill, new_run
from tests.web.client import Client


def says(client, address, text):
    return until(lambda: text in (page := client.get(address)).words and page)


def test_a_second_start_waits_and_another_server_can_stop_it(client, lab):
    with lock_lab(lab, wait=0, exclusive=True):
        assert lab_holder(lab).process == os.getpid()
        assert "It waits, as the lab is in use" in client.post("/experiments/tpm").words
        client.post("/activity", {"command": "down"})
        says(client, "/activity/1", "Waiting, as")
        later = Client(lab)
        later.post("/activity/1/stop")
        says(later, "/activity", "smmlab run tpm stopped")
        assert "smmlab down waiting" in later.get("/activity").words
    says(client, "/activity", "smmlab down finished")
    assert lab_holder(lab) is None


def test_waiting_commands_keep_their_order_though_one_is_stopped(client, lab):
    with lock_lab(lab, wait=0, exclusive=True):
        first, stopped, last = (jobs.start_job(lab, ["down"]) for _ in range(3))
        says(client, "/activity/1", "Waiting, as")
        stopped.stop()
        says(client, "/activity/2", "stopped")
        os.killpg(first.record.process.pid, signal.SIGSTOP)
    time.sleep(2)
    assert last.output == ""
    os.killpg(first.record.process.pid, signal.SIGCONT)
    says(client, "/activity/3", "finished")
    assert first.state(None) == "finished"


def test_an_experiment_that_a_waiting_command_names_is_not_saved(client, lab):
    edit = "/experiments/tpm/edit"
    fields = client.get(edit).fields | {"repetitions": "7", "save": "1"}
    with lock_lab(lab, wait=0, exclusive=True):
        client.post("/experiments/tpm")
        assert "would measure this change" in client.post(edit, fields).errors["name"]
        client.post(edit, fields | {"name": "other.yml"})
    assert [path.name for path in lab.experiments.glob("*.yml")] == ["other.yml"]


def test_the_hosts_are_asked_again_after_a_command_that_no_page_watched(client, lab, monkeypatch):
    host = DrivenLab(lab.root).status()
    monkeypatch.setattr("smmlab.web.pages.hosts._look", lambda _: ([{**host}], [], ""))
    assert "No host is up" in client.get("/experiments/tpm").words
    with lock_lab(lab, wait=0, exclusive=True):
        host["state"] = "up"
    assert "No host is up" not in client.get("/experiments/tpm").words


def test_a_run_from_a_terminal_shows_and_is_not_ours_to_stop(client, lab):
    older = fill(new_run(lab, experiment="transitions"), lambda _, n: 1 if n == 1 else None)
    with lock_lab(lab, wait=0, exclusive=True):
        folder = fill(new_run(lab, experiment="tpm"), lambda _, n: 5 if n == 1 else None)
        page = says(client, "/activity", "vm1: 9 of 18 samples")
        assert "started outside this page" in page.words
        assert folder.path.name in page.words
        assert older.path.name not in page.words
        assert "<button" not in page.html
        assert "Resume" not in client.get(f"/runs/{folder.path.name}").words
    says(client, f"/runs/{folder.path.name}", "Resume")


def test_a_command_that_has_ended_shows_the_run_that_it_measured_last(client, lab):
    begun, unbegun = (new_run(lab, experiment=name) for name in ("tpm", "transitions"))
    os.utime(unbegun.path / "run.json", (1, 1))
    fill(begun, lambda _, n: 5 if n == 1 else None)
    job = jobs.start_job(lab, ["down"])
    says(client, "/activity/1", "finished")
    (job.folder / "output.txt").write_text(f"{begun.path.name}, {unbegun.path.name}\n")
    said = client.get("/activity/1").words
    assert f"Samples of {begun.path.name} vm1: 9 of 18 samples" in said
    assert f"Its other runs: {unbegun.path.name}" in said


def test_too_many_starts_are_refused_and_a_killed_one_is_named(client, lab, monkeypatch):
    monkeypatch.setattr(jobs, "_MOST_AT_ONCE", 1)
    with lock_lab(lab, wait=0, exclusive=True):
        client.post("/activity", {"command": "down"})
        assert "Stop one first" in client.post("/activity", {"command": "down"}).words
        (job,) = jobs.list_jobs(lab)
        os.killpg(job.record.process.pid, signal.SIGKILL)
        says(client, "/activity/1", "It was ended from outside")


def test_the_first_page_names_each_host_and_shows_a_laptops_command(client, lab):
    lab.inventory.write_text(
        "[vm]\nvm1\n[x200]\nold firmware_source=stock ansible_ssh_executable=/bin/false\n"
    )
    page = client.get("/")
    for said in ("Bring the lab up.", "vm1 (emulated) off", "Lease free", "old unreachable"):
        assert said in page.words
    assert page.words.count("up --no-run --yes --limit") == 1
    assert "--limit old" in page.words
    lab.host_state("vm1").mkdir(parents=True, exist_ok=True)
    (lab.host_state("vm1") / "console.log").write_bytes(b"x" * 99_999 + b"\x1b[1m<b>up\xff\r\n")
    console = client.get(page.link("vm1/console"))
    assert "x&lt;b&gt;up\ufffd\n" in console.html
    assert "The start is left out" in console.words


def test_a_locked_host_shows_its_guesses_and_the_command_that_unlocks_it(client, lab, monkeypatch):
    guard = {"state": "locked", "guesses_left": 2}
    locked = DrivenLab(lab.root).status() | {"state": "locked", "sleep_guard": guard}
    monkeypatch.setattr("smmlab.web.pages.hosts._look", lambda _: ([locked], [], ""))
    words = client.get("/").words
    assert "Sleep guard locked" in words
    assert "Guesses left 2" in words
    assert " wake in a terminal" in words


def test_a_fault_in_the_inventory_is_shown(client, lab):
    lab.inventory.write_text("[vm]\nvm1 no_value\n")
    assert "no_value" in client.get("/").words


def test_no_job_writes_a_laptops_chip_whatever_the_inventory_allows(client, lab):
    laptop = Laptop(DrivenLab(lab.root)).switched(flash_unattended="true", flash_yes="true")
    jobs.start_job(lab, ["flash", "--rom", str(laptop.rom_file(roms.coreboot("x200", 8)))])
    page = says(client, "/activity/1", "It failed")
    assert (laptop.writes, laptop.chip) == (0, laptop.original)
    shown = html.unescape(re.search(r"<pre>smmlab (.*)</pre>", page.html)[1])
    subprocess.run([*SMMLAB, *shlex.split(shown)], stdin=subprocess.DEVNULL, check=True)
    assert laptop.writes == 1
