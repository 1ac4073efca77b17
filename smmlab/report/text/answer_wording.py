"""The two answers in words, the same in the page and the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from smmlab.core.modes import all_modes
from smmlab.report.analysis.answers import HostAnswer
from smmlab.report.analysis.costs import Cost
from smmlab.report.analysis.host_comparison import (
    COUNTED_EXPERIMENT,
    USUAL_EXPERIMENT,
    HostComparison,
)
from smmlab.report.analysis.protection import exposure, vantages
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import UNWALLED
from smmlab.report.blocks import Entry
from smmlab.report.table_entries import WITHOUT_THE_TPM, unlike_warnings
from smmlab.report.text import wording
from smmlab.report.text.build_wording import mismatch_sentence
from smmlab.report.text.study_wording import next_run, signer_bits
from smmlab.results.instruction_counts import INSTRUCTIONS
from smmlab.results.labels import cell_label, counted
from smmlab.results.records import Cell

_SMM = "smm"
_MOST_NAMED_HOSTS = 3
_TINY = 0.005
_ROUGH = 0.1  # the width of an interval, as a share of its ratio
_NO_ANSWER: dict[str | None, str] = {
    wording.TOO_NOISY: "is too noisy to compare with",
    wording.TOO_FEW: "has too few repetitions to compare with",
}


class Reader(NamedTuple):
    """Who looks from one of the audit's vantages."""

    name: str
    example: str
    short: str


_READERS = {
    "server-memory": Reader("a bug in the server", "such as Heartbleed", "bug"),
    "root": Reader("root", "or the kernel", "root"),
    "bus": Reader("a device on the bus", "by DMA", "device"),
    "dram": Reader("someone with the DRAM", "as in a cold boot", "DRAM"),
}


def reader(vantage: str) -> Reader:
    return _READERS.get(vantage, Reader(vantage, "", vantage))


def measure(cost: Cost) -> str:
    """What its ratios are of."""
    if cost.is_rate:
        return "time"
    is_count = cost.study.plan.counted and cost.study.plan.main_metric == INSTRUCTIONS
    return "instructions" if is_count else wording.lower_label(cost.study.metric)


def where(cost: Cost) -> str:
    held = cost.study.plan.fixed
    usual: Cell = {name: held[name] for name in ("group", "tls", "size") if name in held}
    return cell_label({**cost.place, **usual})


def answer_sentences(answers: Sequence[HostAnswer]) -> list[Entry]:
    """One entry for each set of hosts of which the same can be said."""
    alike: dict[object, list[HostAnswer]] = {}
    for answer in answers:
        alike.setdefault(_gist(answer), []).append(answer)
    return [
        Entry(" ".join(_sentences(group)), host=group[0].host if len(group) == 1 else None)
        for group in alike.values()
    ]


def answer_caveats(answers: Sequence[HostAnswer]) -> Iterator[str]:
    """Why a part of an answer is missing, or is not all that it seems."""
    by_experiment: dict[str, list[Cost]] = {}
    for answer in answers:
        if answer.cost:
            by_experiment.setdefault(answer.cost.study.plan.experiment, []).append(answer.cost)
        if answer.mismatch:
            rest = "It counts only for the key in the firmware." if answer.audit else ""
            yield f"{mismatch_sentence('audit', answer.label, answer.mismatch)} {rest}".strip()
    for costs in by_experiment.values():
        yield from (each.text for each in unlike_warnings(HostComparison([c.study for c in costs])))
    yield from wording.vm_caveats([answer.cost.study for answer in answers if answer.cost])
    audits = [answer.audit.found for answer in answers if answer.audit]
    if exposure(audits, "sealed", "dram").not_found_on:
        yield "The audit sees memory at rest, and the sealed key is in RAM during each signature."


def _gist(answer: HostAnswer) -> object:
    cost = answer.cost
    if cost is None:
        return answer.kind, *_protection(answer)
    verdicts = [_kind_of(ratio) for ratio in (cost.wall, cost.ratio(cost.subject))]
    compared = answer.kind, cost.subject, cost.baseline, measure(cost), where(cost)
    return compared, *verdicts, _why_no_wall(cost), answer.is_outdated, *_protection(answer)


def _kind_of(ratio: Estimate | None) -> object:
    """Ratios of one kind can be told as a range."""
    if ratio is None or wording.says_nothing(ratio):
        return ratio and wording.doubt(ratio)
    return "same" if wording.doubt(ratio) else (ratio.median > 1, ratio.median >= 2)


def _sentences(group: Sequence[HostAnswer]) -> Iterator[str]:
    first, costs = group[0], [answer.cost for answer in group if answer.cost]
    experiment = COUNTED_EXPERIMENT if first.kind == "emulated" else USUAL_EXPERIMENT
    if not costs:
        yield from _protection(first, f"the audit of {_hosts(group)}")
        yield f"For what that costs, run `smmlab run {experiment}`."
        return
    cost = costs[0]
    yield f"On {_hosts(group)}, serving {_with_key(str(cost.subject))} {_costs(costs)}."
    if why := _why_no_wall(cost):
        yield why
    if first.is_outdated:
        yield f"That is of an earlier build: run `smmlab run {experiment}` again."
    elif any(map(wording.says_nothing, (cost.wall, cost.ratio(cost.subject)))):
        yield next_run(cost.study, alone=len(group) == 1)
    yield from _protection(first)


def _with_key(mode: str) -> str:
    return "with the key in SMM" if mode == _SMM else f"in mode {mode}"


