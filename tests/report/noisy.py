"""Runs of a quick `handshake` with known noise, judged in memory by the product's own code."""

import math
import random
from datetime import UTC, datetime
from statistics import median

from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.report.analysis.comparison import Pair
from smmlab.report.analysis.readings import Readings
from smmlab.report.analysis.run_noise import whole_key
from smmlab.report.analysis.statistics import verdict
from smmlab.report.analysis.study import UNWALLED, Study, judged_together
from smmlab.report.analysis.verdicts import judge
from smmlab.results.records import Run, cell_key

CLEAR = ("higher", "lower")
# What has a draw of the noise between runs to itself.
SHARING = {"all cells": lambda _: "", "each mode": lambda cell: cell["mode"], "each cell": cell_key}
# Of the logarithm of a sample.
NOISES = {
    "3%": lambda chance: chance.gauss(0, 0.03),
    "10%": lambda chance: chance.gauss(0, 0.1),
    "within 10%, flat": lambda chance: chance.uniform(-0.1, 0.1),
    "3%, and 1 in 20 halved": lambda chance: chance.gauss(0, 0.03) - 0.7 * (chance.random() < 0.05),
}


class NoisyLab:
    def __init__(
        self,
        lab: Lab,
        seed: int | str,
        repetitions: int = 6,
        within: str = "3%",
        between: float = 0,
        sharing: str = "all cells",
    ) -> None:
        self.plan = load_experiment("handshake", lab).plans(quick=True)[0]
        self.chance = random.Random(seed)
        self.repetitions, self.within, self.between = repetitions, NOISES[within], between
        self.owner = SHARING[sharing]
        started = datetime(2026, 1, 2, tzinfo=UTC)
        self.run = Run(
            id="run", started=started, lab="lab", smmlab="0", seed=0, hosts=[], plan=self.plan
        )

    def rates(self, speeds):
        """By cell and repetition. `speeds` has those of the modes that are not at 1."""
        gauss, shifts, found = self.chance.gauss, {}, {}
        for cell in self.plan.cells:
            shift = shifts.setdefault(self.owner(cell), gauss(1, self.between))
            level = 100 * shift * speeds.get(cell["mode"], 1)
            found[cell_key(cell)] = {
                n + 1: level * math.exp(self.within(self.chance)) for n in range(self.repetitions)
            }
        return found

    def study(self, host, speeds):
        values = {key: {self.plan.main_metric: each} for key, each in self.rates(speeds).items()}
        return Study(self.run, host, Readings(values=values))

    def report(self, speeds: dict[str, float], hosts: int = 1) -> list[str]:
        """The mode of each ratio that is called a difference."""
        studies = judged_together([self.study(f"vm{n}", speeds) for n in range(hosts)])
        asked = [(cell, None) for cell in self.plan.cells]
        asked += [(c, UNWALLED) for c in self.plan.cells if all_modes()[c["mode"]].uses_enclave]
        return [
            cell["mode"]
            for study in studies
            for cell, reference in asked
            if verdict(study.ratio(cell, reference)) in CLEAR
        ]

    def compare(self, speeds: dict[str, float], runs: int = 1) -> list[str]:
        """Likewise, for two hosts with that many runs each. `speeds` is B's."""
        a, b = judged_together([self.study("a", {}), self.study("b", speeds)])
        pair = Pair(a, b, (self._repeats(a, {}, runs), self._repeats(b, speeds, runs)))
        judged = zip(pair.matches, judge([pair])[0], strict=True)
        return [match.factors["mode"] for match, each in judged if each.verdict in CLEAR]

    def _repeats(self, study, speeds, runs):
        own = {cell_key(cell): study.values(cell) for cell in self.plan.cells}
        keys = {key: whole_key(self.plan, dict(key)) for key in own}
        every = [own, *(self.rates(speeds) for _ in range(runs - 1))]
        return [[{keys[k]: math.log(median(v.values())) for k, v in run.items()} for run in every]]
