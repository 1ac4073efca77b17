"""A lab with some of everything that a report shows."""

import html
import re
from datetime import UTC, datetime
from typing import NamedTuple

from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.results.audits import Audit
from smmlab.results.inspections import store_inspection
from smmlab.security.audit.memory_view import finding
from tests.results.fake_runs import fill, new_run

MARKUP = "<b id=typed>[red]$x^$ {{ 7 }}</b>"
TYPED = [
    r"\input{absent} \end{tabular} 100% & $x^2_y$ #1 ~",
    "[3] *a* a|b <i>c</i> `d` --e &amp; ![f](g)",
    "=1+1",
    "Zo\N{LATIN SMALL LETTER E WITH DIAERESIS}'s \u0394 \u4e2d \u0105 " + "f" * 64,
]
VANTAGES = ("server-memory", "root", "bus", "dram")


class Mixed(NamedTuple):
    lab: Lab
    run: str


def drifting(cell, repetition):
    """The machine's speed varies sixfold, so only pairing can find that smm is half of nginx."""
    share = {"nginx": 1, "openssl": 1 + (-1) ** repetition / 50, "smm": 0.5}
    return 100 * repetition * share.get(cell["mode"], 0.8)


def patchy(cell, repetition):
    if cell["mode"] == "smm":
        return "unavailable", "stock firmware"
    if cell["mode"] == "process":
        return "invalid", MARKUP
    return drifting(cell, repetition) if repetition <= 3 else None


def audit(lab, run, host, leak=None, firmware=None):
    findings = [
        finding(name, vantage, vantage in mode.exposed_to or (name, vantage) == leak)
        for name, mode in all_modes().items()
        for vantage in VANTAGES
    ]
    found = Audit(
        time=datetime(2026, 1, 2, tzinfo=UTC),
        lab=lab.name,
        smmlab="0",
        host=host,
        emulated=True,
        firmware=firmware,
        vantages=dict.fromkeys(VANTAGES, "a place"),
        findings=findings,
        locks=[],
        problems=["the key leaks"] if leak else [],
    )
    store_inspection(lab, run, found)


def mixed_lab(path):
    lab = Lab(path)
    folder = fill(new_run(lab, ["vm1", "laptop", "dead"]), drifting)
    provenance = {"nginx": {"conf": f"{MARKUP}\n{'x' * 300}"}}
    fill(folder, patchy, "laptop", emulated=False, platform=MARKUP, provenance=provenance)
    folder.add_failure("laptop", "the lid closed")
    folder.add_failure("dead", "it did not boot")
    audit(lab, folder.path.name, "vm1")
    return Mixed(lab, folder.path.name)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.read_text())).split())