def _costs(costs: Sequence[Cost]) -> str:
    first, baseline = costs[0], str(costs[0].baseline)
    against = {UNWALLED: [wall for cost in costs if (wall := cost.wall)]}
    against[baseline] = [whole for cost in costs if (whole := cost.ratio(cost.subject))]
    names = [name for name, ratios in against.items() if ratios]
    if not names:
        return f"has no ratio to {baseline}"
    doubts = {wording.doubt(against[name][0]) for name in names}
    if len(doubts) == 1 and (doubt := doubts.pop()) in _NO_ANSWER:
        return f"{_NO_ANSWER[doubt]} {wording.listed(names, 'or')}"
    clauses = [_clause(first, against[name], name) for name in names]
    if all(clause.startswith("takes ") for clause in clauses):
        clauses[1:] = [clause.removeprefix("takes ") for clause in clauses[1:]]
    omits = wording.omits_the_tpm(first.study, first.cell(first.subject))
    return ", and ".join(clauses) + (f", {WITHOUT_THE_TPM}" if omits else "")


def _clause(cost: Cost, ratios: Sequence[Estimate], reference: str) -> str:
    """The ratios are of one kind."""
    doubt = wording.doubt(ratios[0])
    is_wall = reference == UNWALLED and cost.wall
    whole = "the whole system's cost" if reference == "nginx" else ""
    remarks = ["the wall's cost" if is_wall else whole]
    if doubt in _NO_ANSWER:
        said = f"{_NO_ANSWER[doubt]} {reference}"
    elif doubt:
        within = wording.bound(max(map(wording.reach, ratios)))
        said = f"takes the same {measure(cost)} as {reference}, within {within}"
    else:
        said = f"takes {_difference(cost, ratios)} {reference}"
        if all(abs(ratio.median - 1) < _TINY for ratio in ratios):
            remarks.append("tiny, but real")
    remark = ": ".join(filter(None, remarks))
    return f"{said} ({remark})" if remark else said


def _difference(cost: Cost, ratios: Sequence[Estimate]) -> str:
    is_count = cost.study.plan.counted
    medians = sorted((ratio.median for ratio in ratios), key=lambda median: abs(median - 1))
    ends = dict.fromkeys(_amount(median, exact=is_count) for median in (medians[0], medians[-1]))
    is_rough = any(each.high - each.low > _ROUGH * each.median for each in ratios)
    amount = ("about " if is_rough else "") + " to ".join(ends)
    if medians[0] >= 2:
        return f"{amount} times the {measure(cost)} of"
    less = "fewer" if is_count else "less"
    return f"{amount} {'more' if medians[0] > 1 else less} {measure(cost)} than"


def _amount(ratio: float, *, exact: bool) -> str:
    if ratio >= 2:
        return wording.number(ratio)
    share = abs(ratio - 1)
    return wording.percent(share, (1 if share >= 0.1 else 2) * exact)


def _why_no_wall(cost: Cost) -> str:
    if cost.subject != _SMM and _SMM in cost.modes:
        return f"Mode {_SMM} gave no figure: {wording.absence(cost.study, cost.cell(_SMM))}."
    mode = all_modes().get(str(cost.subject))
    if cost.wall or not mode or mode.key_holder == "server" or not mode.uses_enclave:
        return ""
    if not cost.ratio(cost.subject, UNWALLED):
        return ""
    bits = signer_bits(cost.study)
    if mode.name not in bits or UNWALLED not in bits:
        cause = "the run does not name its signers"
    elif bits[mode.name] == bits[UNWALLED]:
        cause = f"{UNWALLED} has another signer"
    else:
        cause = f"the signer is {bits[mode.name]}-bit here and {bits[UNWALLED]}-bit in {UNWALLED}"
    return f"The wall's own cost is not known, as {cause}."


def _protection(answer: HostAnswer, audit_name: str = "the audit") -> Iterator[str]:
    audits = [answer.audit.found] if answer.audit else []
    audited = [mode for audit in audits for mode in audit.matrix]
    usual = _SMM if _SMM in audited or not audited else audited[-1]
    mode = str(answer.cost.subject) if answer.cost else usual
    key = "that key" if answer.cost else "the key in SMM" if mode == _SMM else f"the key of {mode}"
    seen = {reader(each).name: exposure(audits, mode, each) for each in vantages(audits)}
    could = [name for name, each in seen.items() if each.found_on]
    could_not = [name for name, each in seen.items() if each.not_found_on]
    wrong = [name for name, each in seen.items() if each.wrong_on]
    if answer.cost and mode not in audited:
        yield "Not audited yet."
        safe = wording.listed([name for name, each in seen.items() if each.designed is False])
        if safe and "/" not in answer.host:
            yield f"Run `smmlab audit` to check that {safe} cannot read the key."
    elif not could and not could_not:
        yield f"In {audit_name}, {key} could not be searched for."
    elif leaked := [name for name in wrong if name in could]:
        yield f"In {audit_name}, {key} LEAKED to {wording.listed(leaked)}."
    elif wrong:
        yield f"In {audit_name}, the search missed {key} where it must be, so it shows nothing."
    else:
        parts = [f"{wording.listed(could_not)} could not"] if could_not else []
        if could:
            parts.append(f"{wording.listed(could)} could")
        parts[0] += f" read {key}"
        yield f"In {audit_name}, {'; '.join(parts)}."
        if untried := [name for name, each in seen.items() if not each.searched]:
            yield f"It did not try {wording.listed(untried, 'or')}."


def _hosts(answers: Sequence[HostAnswer]) -> str:
    if len(answers) <= _MOST_NAMED_HOSTS:
        return wording.listed([answer.label for answer in answers])
    kinds = Counter(answer.kind for answer in answers if answer.kind != "hardware")
    said = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    return counted(len(answers), "host") + (f" ({said})" if said else "")
