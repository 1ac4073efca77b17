"""How often `check` finds a step, and how often it cries wolf, on seeded synthetic histories."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from statistics import median

import numpy as np
from numpy.typing import NDArray

from smmlab.report.analysis.summaries import Figure, count_deviation
from smmlab.report.history.count_steps import repeats_exactly
from smmlab.report.history.noise import Step
from smmlab.report.history.series import find_count_steps, find_steps

NIGHTS, LAB_SERIES = 30, 50
STAYS_OPEN = "a 36-fold slowdown from the second night, on each of 15"
CORRELATED = "a steady series with a correlation of 0.5, on any of 30 nights"
STEADY_COUNT = "a steady series, on any of 30 nights"
# These are checked on every night, so they get one history in this many.
COSTLY = {STAYS_OPEN: 50, CORRELATED: 20, STEADY_COUNT: 20}
# The standard deviations of a count's repetitions and of its nights, and its clients.
COUNT_NOISES = (
    (0, 0, 1),
    (2e-4, 2e-4, 1),
    (5e-4, 4e-4, 1),
    (2e-3, 1e-3, 1),
    (2e-3, 1e-3, 4),
    (1e-2, 5e-3, 4),
)
Levels = NDArray[np.float64]
Trial = Callable[[], bool]


def confirmed(figures: list[Figure]) -> list[Step]:
    return [step for step in find_steps(figures).drops if not step.provisional]


def alarms_on(figures: list[Figure], nights: Iterable[int]) -> Iterator[bool]:
    """Whether `check` would alarm after each of these counts of nights."""
    return (bool(confirmed(figures[:count])) for count in nights)


class Histories:
    """With a `spread`, each night has three repetitions with that standard deviation."""

    def __init__(self, chance: np.random.Generator, spread: float = 0) -> None:
        self.chance, self.spread = chance, spread

    def levels(self, nights: int = NIGHTS, noise: float = 0.01) -> Levels:
        return self.chance.normal(1, noise, nights)

    def figures(self, levels: Levels) -> list[Figure]:
        if not self.spread:
            return [(level, 1, 0) for level in levels.tolist()]
        taken = levels[:, None] * self.chance.lognormal(0, self.spread, (len(levels), 3))
        pairs = zip(np.median(taken, axis=1), taken.std(axis=1, ddof=1), strict=True)
        return [(float(middle), 3, float(deviation)) for middle, deviation in pairs]

    def stepped(self, before: int, after: int, factor: float, every: int = 1) -> list[Figure]:
        levels = self.levels(before + after)
        levels[before::every] *= factor
        return self.figures(levels)

    def long(
        self, counts: Callable[[Step], bool], *steps: tuple[int, float], **odd: float
    ) -> Trial:
        def trial() -> bool:
            levels = self.levels(noise=odd.get("noise", 0.01))
            for night, factor in steps:
                levels[night:] *= factor
            levels[self.chance.integers(NIGHTS - 3)] *= odd.get("wild", 1)
            return any(map(counts, find_steps(self.figures(levels)).drops))

        return trial

    def sudden(self, factor: float, before: int = 0, nights: int = 1) -> bool:
        before = before or int(self.chance.integers(1, NIGHTS))
        figures = self.stepped(before, nights, factor)
        return any(alarms_on(figures, range(before + 1, before + nights + 1)))

    def stays_open(self, before: int, factor: float, every: int = 1) -> bool:
        figures = self.stepped(before, 15, factor, every)
        return all(alarms_on(figures, range(before + 1, before + 16)))

    def alternating(self) -> bool:
        before = int(self.chance.integers(1, NIGHTS))
        return all(alarms_on(self.stepped(before, 10, 0.6, 2), (before + 9, before + 10)))

    def steady(self, nights: int = 0) -> bool:
        nights = nights or int(self.chance.integers(2, NIGHTS + 1))
        return bool(confirmed(self.figures(self.levels(nights))))

    def ever_alarms(self, correlation: float = 0) -> bool:
        noise = self.levels() - 1
        for night in range(1, NIGHTS):
            fresh = np.sqrt(1 - correlation**2) * noise[night]
            noise[night] = correlation * noise[night - 1] + fresh
        return any(alarms_on(self.figures(1 + noise), range(2, NIGHTS + 1)))


class Counts:
    """Nights of six repetitions. `spread` and `between` are standard deviations."""

    def __init__(
        self, chance: np.random.Generator, spread: float, between: float, clients: int
    ) -> None:
        self.chance, self.spread, self.between, self.clients = chance, spread, between, clients

    def figures(self, factors: list[float], stray: float = 1) -> list[Figure]:
        """`stray` multiplies one repetition of each night."""
        nights = self.chance.lognormal(np.log(factors), self.between)
        taken = nights[:, None] * self.chance.lognormal(0, self.spread, (len(factors), 6))
        taken[:, 0] *= stray
        return [(median(night), 6, count_deviation(night)) for night in taken.tolist()]

    def alarms(self, figures: list[Figure]) -> bool:
        spreads = [deviation / middle for middle, _, deviation in figures]
        is_exact = repeats_exactly(spreads, has_one_client=self.clients == 1)
        steps = find_count_steps(figures) if is_exact else find_steps(figures, direction=-1)
        return any(not step.provisional for step in steps.drops)

    def sudden(self, factor: float, before: int = 0, stray: float = 1) -> bool:
        before = before or int(self.chance.integers(1, NIGHTS))
        return self.alarms(self.figures([*[1.0] * before, factor], stray))

    def ever_alarms(self) -> bool:
        figures = self.figures([1.0] * NIGHTS)
        return any(self.alarms(figures[:count]) for count in range(2, NIGHTS + 1))


def count_rows(made: Counts) -> dict[str, Trial]:
    return {
        "a 0.5% rise on the second night, that night": partial(made.sudden, 1.005, 1),
        "the same, with one repetition of each night 20% off": partial(made.sudden, 1.005, 1, 1.2),
        "a 0.5% rise on any later night, that night": partial(made.sudden, 1.005),
        "a 0.4% rise on any later night, that night": partial(made.sudden, 1.004),
        "a 2% rise on any later night, that night": partial(made.sudden, 1.02),
        "a 0.5% fall is called a rise": partial(made.sudden, 0.995),
        "a steady series of 2 nights": partial(made.sudden, 1, 1),
        STEADY_COUNT: made.ever_alarms,
    }


def long_rows(made: Histories) -> dict[str, Trial]:
    def is_confirmed(step: Step) -> bool:
        return not step.provisional

    def is_late(step: Step) -> bool:
        return step.at >= NIGHTS - 3

    first, second = (NIGHTS - 1, 0.95), (NIGHTS - 2, 0.95)
    return {
        "a 5% drop is found on its first night": made.long(is_late, first),
        "and after one wild night of -20%": made.long(is_late, first, wild=0.8),
        "and after a drop of 20%": made.long(is_late, (12, 0.8), first),
        "and after a gain of 20%": made.long(is_late, (12, 1.2), first),
        "it is confirmed that night already": made.long(is_confirmed, first),
        "it is found on its second night": made.long(is_late, second),
        "it is confirmed on its second night": made.long(is_confirmed, second),
        "a flat series is flagged": made.long(bool),
        "the same with 4% noise": made.long(bool, noise=0.04),
        "a 5% gain is called a drop": made.long(lambda step: step.at <= 21, (20, 1.05)),
    }


def young_rows(made: Histories) -> dict[str, Trial]:
    return {
        "a halving on the second night, that night": partial(made.sudden, 0.5, 1),
        "a halving on any later night, that night": partial(made.sudden, 0.5),
        "the same, by its third night": partial(made.sudden, 0.5, nights=3),
        STAYS_OPEN: partial(made.stays_open, 1, 1 / 36),
        "a lasting 6% drop after 8 nights, by its third night": partial(made.sudden, 0.94, 8, 3),
        "a 40% drop on every other night, on its ninth and tenth": made.alternating,
        "a steady series of 2 nights": partial(made.steady, 2),
        "a steady series of 3 nights": partial(made.steady, 3),
        "a steady series of 2 to 30 nights": made.steady,
        CORRELATED: partial(made.ever_alarms, 0.5),
    }


def share(trial: Trial, trials: int) -> str:
    return f"{100 * sum(trial() for _ in range(trials)) / trials:.1f}"


def show_long(chance: np.random.Generator, trials: int) -> None:
    print(f"| With 1% noise, in {trials:,} histories | Times in 100 |\n|---|---|")
    for what, trial in long_rows(Histories(chance)).items():
        print(f"| {what} | {share(trial, trials)} |", flush=True)


def show_labs(chance: np.random.Generator, trials: int) -> None:
    made, labs = Histories(chance), range(trials // 4 // LAB_SERIES)
    counts = np.bincount([sum(made.ever_alarms() for _ in range(LAB_SERIES)) for _ in labs])
    print(f"Steady labs of {LAB_SERIES} series, by notifications in {NIGHTS} nights: {counts}")


def show_young(chance: np.random.Generator, trials: int) -> None:
    columns = [young_rows(Histories(chance, spread)) for spread in (0, 0.01, 0.1, 0.25)]
    show_columns(["One value", "1%", "10%", "25%"], columns, trials)


def show_counts(chance: np.random.Generator, trials: int) -> None:
    headings = [
        f"{100 * spread:g}%, {100 * between:g}%" + (f", {clients} clients" if clients > 1 else "")
        for spread, between, clients in COUNT_NOISES
    ]
    show_columns(headings, [count_rows(Counts(chance, *noise)) for noise in COUNT_NOISES], trials)


def show_columns(headings: list[str], columns: list[dict[str, Trial]], trials: int) -> None:
    print(f"| Confirmed, times in 100 | Histories | {' | '.join(headings)} |")
    print("|---" * (len(headings) + 2) + "|")
    for what in columns[0]:
        count = trials // COSTLY.get(what, 5)
        shares = [share(column[what], count) for column in columns]
        print(f"| {what} | {count:,} | {' | '.join(shares)} |", flush=True)


def main() -> None:
    tables = {"long": show_long, "labs": show_labs, "young": show_young, "counts": show_counts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trials", type=int, default=5000, help="the other tables take a share")
    parser.add_argument("--table", choices=list(tables), help="only this one")
    given = parser.parse_args()
    for name in [given.table] if given.table else tables:
        tables[name](np.random.default_rng(given.seed), given.trials)
        print()


if __name__ == "__main__":
    main()
