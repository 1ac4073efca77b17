import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from smmlab.report.write_report import build_report
from tests.report.counted import COUNTS, count, counted_run
from tests.report.made_up import MARKUP, audit


@contextmanager
def opened(path):
    chromium = shutil.which("chromium")
    assert chromium, "install Debian's chromium"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        requested, complaints = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(path.as_uri())
        yield page
    assert (requested, complaints) == ([path.as_uri()], [])


@pytest.fixture(scope="module")
def shown(mixed, tmp_path_factory):
    """A copy by itself, as when it is mailed."""
    alone = tmp_path_factory.mktemp("alone") / "index.html"
    shutil.copy(mixed.lab.results / "report" / "index.html", alone)
    with opened(alone) as page:
        yield page


@pytest.fixture
def page(shown):
    yield shown
    shown.evaluate(
        "document.querySelectorAll('#filters :not(:checked)').forEach(b => b.name && b.click())"
    )


def unfold(page, opened=True):
    page.evaluate(
        "open => document.querySelectorAll('details').forEach(d => d.open = open)", opened
    )


def text_of(page):
    return " ".join(page.inner_text("main").split())


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_both_answers_fit_the_first_screen(page, lab, width, height):
    audit(lab, count(counted_run(lab)).path.name, "vm1")
    shown = page.context.browser.new_page(viewport={"width": width, "height": height})
    shown.goto(build_report(lab).as_uri())
    box = shown.locator(".answer table").bounding_box()
    assert box["y"] + box["height"] <= height
    assert box["x"] + box["width"] <= width
    fills = {
        mode: shown.locator(f".answer [data-mode={mode}] .fill").bounding_box()["width"]
        for mode in COUNTS
    }
    expected = {mode: count / COUNTS["nginx"] for mode, count in COUNTS.items()}
    drawn = {mode: fill / fills["nginx"] for mode, fill in fills.items()}
    assert drawn == pytest.approx(expected, abs=0.01)
    shown.close()


@pytest.mark.parametrize("width", [1280, 360])
def test_nothing_sticks_out(page, width):
    unfold(page)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    sizes = page.evaluate("[...document.querySelectorAll('svg')].map(s => s.clientWidth)")
    assert len(sizes) == 9
    assert min(sizes) >= 300


def test_it_says_everything_and_a_users_text_stays_text(page):
    unfold(page)
    text = text_of(page)
    assert page.locator("#typed").count() == 0
    assert text.replace("--limit vm1", "").count("vm1") == text.count("vm1 (emulated)") > 0
    for expected in (
        "smm serves 175 requests a second: 50% slower than nginx",
        "too noisy",
        "32-bit code in smm and 64-bit in inprocess",
        "range of 3",
        "too few repetitions to judge",
        "every cell of smm stock firmware",
        "the lid closed",
        "it did not boot",
        MARKUP,
    ):
        assert expected in text


def test_the_filters_hide_rows_columns_charts_and_series(page):
    def visible(selector):
        return page.locator(selector).locator("visible=true").count()

    unfold(page)
    parts = ["th:has-text('laptop')", "figure[data-host=laptop]", "h3:has-text('on laptop')"]
    parts += ["tr:has(.swatch):has(th:has-text('openssl'))", "svg g[data-mode=openssl]"]
    parts += ["svg g[data-host=laptop]"]
    kept = ["th:has-text('vm1')", "figure[data-host=vm1]", "svg g[data-mode=smm]"]
    assert all(map(visible, parts))
    before = list(map(visible, kept))
    page.uncheck("[name=host][value=laptop]")
    page.uncheck("[name=mode][value=openssl]")
    assert list(map(visible, parts)) == [0] * len(parts)
    assert list(map(visible, kept)) == before
    assert page.inner_text("#filters output") == "(2 hidden)"
    cells = page.locator("table").first.locator("tr:visible")
    assert {row.locator("> :visible").count() for row in cells.all()} == {6}
