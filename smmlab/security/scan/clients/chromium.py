"""Chromium, which opens a local page of ours that fetches the servers' pages."""

import json
from collections.abc import Sequence
from pathlib import Path

from smmlab.security.scan.client_fetch import Fetched, browser_script, run_browser
from smmlab.security.scan.front_page import Page
from smmlab.security.scan.sandbox import WORK

NAME = "Chromium"
PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
PACKAGE = "chromium"
_OPTIONS = (
    *("--headless", "--user-data-dir=/tmp/profile", "--no-first-run", "--no-proxy-server"),
    *("--disable-gpu", "--disable-extensions", "--disable-component-update"),
    *("--disable-background-networking", "--enable-logging=stderr", "--log-net-log=net.json"),
    "--disable-web-security",  # our page may read other origins; certificates are still checked
    "--no-sandbox",  # it is in ours, and no server's page is run
)
# fetch() does not say why it failed. So the script names the URL, which the network log explains.
_SCRIPT = """
const causeOf = url => `no page came from ${new URL(url)}`;
fetchPages(console.log).finally(close);
"""


def fetch(program: str, pages: Sequence[Page], work: Path) -> list[Fetched]:
    (work / "fetch.js").write_text(browser_script(pages) + _SCRIPT)
    (work / "fetch.html").write_text('<script src="fetch.js"></script>')
    argv = [program, *_OPTIONS, f"file://{WORK}/fetch.html"]
    fetched = run_browser(argv, "/tmp/home/.pki/nssdb", pages, work)
    errors = _errors_by_url(work / "net.json")
    causes = {f"no page came from {url}": error for url, error in errors.items()}
    return [Fetched(error=causes[each.error]) if each.error in causes else each for each in fetched]


def _errors_by_url(network_log: Path) -> dict[str, str]:
    try:
        log = json.loads(network_log.read_bytes())
    except (OSError, ValueError):  # it is whole only after a clean exit
        return {}
    names = {code: f"net::{name}" for name, code in log["constants"]["netError"].items()}
    urls: dict[int, str] = {}
    errors = {}
    for event in log["events"]:
        request, details = event["source"]["id"], event.get("params", {})
        if "url" in details:
            urls.setdefault(request, details["url"])
        if request in urls and details.get("net_error") in names:
            errors[urls[request]] = names[details["net_error"]]
    return errors
