"""Numbers and comparisons in words, the same in the page and the terminal."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from smmlab.core.modes import all_modes
from smmlab.core.text import printable
from smmlab.report.analysis.gaps import gap_counts
from smmlab.report.analysis.statistics import Estimate, verdict
from smmlab.report.analysis.study import Study
from smmlab.results.instruction_counts import INSTRUCTIONS
from smmlab.results.labels import counted, pilot_label
from smmlab.results.machine_kind import with_kind
from smmlab.results.records import NO_TOOL, Cell, Metric, cell_key

TIMES = "\N{MULTIPLICATION SIGN}"
_VM_CAVEATS = {
    "emulated": "Emulated figures show that the lab works, not what hardware would do.",
    "virtual": "A virtual host's figures include its hypervisor, and are not those of hardware.",
}
UNPAIRED_POINTS = "Points are ratios of medians, as nothing pairs the samples."
_COUNT_CAVEAT = (
    "A count of instructions is not a time. It knows nothing of caches, or of the hardware's cost "
    "of entering SMM."
)
TOO_NOISY = "too noisy"
TOO_FEW = "too few repetitions to judge"
SAME_WITHIN = 0.05  # an interval that includes 1 and reaches further than this says nothing
_MOST_DECIMALS = 5
_DECIMALS_OF_COUNTS = 4  # they repeat to about 0.02%
PREFIXED_UNITS = ("s", "B", "B/s")
_PREFIXES = dict(enumerate(["n", "\N{MICRO SIGN}", "m", "", "k", "M", "G", "T"], -3))
# A label such as "Requests a second" already says its unit.
_SAID_BY = {"1/s": r"\b(a|per|each)[ _]sec|/s\b", "ticks": r"\bticks\b"}


def number(value: float) -> str:
    if abs(value) >= 1e15:
        return f"{value:.3g}"
    if abs(value) >= 99.95 or not value:
        return f"{value:,.0f}"
    return f"{value:#.3g}"


def amount(value: float, unit: str, label: str = "") -> str:
    """`label` is one that is shown with it."""
    if unit not in PREFIXED_UNITS or not value:
        return number(value) + unit_suffix(unit, label, "/s" if unit == "1/s" else " {}")
    multiple, shown = prefixed(value, unit)
    return f"{number(value / multiple)} {shown}"


def prefixed(value: float, unit: str) -> tuple[float, str]:
    """The multiple of a unit that suits a value, and its name."""
    power = max(-3, min(0 if unit == "s" else 4, math.floor(math.log10(abs(value)) / 3)))
    return 1000**power, _PREFIXES[power] + unit


def unit_suffix(unit: str, label: str, form: str = " ({})") -> str:
    is_said = unit in _SAID_BY and re.search(_SAID_BY[unit], label, re.IGNORECASE)
    return "" if is_said or unit in ("", "1") else form.format(unit)


def heading(name: str) -> str:
    special = {"tls": "TLS", "http": "HTTP", "mtu": "MTU"}
    return special.get(name, name.replace("_", " ").capitalize())


def lower_label(metric: Metric) -> str:
    return lower_first(metric.label)


def lower_first(label: str) -> str:
    """For the middle of a sentence."""
    return (
        label if label[1:2].isupper() or not label[:1].isascii() else label[:1].lower() + label[1:]
    )


def ratio_label(metric: Metric, reference: str) -> str:
    return f"{metric.label}, as a ratio to {reference}"


def factor(ratio: float, decimals: int = 2) -> str:
    if ratio >= 10:
        return number(ratio)
    return f"{ratio:.{decimals}f}" if ratio >= 0.1 else f"{ratio:#.{decimals}g}"


def decimals_of(ratio: Estimate) -> int:
    """Enough to show its interval's width, and any difference from 1 that the interval shows."""
    gaps = [ratio.high - ratio.low, max(ratio.low - 1, 1 - ratio.high)]
    finest = min((gap for gap in gaps if gap > 1e-9 and not ratio.is_range), default=1)
    return max(2, math.ceil(-math.log10(min(1, max(finest, 10**-_MOST_DECIMALS))) - 1e-6))


def ratio_and_spread(ratio: Estimate, *, is_count: bool = False) -> tuple[str, str]:
    spell = partial(factor, decimals=_DECIMALS_OF_COUNTS if is_count else decimals_of(ratio))
    return spell(ratio.median), spread(ratio, spell)


def spread(estimate: Estimate, spell: Callable[[float], str]) -> str:
    if estimate.count == 1:
        return "one sample"
    between = " to " if estimate.low < 0 else "\N{EN DASH}"
    ends = f"{spell(estimate.low)}{between}{spell(estimate.high)}"
    return f"range of {estimate.count}: {ends}" if estimate.is_range else ends


def doubt(ratio: Estimate) -> str | None:
    """What is said of a ratio that shows no difference."""
    if verdict(ratio) in ("higher", "lower"):
        return None
    if ratio.is_range:
        return TOO_FEW
    return f"the same within {bound(reach(ratio))}" if reach(ratio) <= SAME_WITHIN else TOO_NOISY


