"""The order of a plan's samples."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from smmlab.measure.levels import NO_ARGUMENTS
from smmlab.measure.tool import BOOT_FACTOR
from smmlab.results.records import Cell, CellKey, Plan, cell_key

Boot = tuple[str, list[Cell]]


def boots_of(plan: Plan) -> dict[str, list[Cell]]:
    """The cells that share each set of kernel arguments."""
    boots: dict[str, list[Cell]] = defaultdict(list)
    for cell in plan.cells:
        level = str(plan.whole(cell).get(BOOT_FACTOR, NO_ARGUMENTS))
        boots["" if level == NO_ARGUMENTS else level].append(cell)
    return boots


def repetitions_of(plan: Plan, seed: int) -> Iterator[list[Boot]]:
    """Never ends. Each repetition begins in the last one's final boot, which saves a reboot."""
    boots, running = boots_of(plan), ""
    for repetition in itertools.count(1):
        chance = random.Random(f"{seed}/{repetition}")
        order = chance.sample(list(boots), len(boots))
        if running in order:
            order.remove(running)
            order.insert(0, running)
        yield [(words, _shuffled(plan, boots[words], chance)) for words in order]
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
