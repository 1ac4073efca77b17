"""The order of a plan's samples."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from smmlab.measure.levels import NO_ARGUMENTS
from smmlab.measure.tool import BOOT_FACTOR
from smmlab.results.records import DEFAULT_VARIANT, Cell, CellKey, Plan, cell_key

Boot = tuple[str, list[Cell]]  # kernel arguments, and cells of one variant


def boots_of(plan: Plan) -> dict[tuple[str, str], list[Cell]]:
    """The cells that share each variant and set of kernel arguments."""
    boots: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in plan.cells:
        level = str(plan.whole(cell).get(BOOT_FACTOR, NO_ARGUMENTS))
        boots[plan.variant_of(cell), "" if level == NO_ARGUMENTS else level].append(cell)
    return boots


def passes_of(plan: Plan) -> list[Plan]:
    """The parts of a plan whose repetitions are all taken before the next part begins.

    A count does not drift, so its variants need not take turns.
    """
    if not (plan.counted and plan.variants):
        return [plan]
    return [
        plan.model_copy(update={"cells": [c for c in plan.cells if plan.variant_of(c) == name]})
        for name in sorted(plan.variants, key=lambda name: name != DEFAULT_VARIANT)
    ]


def most_variant_changes(plan: Plan) -> int:
    """From the shipped build and back to it."""
    others = len(set(plan.variants) - {DEFAULT_VARIANT})
    if not others:
        return 0
    rounds = 1 if len(passes_of(plan)) > 1 else plan.repetitions
    return (len(plan.variants) - 1) * rounds + (1 if DEFAULT_VARIANT in plan.variants else 2)


def repetitions_of(plan: Plan, seed: int) -> Iterator[list[Boot]]:
    """Never ends. Each repetition begins in the last one's final boot, which saves a reboot."""
    boots, running = boots_of(plan), (DEFAULT_VARIANT, "")
    for repetition in itertools.count(1):
        chance = random.Random(f"{seed}/{repetition}")
        shuffled = chance.sample(list(boots), len(boots))
        order = []
        for variant in dict.fromkeys([running[0], *(variant for variant, _ in shuffled)]):
            # A variant that was just flashed runs with the usual arguments.
            first = running if variant == running[0] else (variant, "")
            own = [boot for boot in shuffled if boot[0] == variant]
            order += sorted(own, key=first.__ne__)
        yield [(boot[1], _shuffled(plan, boots[boot], chance)) for boot in order]
        running = order[-1]


def block_of(plan: Plan, cell: Cell) -> CellKey:
    """What the cells that are compared with each other have in common."""
    return cell_key({**cell, plan.baseline.factor: ""})


def _shuffled(plan: Plan, cells: Sequence[Cell], chance: random.Random) -> list[Cell]:
    """Cells that are compared run back to back, so that drift cancels."""
    blocks: dict[CellKey, list[Cell]] = defaultdict(list)
    for cell in cells:
        blocks[block_of(plan, cell)].append(cell)
    order = chance.sample(list(blocks.values()), len(blocks))
    return [cell for block in order for cell in chance.sample(block, len(block))]