def says_nothing(ratio: Estimate | None) -> bool:
    return ratio is not None and doubt(ratio) in (TOO_NOISY, TOO_FEW)


def reach(ratio: Estimate) -> float:
    """The share by which either side may exceed the other."""
    return max(ratio.high, 1 / ratio.low) - 1 if ratio.low > 0 else math.inf


def bound(share: float) -> str:
    """Rounded up to one digit, so that it stays true."""
    share = max(share, 10**-_MOST_DECIMALS)
    step = 10 ** math.floor(math.log10(share))
    return f"{100 * step * math.ceil(share / step - 1e-6):g}%"


def times(ratio: Estimate) -> str:
    return f"{TIMES}, ".join(ratio_and_spread(ratio))


def difference(ratio: float, metric: Metric, decimals: int = 2) -> str:
    """To be followed by what it is a ratio to. `decimals` are those that the ratio deserves."""
    if ratio >= 2:
        return f"{number(ratio)} times that of"
    is_speed = metric.unit.endswith("/s") and metric.better != "lower"
    less, more = ("slower", "faster") if is_speed else ("less", "more")
    return f"{percent(abs(ratio - 1), decimals - 2)} {less if ratio < 1 else more} than"


def percent(share: float, least_digits: int = 0) -> str:
    """Never rounded to none or all."""
    digits = 0 if 0.0095 <= share <= 0.994 or share >= 1 else 1 if 0.001 <= share <= 0.999 else 3
    return f"{share:.{max(digits, least_digits)}%}"


def when(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def listed(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def run_name(study: Study) -> str:
    name = f"quick run {study.run.id}" if study.plan.quick else f"run {study.run.id}"
    return f"imported {name}" if study.run.imported else name


def source(studies: Sequence[Study]) -> str:
    """Which runs a figure uses."""
    hosts: dict[str, list[str]] = {}
    for study in studies:
        hosts.setdefault(run_name(study), []).append(with_kind(study.host, study.kind))
    return "From " + "; ".join(f"{run} on {listed(names)}" for run, names in hosts.items()) + "."


def vm_caveats(studies: Sequence[Study]) -> list[str]:
    """Those of times, and then those of counts, which only a VM gives."""
    kinds = {study.kind for study in studies if not study.plan.counted}
    caveats = [caveat for kind, caveat in _VM_CAVEATS.items() if kind in kinds]
    counts = [study for study in studies if study.plan.counted and study.valid_count]
    if not counts:
        return caveats
    left_out = []
    if any(study.plan.main_metric == INSTRUCTIONS for study in counts):
        modes = {cell.get("mode") for study in counts for cell in study.plan.cells}
        remark = ", where mode process does extra work" if "process" in modes else ""
        left_out.append(f"the kernel{remark}")
    if any(omits_the_tpm(study, cell) for study in counts for cell in study.plan.cells):
        left_out.append("the TPM's own work")
    omissions = f" It leaves out {', and '.join(left_out)}." if left_out else ""
    return [*caveats, _COUNT_CAVEAT + omissions]


def omits_the_tpm(study: Study, cell: Cell) -> bool:
    """Whether its figure is a count to which a TPM, outside the guest, would add."""
    whole = study.plan.whole(cell)
    mode = all_modes().get(str(whole.get("mode", whole.get("operation"))).removeprefix("sign-"))
    return study.plan.counted and mode is not None and mode.key_holder == "tpm"


def absence(study: Study, cell: Cell) -> str:
    key = cell_key(cell)
    if key not in study.cells:
        planned = all(cell.get(each.name) in each.levels for each in study.plan.factors)
        return "excluded" if planned else "not measured"
    if study.readings.valid[key]:
        return "no ratio" if study.values(cell) else "not measured"
    return min(study.losses.get(key, ()), default="missing")


def cautions(study: Study) -> Iterator[str]:
    if study.plan.tool == NO_TOOL:
        unpaired = "" if study.plan.paired else " Nothing pairs them, so drift does not cancel."
        yield f"Its values were imported, and this lab has checked none of them.{unpaired}"
    for flag, count in sum(study.readings.flags.values(), Counter[str]()).items():
        yield f"In {count} of {study.valid_count} valid samples, {flag}."
    pilot, wanted = study.run.pilots.get(study.host), study.plan.precision
    if pilot and wanted and not (pilot.needed and pilot.needed <= pilot.repetitions):
        yield f"The precision was not reached, as {pilot_label(pilot, wanted)}."


def tally(study: Study) -> str:
    counts = {"valid": study.valid_count} | gap_counts(study)
    retried = study.readings.retried.total()
    retries = f" ({counted(retried, 'attempt')} set aside)" if retried else ""
    return ", ".join(f"{count} {kind}" for kind, count in counts.items()) + retries
