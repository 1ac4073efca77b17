"""What one study says, in sentences."""

import shlex
from collections.abc import Iterator

from smmlab.report.analysis.costs import shares_signer, walled_modes
from smmlab.report.analysis.host_comparison import COUNTED_EXPERIMENT, USUAL_EXPERIMENT
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import UNWALLED, Study
from smmlab.report.grid import Panel
from smmlab.report.table_entries import WITHOUT_THE_TPM
from smmlab.report.text import wording
from smmlab.results.labels import baseline_label, cell_label
from smmlab.results.records import NO_TOOL, Level


def result_sentence(panel: Panel) -> str | None:
    study, first, last = panel.study, panel.columns[0], panel.columns[-1]
    measured = [row for row in panel.rows if study.values(panel.cell(row, first))]
    walled: list[Level] = [row for row in walled_modes() if row in measured]
    subject = walled[0] if walled else measured[-1] if measured else ""
    value = study.value(panel.cell(subject, first))
    if value is None:
        return None
    where, baseline = cell_label({**first, **panel.fixed}), baseline_label(study.plan)
    text = f"{panel.row_label(subject)} {_result(study, value)}"
    if where:
        text = f"At {where}, {text}"
    near, far = (study.ratio(panel.cell(subject, column)) for column in (first, last))
    if near and subject != panel.baseline:
        text += f": {_comparison(study, near, baseline)}"
        if far and last != first:
            text += f". At {cell_label(last)}: {_comparison(study, far, baseline)}"
    return f"{text}."


def wall_sentence(panel: Panel) -> str | None:
    study, first = panel.study, panel.columns[0]
    walls = [
        f"{mode}, {_comparison(study, ratio, UNWALLED)}"
        + (f", {WITHOUT_THE_TPM}" if wording.omits_the_tpm(study, panel.cell(mode, first)) else "")
        for mode in walled_modes()
        if shares_signer(study, mode) and (ratio := study.ratio(panel.cell(mode, first), UNWALLED))
    ]
    if not walls or panel.baseline == UNWALLED:
        return None
    where = cell_label({**first, **panel.fixed})
    at = f", at {where}" if where else ""
    return f"With the same signer behind a wall{at}: {'; '.join(walls)}."


def study_caveats(study: Study) -> Iterator[str]:
    yield from _word_size_caveats(study)
    yield from noise_advice(study)
    yield from wording.cautions(study)
    yield from wording.vm_caveats([study])


def signer_bits(study: Study) -> dict[str, str]:
    return {
        str(level).removeprefix("sign-"): "/".join(sorted({bits for _, bits in signers}))
        for level, signers in study.readings.signers.items()
    }


def _word_size_caveats(study: Study) -> Iterator[str]:
    bits = signer_bits(study)
    for mode in walled_modes():
        if mode in bits and UNWALLED in bits and bits[mode] != bits[UNWALLED]:
            yield (
                f"The signer is {bits[mode]}-bit code in {mode} and {bits[UNWALLED]}-bit in "
                f"{UNWALLED}, so the difference between them is not the wall's cost alone."
            )


def _result(study: Study, value: Estimate) -> str:
    amount = wording.amount(value.median, study.metric.unit, study.metric.label)
    if study.plan.main_metric == "requests_per_second" and study.metric.unit == "1/s":
        return f"serves {wording.number(value.median)} requests a second"
    return f"gives {amount} ({wording.lower_label(study.metric)})"


def _comparison(study: Study, ratio: Estimate, reference: str) -> str:
    doubt = wording.doubt(ratio)
    if doubt is None:
        said = wording.difference(ratio.median, study.metric, wording.decimals_of(ratio))
        return f"{said} {reference} ({wording.times(ratio)})"
    if wording.says_nothing(ratio):
        return f"{doubt} against {reference} ({wording.times(ratio)})"
    within = wording.bound(wording.reach(ratio))
    return f"the same as {reference} within {within} ({wording.times(ratio)})"


def noise_advice(study: Study) -> Iterator[str]:
    """What to run next, if any of its ratios says nothing."""
    baseline = study.plan.baseline
    cells = [cell for cell in study.plan.cells if cell[baseline.factor] != baseline.level]
    ratios = (study.ratio(cell) for cell in cells)
    if doubts := {wording.doubt(each) for each in ratios if each and wording.says_nothing(each)}:
        what = "are too noisy" if wording.TOO_NOISY in doubts else "have too few repetitions"
        yield f"Some ratios {what}. {next_run(study)}"


def next_run(study: Study, *, alone: bool = True) -> str:
    """What would narrow its intervals: `alone`, or with those of the other hosts."""
    plan = study.plan
    if study.run.foreign or plan.tool == NO_TOOL:
        return "Measure more repetitions where these came from, then run `smmlab import` again."
    if plan.experiment == USUAL_EXPERIMENT and not plan.counted:
        limit = f" --limit {shlex.quote(study.host)}" if alone else ""
        if study.kind == "emulated":
            return f"For exact counts, run `smmlab run {COUNTED_EXPERIMENT}{limit}`."
        if plan.quick:
            return f"For more and longer samples, run `smmlab run {USUAL_EXPERIMENT}{limit}`."
    if not study.finished:
        return f"To finish the run, use `smmlab run --resume {study.run.id}`."
    if plan.quick:
        return "For its full form, give the experiment to `smmlab run` without `--quick`."
    if plan.precision:
        return "Lower the experiment's `precision` or raise its `budget`, then `smmlab run` it."
    return (
        "In a copy of the experiment, set `precision: 2%` in place of any `repetitions`, "
        "then run `smmlab run FILE`."
    )
