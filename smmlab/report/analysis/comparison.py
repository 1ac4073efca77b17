"""Two hosts, platforms or runs, set side by side one pair of studies at a time."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.report.analysis.differences import Change, changes, circumstances, method
from smmlab.report.analysis.run_noise import Repeats, read_repeats
from smmlab.report.analysis.select_studies import latest_studies, studies_of
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study, judged_together
from smmlab.results.records import Cell, CellKey, cell_key
from smmlab.results.store import (
    as_id,
    read_annotations,
    read_runs,
    resolve_runs,
    run_folder,
    set_aside_runs,
)


@dataclass(frozen=True)
class Match:
    """The same cell on both sides. `factors` has the levels of whichever side varies them."""

    factors: Cell
    in_a: Cell
    in_b: Cell


@dataclass(frozen=True)
class Pair:
    a: Study
    b: Study
    repeats: tuple[Repeats, Repeats] = ((), ())  # of A and of B

    @property
    def metric(self) -> str:
        return self.a.plan.main_metric

    @property
    def obstacle(self) -> str | None:
        """Why no cell of one can stand for a cell of the other."""
        theirs = self.b.plan.metrics.get(self.metric)
        if theirs is None:
            return f"{self.b.title} has no {self.metric}"
        if theirs.unit != self.a.metric.unit:
            return f"{self.metric} is in {self.a.metric.unit} for A and {theirs.unit} for B"
        for one, other in ((self.a, self.b), (self.b, self.a)):
            varied = {factor.name for factor in one.plan.factors if len(factor.levels) > 1}
            if unsaid := sorted(varied - _labelled(other)):
                return f"{other.title} does not say its {', '.join(unsaid)}, which the other varies"
        return None

    @cached_property
    def matches(self) -> list[Match]:
        """Those with a value on either side."""
        a, b = self.a.plan, self.b.plan
        if self.obstacle:
            return []
        varied = {factor.name for factor in (*a.factors, *b.factors)}
        shared = varied & _labelled(self.a) & _labelled(self.b)

        def key(cell: Cell) -> CellKey:
            return cell_key({name: cell[name] for name in shared})

        of_b: dict[CellKey, list[Cell]] = defaultdict(list)
        for cell in b.cells:
            of_b[key(b.whole(cell))].append(cell)
        found = [
            Match({n: v for side in (cell, other) for n, v in side.items() if v != ""}, cell, other)
            for cell in a.cells
            for other in of_b[key(a.whole(cell))]
        ]
        return [match for match in found if any(self.values(match))]

    def values(self, match: Match) -> tuple[Estimate | None, Estimate | None]:
        return self.a.value(match.in_a), self.b.value(match.in_b, self.metric)

    @property
    def differences(self) -> list[Change]:
        factors = {f.name for side in (self.a, self.b) for f in side.plan.factors}
        matched = factors & _labelled(self.a) & _labelled(self.b)
        a, b = (facts_of(side) | _held(side) for side in (self.a, self.b))
        return [each for each in changes(a, b) if each.what.removeprefix("fixed / ") not in matched]


def facts_of(study: Study) -> dict[str, str]:
    return (circumstances(study.run, study.setup) if study.setup else {}) | method(study.run)


def compare(lab: Lab, name_a: str, name_b: str) -> list[Pair]:
    latest = latest_studies(lab)
    if not latest and not set_aside_runs(lab):
        raise UsageError(f"there are no results in {lab.results}. Run `smmlab up` to get some")
    (a, a_is_run), (b, b_is_run) = (_side(lab, name, latest) for name in (name_a, name_b))
    candidates = list(_pairs(a, b, both_runs=a_is_run and b_is_run))
    pairs = [pair for pair in candidates if pair.matches]
    if candidates and not pairs:
        cause = candidates[0].obstacle or "they measured no cell in common"
        raise UsageError(f"{name_a} and {name_b} cannot be compared: {cause}")
    if not pairs:
        has = [", ".join(sorted({study.plan.experiment for study in side})) for side in (a, b)]
        if {(s.run.id, s.host) for s in a} == {(s.run.id, s.host) for s in b}:
            raise UsageError(f"{name_a} and {name_b} name the same results")
        raise UsageError(
            f"{name_a} and {name_b} have no experiment in common: "
            f"the first has {has[0]}, and the second {has[1]}"
        )
    judged_together(list(dict.fromkeys(side for pair in pairs for side in (pair.a, pair.b))))
    runs = read_runs(lab)

    def with_repeats(pair: Pair) -> Pair:
        if pair.b.plan.main_metric != pair.metric:
            return pair
        of_a = read_repeats(lab, runs, pair.a, pair.b)
        return replace(pair, repeats=(of_a, read_repeats(lab, runs, pair.b, pair.a)))

    return list(map(with_repeats, pairs))


def _side(lab: Lab, name: str, latest: Sequence[Study]) -> tuple[list[Study], bool]:
    """A host's name comes before a platform's, and that before a run's."""
    found = [study for study in latest if study.host == name]
    found = found or [study for study in latest if study.platform == name]
    is_run = not found
    if is_run:
        if not as_id(lab, resolve_runs(lab, [name])[0]):
            raise _unknown(name, latest)
        found = studies_of(lab, [run_folder(lab, name).path.name])
    elif labelled := [run for run, said in read_annotations(lab).items() if said.label == name]:
        raise UsageError(
            f"{name} names a host or platform, and is also the label of {labelled[0]}. "
            f"Change that with: smmlab runs label {labelled[0]} LABEL"
        )
    if not found:
        raise UsageError(f"{name} cannot be compared, as its run.json cannot be read")
    if not (useful := [study for study in found if study.valid_count]):
        raise UsageError(f"{name} has no valid samples: {found[0].why_empty}")
    return useful, is_run


def _pairs(a: Sequence[Study], b: Sequence[Study], *, both_runs: bool) -> Iterator[Pair]:
    """Two runs are compared host by host where they share any. Hosts are never pooled."""
    same_hosts = both_runs and {study.host for study in a} & {study.host for study in b}
    for one, other in product(a, b):
        related = both_runs or one.plan.experiment == other.plan.experiment
        itself = (one.run.id, one.host) == (other.run.id, other.host)
        if related and not itself and (not same_hosts or one.host == other.host):
            yield Pair(one, other)


def _held(study: Study) -> dict[str, str]:
    lone = (factor for factor in study.plan.factors if len(factor.levels) == 1)
    return {f"fixed / {each.name}": str(each.levels[0]) for each in lone if each.levels != [""]}


def _labelled(study: Study) -> set[str]:
    factors = (factor.name for factor in study.plan.factors if factor.levels != [""])
    return {*study.plan.fixed, *factors}


def _unknown(name: str, latest: Sequence[Study]) -> UsageError:
    hosts = sorted({study.host for study in latest})
    platforms = sorted({study.platform for study in latest} - {""})
    near = difflib.get_close_matches(name, [*hosts, *platforms, *(s.run.id for s in latest)], 1)
    return UsageError(
        f"no host, platform or run is called {name!r}."
        + (f" Did you mean {near[0]}?" if near else "")
        + f"\nHosts: {', '.join(hosts)}\nPlatforms: {', '.join(platforms)}"
        + "\n`smmlab runs` lists the runs"
    )
