"""Each job in Chromium, by the keyboard alone and 390 pixels wide, on a lab with a real VM."""

import csv
import re
import subprocess

import pytest
from playwright.sync_api import expect

from smmlab.results.nights import read_acceptances
from smmlab.results.store import run_folder
from smmlab.web.jobs import list_jobs
from tests.end_to_end.faults.room import until
from tests.labs import new_lab
from tests.web.browser import PHONE, browser_page, press, serving, shows, tab_to, type_into

pytestmark = [pytest.mark.vm, pytest.mark.slow, pytest.mark.timeout(2700)]
# It stops before each sample for which the guest has no ticket, so a test decides how far it gets.
TICKETED = """\
tool:
  command: |
    until ticket=$(ls /run/tickets/* 2>/dev/null | head -1) && [ "$ticket" ]; do sleep 0.2; done
    rm "$ticket"
    echo "rate $(($(cat /run/rate) + way))"
  metrics: {rate: {pattern: 'rate (\\d+)', unit: 1/s, better: higher}}
factors: {way: [1, 2]}
baseline: 1
repetitions: 6
"""
LONG = 900_000


@pytest.fixture
def page():
    with browser_page(**PHONE) as page:
        yield page


@pytest.fixture
def lab(vm_lab):
    """Other tests share it, so it is left with no command, run or experiment of these."""
    before = {*vm_lab.results.glob("*"), *vm_lab.experiments.glob("*")}
    yield vm_lab
    for job in list_jobs(vm_lab):
        job.stop()
        until(lambda job=job: not job.is_alive)
    for path in {*vm_lab.results.glob("*"), *vm_lab.experiments.glob("*")} - before:
        subprocess.run(["rm", "-r", path], check=True)


def give_tickets(lab, count, rate=1000):
    names = f"$(seq -f %g.$RANDOM {count})"
    lab.ssh(
        f"echo {rate} >/run/rate; mkdir -p /run/tickets; cd /run/tickets; rm -f *; touch {names}"
    )


def downloaded(page, role, name):
    tab_to(page, page.get_by_role(role, name=name, exact=True).first)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    return download.value.path().read_bytes()


def test_from_a_host_to_a_new_experiment_its_run_and_a_samples_raw_output(lab, page):
    with serving(lab) as address:
        page.goto(address)
        shows(page, re.compile(r"Firmware\s*smmlab-[0-9a-f]{16}.*Lease\s*free", re.S))
        expect(page.get_by_role("row", name="smm active https://127.0.0.1")).to_be_visible()
        assert "token" not in page.url
        press(page, "link", "Console log of vm1")
        shows(page, "Booting from")

        press(page, "link", "Experiments")
        press(page, "link", "New experiment")
        type_into(page, "Name", "from-the-page")
        type_into(page, "Mode", "nginx, smn")
        mode = page.get_by_label("Mode", exact=True)
        expect(mode).to_have_accessible_description(re.compile("did you mean smm"))
        expect(mode).to_have_attribute("aria-invalid", "true")
        type_into(page, "Mode", "nginx, smm")
        type_into(page, "Repetitions", "2")
        type_into(page, "Sample seconds", "0.2")
        shows(page, "2 cells x 2 repetitions = 4 samples")
        expect(page.locator(".cells li")).to_have_text(["nginx", "smm"])
        press(page, "button", "Save")
        press(page, "button", "Run")
        shows(page, "vm1: 4 of 4 samples")
        press(page, "link", "Read the results")

        shows(page, "from-the-page on vm1 (emulated)")
        rows = csv.DictReader(downloaded(page, "link", "Download CSV").decode().splitlines())
        assert list(rows) == lab.samples("latest") != []
        expect(page.locator(".undrawn")).to_have_count(0)
        assert downloaded(page, "link", "PDF").startswith(b"%PDF")
        page.locator("svg a[href$='at.mode=smm']").first.click()
        shows(page, "2 samples of")
        press(page, "link", page.locator("tbody a").first.inner_text())
        shows(page, re.compile(r"valid smm, in repetition 1.*requests: \d+ total", re.S))


