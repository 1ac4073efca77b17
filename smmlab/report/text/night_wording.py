"""A night's verdict and main figures in words, the same in the page and in its summary."""

from collections.abc import Sequence

from smmlab.report.analysis.costs import Cost
from smmlab.report.history.alarms import Alarm
from smmlab.report.history.night_figures import HostFigures, Movement, NightFigure
from smmlab.report.table_entries import WITHOUT_THE_TPM
from smmlab.report.text import wording
from smmlab.report.text.answer_wording import measure, where
from smmlab.results.labels import counted
from smmlab.results.nights import Night


def verdict(night: Night, confirmed: Sequence[Alarm]) -> str:
    counts = {"failure": len(night.failures), "regression": len(confirmed)}
    found = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return found or "all is well"


def figures_line(found: HostFigures, night_before: str | None) -> str:
    """`night_before` is the id of that night."""
    cost = found.cost
    shown = [each for each in found.figures if not _says_nothing(each)]
    moves = [each.movement for each in shown if each.movement]
    has_changed = any(move.is_change for move in moves)
    said = [
        _figure(cost, each) + (_change(each.movement) if has_changed and each in shown else "")
        for each in found.figures
    ]
    if wording.omits_the_tpm(cost.study, cost.cell(cost.subject)):
        said.append(WITHOUT_THE_TPM)
    subject = ", ".join(filter(None, [cost.study.host_label, str(cost.subject), where(cost)]))
    return f"{subject}: {', '.join(said)}. {_comparison(moves, night_before)}"


def _says_nothing(figure: NightFigure) -> bool:
    """A ratio too noisy to give can still have changed beyond that noise."""
    has_changed = figure.movement is not None and figure.movement.is_change
    is_noisy = figure.reference is not None and wording.doubt(figure.value) == wording.TOO_NOISY
    return is_noisy and not has_changed


def _figure(cost: Cost, figure: NightFigure) -> str:
    metric, value = cost.study.metric, figure.value
    if figure.reference is None:
        amount = wording.amount(value.median, metric.unit, metric.label)
        return f"{amount} {wording.lower_label(metric)}"
    if _says_nothing(figure):
        return f"too noisy against {figure.reference}"
    ratio = wording.factor(value.median, min(3, wording.decimals_of(value))) + wording.TIMES
    of = f"the {measure(cost)} of " if cost.is_rate else ""
    return f"{ratio} {of}{figure.reference}"


def _change(move: Movement | None) -> str:
    if move is None:
        return ""
    if not move.is_change:
        return " (no large change)" if move.judgement == "too few nights" else " (no change)"
    size = f"{move.change:+.2%}" if move.is_exact else f"{move.change:+.1%}"
    return f" ({size}, unconfirmed)" if move.judgement == "unconfirmed" else f" ({size})"


def _comparison(moves: Sequence[Movement], night_before: str | None) -> str:
    if not moves:
        return "There is no earlier night to compare."
    earlier = moves[0].earlier
    is_night_before = night_before is not None and earlier.summary.stored.night == night_before
    since = "the night before" if is_night_before else f"the run of {wording.when(earlier.time)}"
    if any(move.is_change for move in moves):
        return f"Changes are since {since}."
    if all(move.is_exact for move in moves):
        within = wording.bound(max(0.0001, *(abs(move.change) for move in moves)))
        return f"No change since {since}, within {within}."
    if any(move.judgement == "too few nights" for move in moves):
        return f"No large change since {since}; it takes more nights to tell a small one."
    return f"No change beyond the noise since {since}."
