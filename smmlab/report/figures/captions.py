"""What a figure's caption says, so that it can be read away from the page."""

from collections.abc import Sequence

from smmlab.report.analysis.study import Study
from smmlab.report.plot import Plot
from smmlab.report.text.wording import omits_the_tpm, one_line, vm_caveats
from smmlab.results.records import Cell

_TPM_MARK = "(+TPM)"
_UNDER_A_POINT = 0.02  # of the axis
_NOT_HARDWARE = {
    "emulated": "An emulated host runs in software, so its figures are not those of hardware.",
    "virtual": "A virtual host's figures include its hypervisor, and are not those of hardware.",
}


def caption(plot: Plot) -> str:
    caveats = (_NOT_HARDWARE[kind] for kind in plot.vm_kinds)
    return one_line(" ".join([f"{plot.description}.", explanation(plot), plot.source, *caveats]))


def count_notes(studies: Sequence[Study]) -> list[str]:
    """What a count leaves out, for the notes of a plot of these studies."""
    counts = [study for study in studies if study.plan.counted]
    marked = any(omits_the_tpm(study, cell) for study in counts for cell in study.plan.cells)
    notes = list(vm_caveats(counts))
    if marked:
        notes.append(f"{_TPM_MARK} marks where that work would be added.")
    return notes


def marked_name(name: str, study: Study, cell: Cell) -> str:
    """So that no figure ranks a mode as cheap without saying that its TPM was not counted."""
    return f"{name} {_TPM_MARK}" if omits_the_tpm(study, cell) else name


def explanation(plot: Plot) -> str:
    """How to read it."""
    said = [plot.meaning or _points(plot), *_bars(plot)]
    if any(any(each.dots) for each in plot.series):
        said.append("Small dots are single samples.")
    if any(each.published for each in plot.series):
        said.append("Hollow points are published figures.")
    if any(each.steps for each in plot.series):
        said.append("A ring marks the first night of a step, and is dotted until it is confirmed.")
    if plot.new_firmware:
        said.append("An upright dotted line marks a change of firmware.")
    if plot.reference:
        said.append(f"The dashed line is {plot.reference[0]}.")
    if plot.scale.logarithmic:
        said.append("The scale is logarithmic.")
    elif plot.scale.low > 0:
        said.append("The scale does not start at zero.")
    return " ".join([*said, *plot.notes])


def _points(plot: Plot) -> str:
    measured = (point for each in plot.series if each.is_measured for point in each.points)
    counts = {point.count for point in measured if point} or {1}
    if counts == {1}:
        return "Each point is from a single repetition."
    number = " to ".join(map(str, sorted({min(counts), max(counts)})))
    return f"Points are {'median ratios' if plot.joint else 'medians'} of {number} repetitions."


def _bars(plot: Plot) -> list[str]:
    barred = [point for each in plot.series for point in each.points if point and point.count > 1]
    said = []
    if not all(point.is_range for point in barred):
        joint = ", widened to hold for all of the report's ratios at once" if plot.joint else ""
        said.append(f"Bars are 95% confidence intervals{joint}.")
    if any(point.is_range for point in barred):
        said.append("Dotted bars are ranges, as an interval needs six repetitions.")
    if barred and all(plot.scale.share(each.low, each.high) < _UNDER_A_POINT for each in barred):
        said.append("They are too short to show behind the points.")
    return said
