"""How much signing fits a latency budget."""

from collections.abc import Iterator

from smmlab.report.analysis.interference import HostStudies, Signing
from smmlab.report.blocks import Block, Entry, Paragraph
from smmlab.report.sections.interference.figures import table
from smmlab.report.text import wording

_USUAL_BUDGETS = (150e-6, 1e-3, 2e-3, 5e-3, 10e-3, 20e-3, 50e-3)


def blocks(host: HostStudies, chosen: float | None) -> Iterator[Block]:
    if not host.signings:
        if chosen:
            yield Paragraph("A latency budget needs the part `signing` of `interference`.", True)
        return
    if chosen:
        yield Paragraph(_verdict(host, chosen))
    rows = [_row(host, budget) for budget in sorted({*_USUAL_BUDGETS, *filter(None, [chosen])})]
    headings = ["Budget", "Largest batch", "Highest rate, signatures a second"]
    yield table(host, "Signing within a latency budget", "budget", headings, rows)
    yield Paragraph(
        "A load fits if, in the median repetition, 99 in 100 of its SMIs held a spinning thread "
        "for no longer than the budget. With under 100 SMIs in a sample, its longest gap must "
        "fit. Only the loads that were measured are candidates. For "
        "another budget: smmlab report --latency-budget 3ms"
    )


def _stall(load: Signing) -> str:
    return f"{'longest gap' if load.is_bound else 'p99'} {wording.amount(load.stall, 's')}"


def _row(host: HostStudies, budget: float) -> list[Entry]:
    heading, best = Entry(wording.amount(budget, "s"), value=budget, unit="s"), host.within(budget)
    if best is None:
        return [heading, *[Entry("none fits", muted=True)] * 2]
    largest, fastest = best
    return [
        heading,
        Entry(str(largest.batch), [f"at {largest.rate:,}/s", _stall(largest)], value=largest.batch),
        Entry(f"{fastest.rate:,}", [f"in {fastest.batch}", _stall(fastest)], value=fastest.rate),
    ]


def _verdict(host: HostStudies, budget: float) -> str:
    within, best = f"Within {wording.amount(budget, 's')}", host.within(budget)
    if best is None:
        mildest = min(host.signings, key=lambda load: load.stall)
        return f"{within}, none of the measured loads fits. The mildest has a {_stall(mildest)}."
    largest, fastest = best
    return (
        f"{within}, the largest batch is {largest.batch}, at {largest.rate:,} signatures a second. "
        f"The highest rate is {fastest.rate:,} a second, in batches of {fastest.batch}."
    )
