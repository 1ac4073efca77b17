"""Levels, cells and counts in words."""

from smmlab.core.units import size_label
from smmlab.results.records import Cell, Level, Pilot, Plan, Precision

_PHRASES = {
    **dict.fromkeys(("mode", "size", "operation", "cipher", "group", "topology"), "{level}"),
    "tls": "TLS {level}",
    "http": "HTTP/{level}",
    "mtu": "MTU {level}",
}


def plain_level(factor: str, level: Level) -> str:
    """A level's label, for places that name its factor already."""
    if level == "":
        return "unlabelled"
    return size_label(level) if factor == "size" and isinstance(level, int) else str(level)


def level_label(factor: str, level: Level) -> str:
    phrase = _PHRASES.get(factor, "{name} {level}")
    return phrase.format(name=factor.replace("_", " "), level=plain_level(factor, level))


def cell_label(cell: Cell) -> str:
    return ", ".join(level_label(factor, level) for factor, level in cell.items())


def baseline_label(plan: Plan) -> str:
    return level_label(plan.baseline.factor, plan.baseline.level)


def commit_label(commit: str) -> str:
    """Shortened, but it still says `-dirty`."""
    digits, dash, state = commit.partition("-")
    return digits[:12] + dash + state


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def pilot_label(pilot: Pilot, wanted: Precision) -> str:
    chosen = f"the pilot chose {counted(pilot.repetitions, 'repetition')}"
    aim = f"\N{PLUS-MINUS SIGN}{wanted.half_width * 100:g}%"
    if pilot.needed is None:
        return f"{chosen}, with too few valid samples to tell what {aim} needs"
    if pilot.needed > pilot.repetitions:
        return f"{chosen}: {aim} needs about {pilot.needed}, which the budget does not allow"
    return f"{chosen}, for {aim}"
