"""A variant's ratio to its reference, in words."""

from collections.abc import Iterator

from smmlab.core.places import Lab
from smmlab.report.analysis.select_studies import studies_of
from smmlab.report.analysis.variants import Change, variant_changes
from smmlab.report.text import wording
from smmlab.results.labels import cell_label
from smmlab.results.records import cell_key

_MOST_SENTENCES = 10


def ratio_sentences(lab: Lab, run: str, host: str) -> Iterator[str]:
    """Of the first few cells, for a run that has just taken its samples."""
    study = next(each for each in studies_of(lab, [run]) if each.host == host)
    for change in [] if study.run.bisection else variant_changes(study)[:_MOST_SENTENCES]:
        if ratio := change.ratio:
            factor, spread = wording.ratio_and_spread(ratio, is_count=study.plan.counted)
            yield (
                f"{cell_label(change.cell)}: {verdict_of(change)}, with {factor} times the "
                f"{wording.lower_label(study.metric)} that {change.reference} has ({spread})"
            )


def verdict_of(change: Change) -> str:
    ratio = change.ratio
    return change.outcome or (wording.doubt(ratio) if ratio else None) or "not measured"


def why_no_ratio(change: Change) -> str:
    study = change.study
    cell = change.reference_cell if study.values(change.cell) else change.cell
    reasons = (why for (key, _), (_, why) in study.readings.lost.items() if key == cell_key(cell))
    return f"{cell_label(cell)}: {next(reasons, None) or study.why_empty}"
