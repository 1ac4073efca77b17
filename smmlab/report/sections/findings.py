"""The first screen: what isolating the key costs, who could read it, and what went wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence

from smmlab.report.analysis.answers import HostAnswer, host_answers
from smmlab.report.analysis.gaps import cannot_count
from smmlab.report.analysis.scans import current
from smmlab.report.analysis.selection import Selection
from smmlab.report.analysis.statistics import FEWEST_FOR_INTERVAL
from smmlab.report.analysis.study import Study
from smmlab.report.blocks import Answer, Block, Bullets, Entry, Fold, Paragraph
from smmlab.report.cost_table import cost_table
from smmlab.report.grid import panels
from smmlab.report.history.alarms import Alarm
from smmlab.report.latest_night import night_blocks
from smmlab.report.text import alarm_wording, wording
from smmlab.report.text.answer_wording import answer_caveats, answer_sentences
from smmlab.report.text.build_wording import mismatch_sentence
from smmlab.report.text.problems import about, alarms, newer_runs
from smmlab.report.text.study_wording import result_sentence
from smmlab.results.attestations import Attestation
from smmlab.results.inspections import latest
from smmlab.results.labels import counted
from smmlab.results.scans import Scan

POSITION = 10
TITLE = "Findings"
_MOST_UNFOLDED = 3
_MOST_SENTENCES = 2
_HOSTS_A_TABLE = 3
_INTERVALS = "Bars are medians, and the lines across their ends are 95% intervals."


def blocks(results: Selection) -> Iterator[Block]:
    yield from night_blocks(results)
    studies, answers = results.studies, host_answers(results)
    regressions = results.history.confirmed if results.history else []
    if warnings := [*map(_regression, regressions), *alarms(results, answers)]:
        yield Bullets(warnings[:_MOST_UNFOLDED], warning=True)
        if rest := warnings[_MOST_UNFOLDED:]:
            yield Fold(counted(len(rest), "more warning"), [Bullets(rest, warning=True)])
    if damage := [Entry(f"{each.within(results.lab)}.") for each in results.damage]:
        yield _some(damage, counted(len(damage), "damaged or copied file"), warning=True)
    yield from _answers(answers)
    if results.set_aside:
        yield Paragraph(results.set_aside, small=True)
    cautions = [about(study, text) for study in studies for text in wording.cautions(study)]
    if cautions := [*newer_runs(studies), *cautions]:
        yield _some(cautions, counted(len(cautions), "caution"))
    yield from _scans_and_attestations(results)
    costs = [answer.cost for answer in answers if answer.cost]
    if notes := {m: n for c in costs for m, n in c.study.plan.factor("mode").notes.items()}:
        yield Fold("What each mode is", [Bullets([f"{m}: {note}." for m, note in notes.items()])])
    if found := list(_each_result(studies)):
        small = [Paragraph(caveat, small=True) for caveat in wording.vm_caveats(studies)]
        each: list[Block] = [Bullets(found), *small]
        yield from [Fold("What each experiment found", each)] if costs else each


def _regression(alarm: Alarm) -> Entry:
    hints = alarm_wording.where_to_look(alarm)
    return Entry(" ".join([f"{alarm_wording.headline(alarm)}.", *hints, "See Trends."]))


def _answers(answers: Sequence[HostAnswer]) -> Iterator[Block]:
    """As much as a screen holds, and then the rest."""
    if not answers:
        return
    sentences = answer_sentences(answers)
    starts = range(0, len(answers), _HOSTS_A_TABLE)
    first, *others = (cost_table(answers[at : at + _HOSTS_A_TABLE]) for at in starts)
    yield Answer(sentences[:_MOST_SENTENCES], first)
    costs = [answer.cost for answer in answers if answer.cost]
    has_intervals = any(cost.study.repetitions >= FEWEST_FOR_INTERVAL for cost in costs)
    intervals = [_INTERVALS] if has_intervals else []
    if caveats := [*intervals, *answer_caveats(answers)]:
        yield Paragraph(" ".join(caveats), small=True)
    rest = [Answer(sentences[_MOST_SENTENCES:], None)] if len(sentences) > _MOST_SENTENCES else []
    if rest := [*rest, *(Answer([], table) for table in others if table)]:
        yield Fold("The other hosts", rest)


def _some(items: Sequence[Entry], summary: str, *, warning: bool = False) -> Block:
    shown = Bullets(items, warning)
    return shown if len(items) <= _MOST_UNFOLDED else Fold(summary, [shown])


def _scans_and_attestations(results: Selection) -> Iterator[Block]:
    builds = results.builds
    scans, left_out = [], []
    for stored in current(results.inspections(Scan)):
        if mismatch := builds.mismatch(stored):
            left_out.append(("scan", str(stored.found.host), mismatch))
        else:
            scans.append(stored.found)
    passed = []
    for attested in latest(results.inspections(Attestation)):
        if mismatch := builds.mismatch(attested):
            left_out.append(("attestation", attested.found.host, mismatch))
        elif attested.found.outcome == "passed":
            passed.append(attested.found.title)
    yield from _grades(scans)
    if passed:
        yield Paragraph(f"Attestation passed on {wording.listed(passed)}.")
    said = {mismatch_sentence(noun, host, mismatch): host for noun, host, mismatch in left_out}
    if entries := [Entry(text, host=host) for text, host in said.items()]:
        yield _some(entries, "Scans and attestations of other builds", warning=True)


def _grades(scans: Sequence[Scan]) -> Iterator[Paragraph]:
    grades = Counter(scan.rating.grade if scan.rating else "no grade" for scan in scans)
    if grades:
        said = (f"{grade} for {counted(count, 'server')}" for grade, count in grades.most_common())
        yield Paragraph(f"TLS scans: {', '.join(said)}.")


def _each_result(studies: Sequence[Study]) -> Iterator[Entry]:
    for study in studies:
        if (shown := panels(study)) and (sentence := result_sentence(shown[0])):
            yield about(study, sentence)
        elif cannot_count(study):
            yield about(study, f"Nothing was counted: {study.why_empty}.")
