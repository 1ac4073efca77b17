"""How often `check` finds a step, and how often it cries wolf, on seeded synthetic histories."""

from collections.abc import Callable

import numpy as np

from smmlab.analysis.history.steps import Step, Steps, Values

NIGHTS, TRIALS, LAB_SERIES = 30, 5000, 50
chance = np.random.default_rng(1)


def history(noise: float = 0.01, *steps: tuple[int, float], wild: float = 1) -> Values:
    values = np.log(chance.normal(1, noise, NIGHTS))
    for night, factor in steps:
        values[night:] += np.log(factor)
    values[chance.integers(NIGHTS - 3)] += np.log(wild)
    return values


def show(what: str, make: Callable[[], Values], counts: Callable[[Step], bool]) -> None:
    hits = sum(any(map(counts, Steps(make().tolist()).drops)) for _ in range(TRIALS))
    print(f"| {what} | {100 * hits / TRIALS:.1f} |")


def is_confirmed(step: Step) -> bool:
    return not step.provisional


def is_late(step: Step) -> bool:
    return step.at >= NIGHTS - 3


def main() -> None:
    first, second = (NIGHTS - 1, 0.95), (NIGHTS - 2, 0.95)
    print(f"| With 1% noise, in {TRIALS:,} histories | Times in 100 |\n|---|---|")
    show("a 5% drop is found on its first night", lambda: history(0.01, first), is_late)
    show("and after one wild night of -20%", lambda: history(0.01, first, wild=0.8), is_late)
    show("and after a drop of 20%", lambda: history(0.01, (12, 0.8), first), is_late)
    show("and after a gain of 20%", lambda: history(0.01, (12, 1.2), first), is_late)
    show("it is confirmed that night already", lambda: history(0.01, first), is_confirmed)
    show("it is found on its second night", lambda: history(0.01, second), is_late)
    show("it is confirmed on its second night", lambda: history(0.01, second), is_confirmed)
    show("a flat series is flagged", history, bool)
    show("the same with 4% noise", lambda: history(0.04), bool)
    show("a 5% gain is called a drop", lambda: history(0.01, (20, 1.05)), lambda s: s.at <= 21)
    series = (history().tolist() for _ in range(TRIALS))
    alarmed = [
        any(is_confirmed(step) for n in range(NIGHTS) for step in Steps(values[: n + 1]).drops)
        for values in series
    ]
    labs = np.bincount(np.reshape(alarmed, (-1, LAB_SERIES)).sum(axis=1))
    print(f"\nSteady labs of {LAB_SERIES} series, by notifications in {NIGHTS} nights: {labs}")


if __name__ == "__main__":
    main()
