"""Each mode's cost as a bar, beside who could read its key."""

from collections.abc import Sequence
from dataclasses import replace

from smmlab.report.analysis.answers import HostAnswer
from smmlab.report.analysis.costs import Cost
from smmlab.report.analysis.protection import Exposure, exposure, vantages
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.blocks import Entry, Length, Table
from smmlab.report.figures.palette import style_of
from smmlab.report.table_entries import contender_entry, entry_of_ratio, value_entry
from smmlab.report.text import wording
from smmlab.report.text.answer_wording import measure, reader, where
from smmlab.results.audits import Audit
from smmlab.results.records import Level

NOT_SEARCHED = "not searched"
_BASELINE = Estimate(1, 1, 1, 1)
# A bar ends at this many times the subject's or the baseline's, so that a slow TPM squashes none.
_LONGEST_BAR = 2


def cost_table(answers: Sequence[HostAnswer]) -> Table | None:
    """A column for each host's cost, and then one for each vantage that was searched."""
    costs = [answer.cost for answer in answers if answer.cost]
    audits = [answer.audit.found for answer in answers if answer.audit]
    listed: list[Level] = [mode for cost in costs for mode in cost.modes]
    modes = list(dict.fromkeys(listed or [mode for audit in audits for mode in audit.matrix]))
    if not modes:
        return None
    hosts = len({answer.host for answer in answers})
    columns = [
        [Entry("Mode"), *(contender_entry("mode", mode, modes) for mode in modes)],
        *([_heading(cost), *_column(cost, modes, max(map(_longest, costs)))] for cost in costs),
        *(_readings(audits, each, modes, hosts) for each in vantages(audits) if audits),
    ]
    headings, *rows = zip(*columns, strict=True)
    caption = "Who could read each mode's key"
    if costs:
        caption = "What each mode costs"
        if audits:
            caption += ", and who could read its key"
    return Table(caption, headings, rows, source=_source(answers), name="cost of each mode")


def _heading(cost: Cost) -> Entry:
    what = f"{measure(cost)} against {cost.baseline}"
    note = "; ".join(filter(None, (what, where(cost))))
    return Entry(cost.study.host_label, [note], host=cost.study.host)


def _longest(cost: Cost) -> float:
    ratios = {mode: ratio for mode in cost.modes if (ratio := cost.ratio(mode))}
    limit = _LONGEST_BAR * max(1, ratios.get(cost.subject, _BASELINE).median)
    return min(limit, max([1, *(ratio.high for ratio in ratios.values())]))


def _column(cost: Cost, modes: Sequence[Level], longest: float) -> list[Entry]:
    study = cost.study
    ratios = {mode: cost.ratio(mode) for mode in modes}

    def entry(mode: Level) -> Entry:
        cell, ratio = cost.cell(mode), ratios[mode]
        if mode != cost.baseline:
            shown = entry_of_ratio(study, cell, ratio)
        elif value := study.value(cell):
            amount = wording.amount(value.median, study.metric.unit)
            if study.plan.counted:
                amount += f" {measure(cost)}"
            one, _ = wording.ratio_and_spread(_BASELINE, is_count=study.plan.counted)
            shown = Entry(one + wording.TIMES, [amount], value=1, unit="1")
        else:
            shown = value_entry(study, cell)
        if ratio is None:
            return shown
        median, low, high = (end / longest for end in (ratio.median, ratio.low, ratio.high))
        colour, partial = style_of(mode, modes).colour, wording.omits_the_tpm(study, cell)
        remark = f"+ TPM {_remark(ratio)}".strip() if partial else _remark(ratio).strip()
        if mode == cost.baseline:
            remark = ""
        return replace(shown, bar=Length(median, low, high, 1 / longest, colour, partial, remark))

    return list(map(entry, modes))


def _remark(ratio: Estimate) -> str:
    doubt = wording.doubt(ratio)
    if doubt is None or wording.says_nothing(ratio):
        return "too few" if doubt == wording.TOO_FEW else doubt or ""
    return f"same \N{PLUS-MINUS SIGN}{wording.bound(wording.reach(ratio))}"


def _readings(
    audits: Sequence[Audit], vantage: str, modes: Sequence[Level], hosts: int
) -> list[Entry]:
    """A heading and its column. They name the hosts searched, so that no other borrows them."""
    column = [exposure(audits, str(mode), vantage) for mode in modes]
    searched = list(dict.fromkeys(host for seen in column for host in seen.searched))
    name, example, _ = reader(vantage)
    note = f"on {wording.listed(searched)} only" if 0 < len(searched) < hosts else example
    return [
        Entry(name[0].upper() + name[1:], [note] if note else []),
        *(_reading(seen, len(searched)) for seen in column),
    ]


def _reading(seen: Exposure, hosts: int) -> Entry:
    if not seen.searched:
        return Entry(NOT_SEARCHED, muted=True)
    if seen.wrong_on:
        leaked = set(seen.wrong_on) & set(seen.found_on)
        return Entry(
            "LEAKED" if leaked else "MISSED", seen.wrong_on if hosts > 1 else [], tone="bad"
        )
    notes = [f"on {wording.listed(seen.searched)} only"] if len(seen.searched) < hosts else []
    return Entry("yes", notes, tone="fair") if seen.found_on else Entry("no", notes, tone="good")


def _source(answers: Sequence[HostAnswer]) -> str:
    studies = [answer.cost.study for answer in answers if answer.cost]
    runs: dict[str, list[str]] = {}
    for run, audit in (answer.audit for answer in answers if answer.audit):
        runs.setdefault(run, []).append(audit.title)
    audited = "; ".join(f"run {run} on {wording.listed(hosts)}" for run, hosts in runs.items())
    parts = [wording.source(studies)] if studies else []
    if runs:
        parts.append(f"Audits: {audited}.")
    return " ".join(parts)