def test_a_run_is_watched_outlives_the_server_and_is_stopped_and_resumed(lab, page):
    (lab.experiments / "ticketed.yml").write_text(TICKETED)
    give_tickets(lab, 2 + 3)  # each cell warms up first
    points = page.locator("#samples svg a")
    with serving(lab) as address:
        page.goto(address)
        for role, name in (("link", "Experiments"), ("link", "ticketed"), ("button", "Run")):
            press(page, role, name)
        expect(points).to_have_count(3)
    expect(page.locator("#offline")).to_contain_text("any run goes on")
    give_tickets(lab, 2)
    with serving(lab) as address:
        page.goto(address)
        shows(page, re.compile(r"Lease\s*held by .* run .*ticketed"))
        press(page, "button", "Deploy without measuring")
        shows(page, "It waits, as the lab is in use")
        press(page, "button", "Stop")
        shows(page, "stopped")
        press(page, "link", "Activity")
        expect(points).to_have_count(5)
        tab_to(page, page.get_by_role("button", name="Stop"))
        give_tickets(lab, 1)
        expect(points).to_have_count(6)
        expect(page.get_by_role("button", name="Stop")).to_be_focused()
        press(page, "button", "Stop")
        shows(page, "This run is unfinished")
        give_tickets(lab, 20)
        press(page, "button", "Resume")
        shows(page, "Read the results")
        expect(points).to_have_count(12)
        points.last.click()
        shows(page, re.compile("rate 100[12]"))
    assert [each.status for each in run_folder(lab, "latest").read_samples()] == ["valid"] * 12


def test_runs_from_a_terminal_show_and_are_compared_and_their_alarm_is_accepted(lab, page):
    (lab.experiments / "ticketed.yml").write_text(TICKETED)
    give_tickets(lab, 2 + 4)
    with serving(lab) as address, subprocess.Popen(lab.command("run", "ticketed")) as terminal:
        try:
            page.goto(address)
            press(page, "link", "Watch what it is doing")
            shows(page, "started outside this page")
            shows(page, "vm1: 4 of 12 samples")
        finally:
            give_tickets(lab, 20)
        assert terminal.wait() == 0
        give_tickets(lab, 20, rate=400)
        lab.run("run", "ticketed")

        press(page, "link", "Runs")
        type_into(page, "Search", "ticketed")
        press(page, "button", "Filter")
        expect(page.get_by_role("checkbox")).to_have_count(2)
        for box in page.get_by_role("checkbox").all():
            tab_to(page, box)
            page.keyboard.press("Space")
        press(page, "button", "Compare two ticked runs")
        shows(page, re.compile(r"1,?001/s\s*401/s\s*0\.40"))

        press(page, "link", "Trends")
        shows(page, re.compile(r"Regression \w+: 2 cells up to 59.9% worse"))
        expect(page.locator("#report svg").first).to_be_visible()
        type_into(page, "If it is intended, say why", "<i>slower</i> on purpose")
        press(page, "button", "Accept as the new level")
        shows(page, "<i>slower</i> on purpose")
    assert read_acceptances(lab)[-1].note == "<i>slower</i> on purpose"


def test_an_empty_lab_is_brought_up_has_two_variants_compared_and_is_shut_down(tmp_path, page):
    inventory = "[vm]\nvm1 server_modes=nginx,inprocess,smm\n"
    with new_lab(tmp_path / "lab", inventory) as lab, serving(lab) as address:
        page.goto(address)
        shows(page, "vm1 (emulated) off")
        press(page, "button", "Bring the lab up")
        shows(page, re.compile("Read the results|It failed"), timeout=LONG)
        press(page, "link", "Read the results")
        shows(page, "could not read")

        press(page, "link", "Compare")
        page.get_by_label("Variant", exact=True).select_option("32-bit")
        press(page, "button", "Measure both")
        shows(page, re.compile("Read the results|It failed"), timeout=LONG)
        press(page, "link", "Read the results")
        shows(page, "Instructions for a request, against default")

        press(page, "link", "Hosts")
        press(page, "button", "Shut the VMs down")
        press(page, "link", "See the hosts")
        shows(page, "vm1 (emulated) off")
