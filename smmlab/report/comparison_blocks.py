"""A comparison of two hosts, platforms or runs, as `compare` and the web page both show it."""

from collections.abc import Iterator, Sequence

from smmlab.report.analysis.comparison import Pair
from smmlab.report.analysis.differences import KEY_FACTS
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study
from smmlab.report.analysis.verdicts import Judgement, judge
from smmlab.report.blocks import Block, Bullets, Charts, Entry, Heading, Paragraph, Table
from smmlab.report.figures.captions import count_notes
from smmlab.report.figures.palette import SeriesStyle, spare_style
from smmlab.report.plot import Axis, Origin, Plot, Scale, Series, ends_of
from smmlab.report.table_entries import amount_entry
from smmlab.report.text import wording
from smmlab.report.text.study_wording import next_run
from smmlab.results.labels import cell_label
from smmlab.results.records import NO_TOOL

_METHOD = (
    "B/A is a ratio of medians, with an interval that allows for the number of rows. Under six "
    "repetitions it is a range. A difference must exceed the noise that repeated runs have shown, "
    "or show in the ratio to the baseline too."
)

_ONE_RUN = "one run each"  # no interval could include the noise between runs


def comparison_blocks(pairs: Sequence[Pair]) -> Iterator[Block]:
    judged = list(zip(pairs, judge(pairs), strict=True))
    for each in judged:
        yield from _pair(*each)
    caveats = wording.vm_caveats([side for pair in pairs for side in (pair.a, pair.b)])
    yield from (Paragraph(note, small=True) for note in (_METHOD, *caveats))
    yield from map(Paragraph, dict.fromkeys(text for each in judged for text in _next_runs(*each)))


def _next_runs(pair: Pair, judged: Sequence[Judgement | None]) -> Iterator[str]:
    """More repetitions narrow the noise within a run. Only more runs show that between runs."""
    bases = {
        each.basis
        for each in judged
        if each and (each.basis == _ONE_RUN or wording.says_nothing(each.ratio))
    }
    sides = pair.a, pair.b
    if "repetitions" in bases:
        yield from map(next_run, sides)
    if bases - {"repetitions"}:
        again = wording.listed(list(dict.fromkeys(map(_repeat_command, sides))))
        yield f"Three runs a side show the noise between runs. Repeat them with {again}."


def _repeat_command(study: Study) -> str:
    if study.run.foreign or study.plan.tool == NO_TOOL:
        return "`smmlab import` of further runs"
    return f"`smmlab run --like {study.run.id}`"


def _pair(pair: Pair, judged: Sequence[Judgement | None]) -> Iterator[Block]:
    metric, sides = pair.a.metric, (pair.a, pair.b)
    better = f", {metric.better} is better" if metric.better else ""
    experiments = " and ".join(dict.fromkeys(side.plan.experiment for side in sides))
    yield Heading(f"{experiments}: {wording.lower_label(metric)}{better}")
    yield Bullets(
        [
            f"{letter}  {study.host_label}, {study.platform}, run {study.run.id}"
            for letter, study in zip("AB", sides, strict=True)
        ]
    )
    name = f"compare {experiments} {pair.a.host} {pair.b.host}"
    constant, labels = _labels(pair)
    rows = list(_rows(pair, labels, judged))
    yield Table("", [constant, "A", "B", "B/A", ""], rows, numeric=True, name=name)
    if any(judged):
        yield Charts([_plot(pair, name, labels, judged)])
    found = pair.differences
    if found:
        rows = [list(map(Entry, change)) for change in found]
        yield Table("", ["What else differs", "A", "B"], rows, name=f"{name} differences")
    differing = {change.what.partition(" / ")[0] for change in found}
    if same := [name for name in KEY_FACTS if name not in differing]:
        yield Paragraph(f"The same on both: {', '.join(same)}.")


def _labels(pair: Pair) -> tuple[str, list[str]]:
    """The levels that all of its matches share, and the other levels of each."""
    cells = [match.factors for match in pair.matches]
    varied = {name for cell in cells for name, level in cell.items() if level != cells[0].get(name)}
    constant = cell_label({name: level for name, level in cells[0].items() if name not in varied})
    return constant, [cell_label({n: v for n, v in cell.items() if n in varied}) for cell in cells]


def _rows(
    pair: Pair, labels: Sequence[str], judged: Sequence[Judgement | None]
) -> Iterator[list[Entry]]:
    for label, match, judgement in zip(labels, pair.matches, judged, strict=True):
        sides = zip((pair.a, pair.b), (match.in_a, match.in_b), pair.values(match), strict=True)
        values = [
            amount_entry(value.median, pair.a.metric.unit, pair.a.metric.label)
            if value
            else Entry(wording.absence(study, cell), muted=True)
            for study, cell, value in sides
        ]
        yield [Entry(label), *values, *(_said(pair, judgement) if judgement else [Entry("")] * 2)]


def _said(pair: Pair, judged: Judgement) -> tuple[Entry, Entry]:
    ratio, spread = wording.ratio_and_spread(judged.ratio, is_count=pair.a.plan.counted)
    if judged.basis == _ONE_RUN:
        alone = Entry(ratio, value=judged.ratio.median, unit="1")
        return alone, Entry("one run each cannot tell", muted=True)
    doubt = wording.doubt(judged.ratio)
    said = doubt or judged.verdict
    if not doubt and judged.basis == "baseline":
        said += ", against the baseline too"
    shown = Entry(f"{ratio} ({spread})", value=judged.ratio, unit="1")
    return shown, Entry(said, muted=bool(doubt))


def _plot(pair: Pair, name: str, labels: Sequence[str], judged: Sequence[Judgement | None]) -> Plot:
    def point(each: Judgement) -> Estimate:
        median = each.ratio.median
        return Estimate(median, median, median, 1) if each.basis == _ONE_RUN else each.ratio

    points = [each and point(each) for each in judged]
    origins = [Origin(pair.b.run.id, pair.b.host, match.in_b) for match in pair.matches]
    return Plot(
        name,
        f"B, {pair.b.title}, against A, {pair.a.title}",
        wording.source([pair.a, pair.b]),
        Axis.of_names("Cell", labels),
        Scale.fitting(wording.ratio_label(pair.a.metric, "A"), "", [*ends_of(points), 1]),
        [Series("B", spare_style(0), points, origins=origins)],
        reference=("A", SeriesStyle("#444444", "")),
        legend=False,
        joint=True,
        meaning="Points are ratios of medians.",
        notes=count_notes([pair.a, pair.b]),
    )
