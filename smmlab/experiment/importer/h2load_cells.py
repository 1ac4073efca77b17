"""Sorting saved h2load summaries into cells, by what each says of how it was run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from pydantic import JsonValue

from smmlab.core.errors import UsageError
from smmlab.experiment.importer.reading import Levels, Reading
from smmlab.results.h2load_summary import Summary

# For each factor, its key in a sample's evidence, and how to spell that as a level.
STATED_FACTORS: dict[str, tuple[str, Callable[[str], str]]] = {
    "concurrency": ("clients", str),
    "size": ("page_size", str),
    "tls": ("tls_version", lambda text: text.removeprefix("TLSv")),
    "http": ("protocol", lambda text: text.removeprefix("http/").removeprefix("h")),
    "cipher": ("cipher", str),
    "group": ("key_exchange", lambda text: text.removeprefix("ECDH ").rsplit(" ", 2)[0]),
}
_NAMES_FOR_CONCURRENCY = {"c", "clients", "connections", "conns"}


def stated_conditions(summary: Summary) -> dict[str, JsonValue]:
    names = ("clients", "tls_version", "protocol", "cipher", "key_exchange")
    stated = {name: getattr(summary, name) for name in names}
    if summary.succeeded == summary.total == summary.responses_2xx and not summary.counts_warm_up:
        size, rest = divmod(summary.body_bytes, summary.succeeded or 1)
        stated["page_size"] = None if rest else size
    return {name: value for name, value in stated.items() if value}


def sort_into_cells(
    held: Sequence[Reading], added: Sequence[Reading], note: Callable[[str], None]
) -> list[Reading]:
    """Summaries that were run differently are not repetitions of one another."""
    readings = [*held, *added]
    named = {name for each in readings for name, _ in each.levels}
    for factor, (key, _) in STATED_FACTORS.items():
        mixed = _mixed_levels(readings, factor)
        unlabelled = factor == "concurrency" and not named & _NAMES_FOR_CONCURRENCY
        if mixed or unlabelled or factor in named:
            _add_factor(readings, factor)
        if mixed:
            differ = f"summaries differ in their {key.replace('_', ' ')} ({', '.join(mixed)})"
            if _mixed_levels(added, factor):
                raise UsageError(f"the {differ}, so leave out --factor {factor}")
            note(f"The {differ}. Each is a level of {factor}, unless --factor gave it one.")
    _number_repetitions(readings)
    return readings


def _level(reading: Reading, factor: str) -> str:
    key, spelled = STATED_FACTORS[factor]
    stated = (reading.evidence or {}).get(key)
    return spelled(str(stated)) if stated else ""


def _mixed_levels(readings: Sequence[Reading], factor: str) -> list[str]:
    """The levels of `factor` in the first cell whose summaries state several."""
    cells: dict[tuple[str, Levels], dict[str, None]] = defaultdict(dict)
    for reading in readings:
        if level := _level(reading, factor):
            cells[reading.host_cell][level] = None
    mixed = (list(levels) for levels in cells.values() if len(levels) > 1)
    if factor == "size":  # one page may vary a little, as with a date in it
        mixed = (sizes for sizes in mixed if max(map(int, sizes)) > 1.1 * min(map(int, sizes)))
    return next(mixed, [])


def _add_factor(readings: Sequence[Reading], factor: str) -> None:
    """A summary that does not say, as in JSON, joins the others if they all agree."""
    levels = [dict(each.levels).get(factor) or _level(each, factor) for each in readings]
    known = set(levels) - {""}
    usual = known.pop() if len(known) == 1 else ""
    for reading, level in zip(readings, levels, strict=True):
        if factor not in dict(reading.levels) and (level or usual):
            reading.levels = tuple(sorted([*reading.levels, (factor, level or usual)]))
            reading.repetition = 0


def _number_repetitions(readings: Sequence[Reading]) -> None:
    """One that is new in its cell has the repetition 0, and gets the cell's next."""
    last: Counter[tuple[str, Levels]] = Counter()
    for reading in readings:
        last[reading.host_cell] = max(last[reading.host_cell], reading.repetition)
    for reading in readings:
        if not reading.repetition:
            last[reading.host_cell] += 1
            reading.repetition = last[reading.host_cell]
