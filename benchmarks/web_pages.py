"""How long each page of `smmlab web` takes with a year of history, against an empty lab's.

From a checkout: python -m benchmarks.web_pages
It exits 1 if a page's answer misses a target. See docs/speed.md.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import requests

from benchmarks.history_scale import add_night, command_cost, make_lab
from smmlab.core.places import Lab
from smmlab.results.store import run_folder
from tests.labs import DrivenLab
from tests.web.browser import serving

OF_THE_LAB = ["", "hosts/vm1/console", "experiments", "experiments/handshake"]
OF_THE_LAB += ["experiments/handshake/edit", "activity", "results", "runs", "compare", "trends"]
# An empty lab has none of these, so they are set against a lab that has only the two runs.
OF_A_RUN = ["runs/{b}", "runs/{b}/samples", "runs/{b}/samples/2000", "compare?a={a}&b={b}"]
METRICS, POLL_SECONDS, PATIENCE_SECONDS = 8, 0.5, 600
MOST_SECONDS, MOST_RATIO = 1, 2


class Visit(NamedTuple):
    """In seconds. A page that is not yet whole asks again, until it has all its charts."""

    answer: float
    whole: float


class Visitor:
    def __init__(self, lab: Lab, address: str) -> None:
        self._base, self._session = address.partition("?")[0], requests.Session()
        self._session.trust_env = False  # no proxy
        self._session.get(address.replace("?", "activity?")).raise_for_status()
        runs = sorted(folder.name for folder in lab.results.glob("*-handshake"))
        self._runs = dict(zip("ab", runs[-2:], strict=False))

    def visit(self, page: str) -> Visit:
        address, began = self._base + page.format(**self._runs), time.perf_counter()
        response = self._session.get(address)
        answer = time.perf_counter() - began
        while f'data-poll="{POLL_SECONDS}"' in response.text:
            if time.perf_counter() - began > PATIENCE_SECONDS:
                sys.exit(f"/{page} never became whole")
            time.sleep(POLL_SECONDS)
            response = self._session.get(address, headers={"X-Poll": "1"})
        if not response.ok or 'class="fault" role="alert"' in response.text:
            sys.exit(f"/{page} failed: {response.text}")
        return Visit(answer, time.perf_counter() - began)


@contextmanager
def visitors(*labs: Lab) -> Iterator[list[Visitor]]:
    with ExitStack() as stack:
        yield [Visitor(lab, stack.enter_context(serving(DrivenLab(lab.root)))) for lab in labs]


def prepared_lab(folder: Path, nights: int) -> Lab:
    """Each night ends with a report, so a real lab has its summaries and its latest charts."""
    lab = make_lab(folder / f"{nights}x{METRICS}", nights, METRICS)
    lab.inventory.write_text("[vm]\nvm1\n")
    if nights:
        command_cost(lab, "report")
    return lab


def later_visits(page: str, pair: Sequence[Visitor], rounds: int) -> tuple[float, float, float]:
    """The median of each lab's, and the slowest of the second's. They take turns to go first."""
    times: list[list[float]] = [[], []]
    for number in range(rounds):
        for side in (number % 2, 1 - number % 2):
            times[side].append(pair[side].visit(page).answer)
    return statistics.median(times[0]), statistics.median(times[1]), max(times[1])


def page_is_fast(page: str, pair: Sequence[Visitor], rounds: int) -> bool:
    first_little, first = (visitor.visit(page) for visitor in pair)
    little, year, slowest = later_visits(page, pair, rounds)
    is_met = max(slowest, first.answer) < MOST_SECONDS and year <= MOST_RATIO * little
    print(
        f"/{page}: {1000 * year:.1f} ms to {1000 * little:.1f} ms, {year / little:.2f} times, "
        f"at worst {1000 * slowest:.0f} ms. The first answer took {first.answer:.2f} s to "
        f"{first_little.answer:.2f} s, and was whole after {first.whole:.1f} s to "
        f"{first_little.whole:.1f} s{'' if is_met else '. MISSED'}",
        flush=True,
    )
    return is_met


def show_new_night(lab: Lab, visitor: Visitor, number: int) -> None:
    """The night is removed again, so that the lab can be kept."""
    before = set(lab.results.glob("*"))
    add_night(lab, run_folder(lab, "latest").read_run().plan, number, METRICS)
    try:
        for page in ("runs", "results", "trends"):
            answer, whole = visitor.visit(page)
            print(f"/{page} after a new night: {answer:.2f} s, and whole after {whole:.1f} s")
    finally:
        for folder in set(lab.results.glob("*")) - before:
            shutil.rmtree(folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="make the labs here, or use those that are here")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        labs = [prepared_lab(given.keep or Path(scratch), n) for n in (0, 2, given.nights)]
        with visitors(*labs) as (empty, two, year):
            met = [page_is_fast(page, [empty, year], given.rounds) for page in OF_THE_LAB]
            met += [page_is_fast(page, [two, year], given.rounds) for page in OF_A_RUN]
            show_new_night(labs[-1], year, given.nights)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
