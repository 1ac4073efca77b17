"""`smmlab web` as a user starts it, and Chromium on its address."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 600_000  # labs take turns to measure, so a run may wait for another test's
expect.set_options(timeout=PATIENCE_MS)
PHONE = {"viewport": {"width": 390, "height": 800}}
_MOST_TABS = 150


@contextmanager
def serving(lab, *arguments):
    """Yields the address. It ends as by Ctrl-C in its terminal, which signals a whole group."""
    argv = lab.command("web", *arguments)
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, start_new_session=True) as web:
        try:
            yield web.stdout.readline().strip()
        finally:
            os.killpg(web.pid, signal.SIGINT)
    assert web.returncode == 0


@contextmanager
def browser_page(**options):
    """It fails if a script does, or if anything is fetched from elsewhere."""
    chromium = shutil.which("chromium")
    assert chromium, "install Debian's chromium"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        requested, complaints = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: "Security" in said.text and complaints.append(said.text))
        yield page
    assert not complaints
    assert not [url for url in requested if not url.startswith("http://127.0.0.1:")]


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(_MOST_TABS):
        if target.evaluate("each => each === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {target}")


def press(page, role, name):
    """A link or a button, by the keyboard alone."""
    tab_to(page, page.get_by_role(role, name=name, exact=True).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def type_into(page, label, text):
    tab_to(page, page.get_by_label(label, exact=True))
    page.keyboard.press("Control+A")
    page.keyboard.type(text)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def shows(page, text, **options):
    expect(page.locator("main")).to_contain_text(text, **options)
    assert fits(page)
