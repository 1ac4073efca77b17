import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import sync_playwright
from rich.console import Console

from smmlab.core.places import Lab
from smmlab.report.analysis.scans import differences
from smmlab.report.terminal.scans import scan_details, scan_summary
from smmlab.report.write_report import build_report
from smmlab.results.inspections import store_inspection
from smmlab.results.scans import ClientResult
from smmlab.results.store import new_run_folder
from tests.security.scan.made_up import certificate, facts, scan

HOSTILE = "<b id=typed>[/red]{{ 7 }}\x1b[2J\N{RIGHT-TO-LEFT OVERRIDE}" + "w" * 200
SHOWN = r"<b id=typed>[/red]{{ 7 }}\x1b[2J\u202e"


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def store(lab, *scans):
    run = new_run_folder(lab, "scan", datetime.now(UTC)).path.name
    for each in scans:
        store_inspection(lab, run, each)
    return run


def hostile_scan(mode="smm"):
    named = certificate(subject=HOSTILE, issuer=HOSTILE, names=[HOSTILE], name_matches=False)
    client = ClientResult(name="curl", kind="real", result="failed", detail=HOSTILE)
    return scan(mode, facts(certificates=[named], server_header=HOSTILE), clients=[client])


def test_a_difference_is_put_down_to_isolation_only_within_one_program():
    other = facts(hsts_seconds=10**8)
    assert differences([scan("nginx"), scan("smm"), scan("process", error="x")]) == []
    (found,) = differences([scan("nginx", other), scan("openssl"), scan("smm")])
    assert (found.aspect, found.within_one_program) == ("HSTS", False)
    assert found.modes_by_value["180 days"] == ["openssl", "smm"]
    (found,) = differences([scan("nginx"), scan("openssl"), scan("smm", other)])
    assert found.within_one_program


def test_a_fallen_grade_shows_until_it_recovers(lab):
    weak = facts(protocols=["TLS 1.2"])
    store(lab, scan("smm"))
    fell = store(lab, scan("smm", weak))
    store(lab, scan("smm", error="the server has stalled"))
    assert "It could not be scanned: the server has stalled" in build_report(lab).read_text()
    store(lab, scan("smm", weak))
    assert f"The grade fell from A+ to A- in run {fell}." in build_report(lab).read_text()
    store(lab, scan("smm"))
    page = build_report(lab).read_text()
    assert "fell" not in page
    assert "History: A+ → A- → A+" in page


def test_a_dead_host_shows_until_it_is_scanned_again(lab):
    store(lab, scan(None, target="vm1", error="it is off"))
    assert "it is off" in build_report(lab).read_text()
    store(lab, scan("smm"))
    assert "it is off" not in build_report(lab).read_text()


def test_a_servers_text_is_only_text_in_the_terminal():
    console = Console(width=500, color_system=None)
    for shown in (scan_details(hostile_scan()), scan_summary([hostile_scan(), scan("openssl")])):
        with console.capture() as captured:
            console.print(shown)
        assert SHOWN in captured.get()
        assert captured.get().replace("\n", "").isprintable()


def test_the_cards_fit_desktop_and_phone_and_hold_only_text(lab):
    store(lab, scan("openssl"), hostile_scan(), scan("process", error=HOSTILE))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(build_report(lab).as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("#typed").count() == 0
        assert page.locator(".badge").all_inner_texts() == ["A+", "?", "M"]
        text = page.inner_text("body")
    for expected in (SHOWN, "A+ if trust is ignored", "not Qualys' own", "apart, by: Grade"):
        assert expected in text
