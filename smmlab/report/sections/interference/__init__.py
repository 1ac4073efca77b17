"""What SMIs cost the rest of each host, beside the figures of Delgado and Karavanic."""

from collections.abc import Iterator

from smmlab.report.analysis.interference import HostStudies, by_host
from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import About, Block, Heading, Paragraph
from smmlab.report.sections.interference import budget, effects, smis
from smmlab.report.sections.interference.figures import PAPER
from smmlab.report.text import wording
from smmlab.results.published import publication

POSITION = 44
TITLE = "Interference"


def blocks(results: Selection) -> Iterator[Block]:
    hosts = by_host(results.shipped_studies)
    if hosts:
        yield Paragraph(
            "An SMI stops the operating system without its knowledge. The method, and whatever is "
            f"marked as published, is from {publication(PAPER).source}. Its figures enter none of "
            "ours. Each cell is a median over the repetitions, with its 95% interval. "
            "Those of the ratios are widened for their number."
        )
    for host in hosts:
        yield About(host.name, list(_blocks_of(host, results.latency_budget)))


def _blocks_of(host: HostStudies, latency_budget: float | None) -> Iterator[Block]:
    first = host.studies[0]
    yield Heading(first.host_label, "".join(wording.vm_caveats([first])) or first.platform)
    yield Paragraph(" ".join(_circumstances(host)))
    yield from budget.blocks(host, latency_budget)
    yield from smis.blocks(host)
    yield from effects.blocks(host)


def _circumstances(host: HostStudies) -> Iterator[str]:
    flavours = [f"the flavour {name}" if name else "the ordinary build" for name in host.flavours]
    yield f"Its firmware was {wording.listed(flavours)}."
    if host.cores_stopped:
        yield f"Measured here, an SMI stops {wording.listed(host.cores_stopped, 'or')}."
    if host.studies[0].emulated or host.cores_stopped != ["all cores"]:
        yield (
            "Each job was pinned to the core that raised the SMIs, so it also paid for waking "
            "their caller. In the paper, an SMI stopped all cores."
        )
