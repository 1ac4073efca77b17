"""The axis of values: plain numbers at its ticks, and their unit in its label."""

import math
from collections.abc import Iterator

from matplotlib.ticker import MaxNLocator

from smmlab.report.figures.text import Font, stand_apart
from smmlab.report.plot import Scale
from smmlab.report.text import wording

_MULTIPLES = {2: "millions", 3: "billions"}
_STEPS_IN_A_DECADE = (
    (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8),
    (1, 1.5, 2, 3, 5, 7),
    (1, 2, 3, 5),
    (1, 2, 5),
    (1, 3),
)
_MOST_TICKS = 7
_GAP = 0.8  # between two ticks' labels, in ems


def labelled(scale: Scale) -> tuple[str, float]:
    """Its label, and how many of the scale's unit the label's unit is."""
    largest = max(abs(scale.low), abs(scale.high))
    typical = math.sqrt(scale.low) * math.sqrt(scale.high) if scale.logarithmic else largest / 2
    if scale.unit in wording.PREFIXED_UNITS:
        multiple, unit = wording.prefixed(typical, scale.unit)
        return f"{scale.label} ({unit})", multiple
    unit = wording.unit_suffix(scale.unit, scale.label, "{}")
    power = min(math.floor(math.log10(max(typical, 1) * 2) / 3), max(_MULTIPLES))
    if power not in _MULTIPLES:
        return f"{scale.label} ({unit})" if unit else scale.label, 1
    return f"{scale.label} ({', '.join(filter(None, (_MULTIPLES[power], unit)))})", 1000**power


def ticks(scale: Scale, length: float, font: Font, *, level: bool) -> dict[float, str]:
    """As many as have room along an axis of that length, which is `level` or upright."""
    multiple = labelled(scale)[1]
    low, high = scale.low / multiple, scale.high / multiple
    chosen: dict[float, str] = {}
    for values in _candidates(low, high, scale.logarithmic):
        inside = [value for value in values if low <= value <= high]
        if len(inside) < 2:
            continue
        chosen = dict(zip(inside, _spelled(inside, scale.logarithmic), strict=True))
        places = [length * scale.share(scale.low, value * multiple) for value in inside]
        sizes = [(font.width if level else font.height)(text) for text in chosen.values()]
        if len(inside) <= _MOST_TICKS and stand_apart(places, sizes, _GAP * font.size):
            break
    return {value * multiple: text for value, text in chosen.items()}


def _candidates(low: float, high: float, logarithmic: bool) -> Iterator[list[float]]:
    """From the most ticks to the fewest."""
    if not logarithmic:
        for bins in range(_MOST_TICKS, 0, -1):
            yield list(map(float, MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high)))
        return
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for steps in _STEPS_IN_A_DECADE:
        yield [step * 10.0**power for power in powers for step in steps]
    for stride in range(1, len(powers)):
        yield [10.0**power for power in powers if power % stride == 0]


def _spelled(values: list[float], logarithmic: bool) -> list[str]:
    if logarithmic or not 1e-6 <= max(map(abs, values)) < 1e10:
        texts = [f"{value:,.10g}" for value in values]
    else:
        decimals = max(0, -math.floor(math.log10(1.01 * (values[1] - values[0]))))
        texts = [f"{value:z,.{decimals}f}" for value in values]
    return [text.replace("-", "\N{MINUS SIGN}") for text in texts]
