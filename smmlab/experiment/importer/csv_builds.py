"""In an exported table, the columns that say which build a sample ran on.

Read as factors they would split a history at each commit, and keep variants from being paired.
"""

from functools import cache

from smmlab.experiment.importer.reading import Levels, Machine
from smmlab.experiment.importer.run_builder import RunBuilder
from smmlab.results.records import BUILD_COLUMNS, DEFAULT_VARIANT
from smmlab.results.run_data import is_run_id

_NEVER_COMPARED = frozenset(BUILD_COLUMNS) - {"variant"}


def is_exported(row: dict[str, str]) -> bool:
    """Whether it is of a run that smmlab measured. In any other, these columns are the user's."""
    return bool(row.get("variant")) and is_run_id(row["run"])


def without_build(levels: Levels) -> Levels:
    return tuple(pair for pair in levels if pair[0] not in _NEVER_COMPARED)


def move_builds_to_machines(builder: RunBuilder) -> None:
    moved = _NEVER_COMPARED - _own_factors(builder)
    if all(("variant", DEFAULT_VARIANT) in cell for cell in builder.cells()):
        moved |= {"variant"}

    @cache
    def split(levels: Levels, machine: Machine) -> tuple[Levels, Machine]:
        build = tuple(pair for pair in levels if pair[0] in {*moved, "variant"})
        return tuple(pair for pair in levels if pair[0] not in moved), machine._replace(build=build)

    for reading in builder.readings:
        reading.levels, reading.machine = split(reading.levels, reading.machine)
    builder.replace_readings(builder.readings)


def _own_factors(builder: RunBuilder) -> set[str]:
    """A user's tool may vary one of these names, and then only that tells its samples apart."""
    bare = {cell: without_build(cell) for cell in builder.cells()}
    first: dict[tuple[str, int, Levels], Levels] = {}
    found: set[str] = set()
    for each in builder.readings:
        other = first.setdefault((each.host, each.repetition, bare[each.levels]), each.levels)
        if other != each.levels:
            found.update(name for name, _ in set(other) ^ set(each.levels))
    return found
