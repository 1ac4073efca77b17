"""Turning one part of an experiment file into its plans."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

from pydantic import JsonValue

from smmlab.core.errors import unknown
from smmlab.core.yaml_document import Document, Place
from smmlab.experiment.file_format import Design, Part
from smmlab.experiment.own_tool import read_own_tool
from smmlab.measure.own_tool import OwnTool, own_tool
from smmlab.measure.pilot import MAX_SAMPLES, PILOT_REPETITIONS
from smmlab.measure.tool import TOOLS, Tool, find_tool
from smmlab.results.records import OWN_TOOL, Baseline, Factor, Level, Metric, Plan, Precision

USUAL_REPETITIONS = 9
_BUDGET_SECONDS = 3600
_MAX_EXCLUSIONS = 100
Chosen = dict[str, list[Level]]
Layer = tuple[Design, Place]


class Planner:
    def __init__(
        self, document: Document, place: Place, name: str, part: Part, quick: Design | None
    ) -> None:
        self._document, self._place, self._name, self._part = document, place, name, part
        self._layers: list[Layer] = [(part, place)]
        if quick:
            self._layers.append((quick, (*place, "quick")))
        self._own: OwnTool | None = None
        self._tool = self._read_tool()

    def plan(self, *, quick: bool) -> Plan:
        """In the quick form, a second layer of keys lies over the first."""
        layers = self._layers if quick else self._layers[:1]
        place = layers[-1][1]
        varied, fixed = self._factors(layers)
        repetitions, precision = self._repetitions(layers)
        cells = self._cells(varied, layers, repetitions)
        settings = {key: value for design, _ in layers for key, value in design.settings.items()}
        checked = self._document.validated(self._tool.settings, settings, (*place, "settings"))
        plan = Plan(
            experiment=self._name,
            description=self._part.description,
            quick=len(layers) > 1,
            tool=OWN_TOOL if self._own else str(self._part.tool),
            own_tool=self._own_tool(),
            settings=checked.model_dump(),
            factors=[self._factor(name, cells, levels) for name, levels in varied.items()],
            fixed=fixed | self._defaults(layers),
            cells=cells,
            repetitions=repetitions,
            precision=precision,
            baseline=self._baseline(varied, cells, place),
            metrics=self._metrics(),
        )
        self._require_a_result(plan, place)
        if plan.precision and len(plan.variants) > 1:
            cause = "variants need repetitions instead, which say how often a chip is written"
            raise self._document.error((*place, "precision"), cause)
        return plan

    def _own_tool(self) -> dict[str, JsonValue] | None:
        """A plan that has one keeps its levels and raw output in the lab."""
        if self._tool.sha256:
            file = f"{TOOLS.folder}/{self._part.tool}.py"
            return {"file": file, "public": list(self._tool.public)}
        return self._own.model_dump() if self._own else None

    def _defaults(self, layers: Sequence[Layer]) -> dict[str, Level]:
        """The full form's levels count in the quick one too, so that both measure one thing."""
        stated: Chosen = {}
        for depth in range(1, len(layers) + 1):
            varied, fixed = self._factors(layers[:depth])
            for name, levels in (varied | {k: [level] for k, level in fixed.items()}).items():
                stated.setdefault(name, []).extend(levels)
        return {k: level for k, level in self._tool.defaults(stated).items() if k not in stated}

    def _require_a_result(self, plan: Plan, place: Place) -> None:
        tool, metric = self._tool, plan.main_metric
        if all(tool.contradiction(plan.whole(cell)) for cell in plan.cells):
            cause = f"no cell can run: {tool.contradiction(plan.whole(plan.cells[0]))}"
            raise self._document.error((*place, "factors"), cause)
        possible = (cell for cell in map(plan.whole, plan.cells) if not tool.contradiction(cell))
        needs = {tool.metric_needs(cell, metric) for cell in possible}
        if None not in needs:
            cause = f"no cell measures {metric}, which needs {needs.pop()}"
            raise self._document.error((*self._place, "metric"), cause)

    def _read_tool(self) -> Tool:
        place = (*self._place, "tool")
        if isinstance(self._part.tool, str):
            try:
                return find_tool(self._part.tool).for_metric(self._part.metric)
            except ValueError as error:
                raise self._document.error(place, str(error)) from error
        names = {
            name: (*at, key, name)
            for design, at in self._layers
            for key, stated in (("factors", design.factors), ("fixed", design.fixed))
            for name in stated
        }
        self._own = read_own_tool(self._document, place, self._part.tool, names)
        return own_tool(self._own, names)

    def _factors(self, layers: Sequence[Layer]) -> tuple[Chosen, dict[str, Level]]:
        varied: Chosen = {}
        fixed: dict[str, Level] = {}
        for design, place in layers:
            varied |= self._levels(design.factors, (*place, "factors"))
            held = {name: [text] for name, text in design.fixed.items()}
            fixed = {name: level for name, level in fixed.items() if name not in design.factors}
            for name, (level,) in self._levels(held, (*place, "fixed")).items():
                if name in varied:
                    raise self._document.error((*place, "fixed", name), "it is under factors too")
                fixed[name] = level
        if absent := [name for name in self._tool.required if name not in varied | fixed]:
            cause = f"{self._part.tool} also needs {' and '.join(absent)}"
            raise self._document.error((*self._place, "factors"), cause)
        return {name: varied[name] for name in self._tool.factors if name in varied}, fixed

    def _levels(self, typed: Mapping[str, Sequence[str]], place: Place) -> Chosen:
        chosen: Chosen = {}
        for name, texts in typed.items():
            if name not in self._tool.factors:
                cause = unknown("factor", name, self._tool.factors)
                raise self._document.error((*place, name), cause)
            levels: dict[Level, None] = {}
            for index, text in enumerate(texts):
                try:
                    if self._document.is_unquoted((*place, name)):
                        _require_one_level(text)
                    level = self._tool.factors[name].read(text)
                    if level in levels:
                        raise ValueError(f"{text} repeats an earlier level")
                except ValueError as error:
                    raise self._document.error((*place, name, index), str(error)) from error
                levels[level] = None
            chosen[name] = list(levels)
        return chosen

    def _repetitions(self, layers: Sequence[Layer]) -> tuple[int, Precision | None]:
        for design, place in reversed(layers):
            if design.precision and design.repetitions:
                cause = "a pilot chooses the repetitions, so give either, not both"
                raise self._document.error((*place, "precision"), cause)
            if design.budget and not design.precision:
                raise self._document.error((*place, "budget"), "it needs a precision beside it")
            if design.precision:
                budget = design.budget or _BUDGET_SECONDS
                wanted = Precision(half_width=design.precision, budget_seconds=budget)
                return PILOT_REPETITIONS, wanted
            if design.repetitions:
                return design.repetitions, None
        return USUAL_REPETITIONS, None

    def _cells(
        self, varied: Chosen, layers: Sequence[Layer], repetitions: int
    ) -> list[dict[str, Level]]:
        place = layers[-1][1]
        samples = repetitions * math.prod(map(len, varied.values()))
        if samples > MAX_SAMPLES:
            count = f"{samples:,}" if samples < 10**15 else "countless"
            cause = f"the plan has {count} samples a host, over the limit of {MAX_SAMPLES:,}"
            raise self._document.error(
                (*place, "factors"), f"{cause}; use fewer levels or repetitions"
            )
        cells = [dict(zip(varied, row, strict=True)) for row in itertools.product(*varied.values())]
        for rule in self._exclusions(layers):
            cells = [c for c in cells if any(c[name] not in rule[name] for name in rule)]
        if not cells:
            raise self._document.error((*place, "exclude"), "it leaves no cell")
        return cells

    def _exclusions(self, layers: Sequence[Layer]) -> Iterator[Chosen]:
        for depth, (design, place) in enumerate(layers, 1):
            varied, _ = self._factors(layers[:depth])
            if len(design.exclude) > _MAX_EXCLUSIONS:
                cause = f"it is over the limit of {_MAX_EXCLUSIONS} entries"
                raise self._document.error((*place, "exclude"), cause)
            for index, typed in enumerate(design.exclude):
                at = (*place, "exclude", index)
                rule = self._levels(typed, at)
                for name, levels in rule.items():
                    if absent := [level for level in levels if level not in varied.get(name, ())]:
                        cause = f"{absent[0]} is not among this factor's levels under factors"
                        raise self._document.error((*at, name), cause)
                yield rule

    def _factor(self, name: str, cells: Sequence[Mapping[str, Level]], all_: list[Level]) -> Factor:
        used = {cell[name] for cell in cells}
        levels, note = [level for level in all_ if level in used], self._tool.factors[name].note
        notes = {str(level): note(level) for level in levels} if note else {}
        return Factor(name=name, levels=levels, notes=notes)

    def _baseline(
        self, varied: Chosen, cells: Sequence[Mapping[str, Level]], at: Place
    ) -> Baseline:
        stated = self._part.baseline
        place = (*at, "factors") if at != self._place else (*at, "baseline")
        if isinstance(stated, dict) and len(stated) == 1:
            ((name, text),) = stated.items()
            if name not in varied:
                raise self._document.error(place, unknown("factor", name, varied))
            varied, stated = {name: varied[name]}, text
        if not isinstance(stated, str):
            raise self._document.error(place, "write one level, or `FACTOR: LEVEL`")
        found = [
            Baseline(factor=name, level=level)
            for name in varied
            for level in {cell[name] for cell in cells}
            if self._means(name, stated, level)
        ]
        if len(found) > 1:
            names = " and ".join(each.factor for each in found)
            cause = f"{stated} is a level of {names}; write {{{found[0].factor}: {stated}}}"
            raise self._document.error(place, cause)
        if not found:
            known = list(dict.fromkeys(str(cell[name]) for name in varied for cell in cells))
            cause = f"the baseline {stated!r} is not among the levels ({', '.join(known[:12])})"
            raise self._document.error(place, cause)
        return found[0]

    def _means(self, factor: str, text: str, level: Level) -> bool:
        try:
            return self._tool.factors[factor].read(text) == level
        except ValueError:
            return False

    def _metrics(self) -> dict[str, Metric]:
        metrics, main = dict(self._tool.metrics), self._part.metric
        main = main or next(name for name, metric in metrics.items() if metric.main)
        if main not in metrics:
            known = [*metrics, *(self._tool.counted.metrics if self._tool.counted else ())]
            raise self._document.error((*self._place, "metric"), unknown("metric", main, known))
        if metrics[main].better is None and self._own and main in self._own.metrics:
            cause = f"{main} is the main metric, so it must say whether higher or lower is better"
            raise self._document.error((*self._place, "tool", "metrics", main), cause)
        if metrics[main].better is None:
            fit = ", ".join(name for name, metric in metrics.items() if metric.better)
            cause = f"{main} cannot be the main metric; choose from {fit}"
            raise self._document.error((*self._place, "metric"), cause)
        return {name: m.model_copy(update={"main": name == main}) for name, m in metrics.items()}


def _require_one_level(text: str) -> None:
    if not text:
        raise ValueError('it needs a level. Write "" for empty text')
    if ", " in text:
        raise ValueError(f"for several levels write [{text[:60]}] under factors; for one, quote it")
