"""The plan that imported values imply, helped by what is known of their experiment."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.experiment.importer.reading import Levels
from smmlab.experiment.load import load_experiment
from smmlab.measure.levels import TEXT
from smmlab.measure.tool import TOOLS, find_tool
from smmlab.results.records import NO_TOOL, Baseline, Factor, Level, Metric, Plan


@cache
def tool_metrics(factors: frozenset[str] = frozenset()) -> dict[str, Metric]:
    """Tools give their counts the same names, so the one that has these factors labels them."""
    tools = [find_tool(name) for name in TOOLS.shipped()]
    counted = [tool.counted for tool in reversed(tools) if tool.counted]
    tools += sorted(counted, key=lambda tool: factors.issuperset(tool.required))
    return {name: metric for tool in tools for name, metric in tool.metrics.items()}


@cache
def tool_factors() -> set[str]:
    return {name for tool in TOOLS.shipped() for name in find_tool(tool).factors}


@cache
def known_plan(lab: Lab, experiment: str) -> Plan | None:
    """Looks in the lab's experiments and the shipped ones. A part is named FILE-PART."""
    words = experiment.split("-")
    for count in range(min(len(words), 10), 0, -1):
        stem = "-".join(words[:count])
        if "/" in stem or stem.endswith((".yml", ".yaml")):
            continue  # it would be taken for a path
        with suppress(UsageError):
            for plan in load_experiment(stem, lab).full_plans:
                if plan.experiment == experiment:
                    return plan
    return None


def infer_plan(
    experiment: str,
    texts: Sequence[Levels],
    repetitions: int,
    units: Mapping[str, str],
    known: Plan | None,
) -> tuple[Plan, dict[Levels, dict[str, Level]]]:
    """Returns the plan, and its cell for each of `texts`."""
    names = sorted({name for cell in texts for name, _ in cell})
    whole = [{name: _typed(name, dict(c).get(name, ""), known) for name in names} for c in texts]
    levels = {name: list(dict.fromkeys(cell[name] for cell in whole)) for name in names}
    baseline = _baseline(levels, known)
    levels.setdefault(baseline.factor, [baseline.level])
    usual = [factor.name for factor in known.factors] if known else ["mode", "size"]
    varied = [
        name
        for name in dict.fromkeys(["mode", *usual, *levels])
        if name in levels and (name in (*usual, baseline.factor) or len(levels[name]) > 1)
    ]
    cells = [{name: cell.get(name, "") for name in varied} for cell in whole]
    factors = [_factor(name, levels[name], known) for name in varied]
    ranks = {f.name: {level: rank for rank, level in enumerate(f.levels)} for f in factors}
    plan = Plan(
        experiment=experiment,
        description="",  # a name does not show that the same method was used
        quick=False,
        tool=NO_TOOL,
        settings={},
        factors=factors,
        fixed={name: levels[name][0] for name in names if name not in varied},
        cells=sorted(cells, key=lambda cell: [ranks[name][cell[name]] for name in varied]),
        repetitions=repetitions,
        baseline=baseline,
        metrics=_metrics(units, frozenset(names), known),
    )
    return plan, dict(zip(texts, cells, strict=True))


def _typed(factor: str, text: str, known: Plan | None) -> Level:
    """Gives a level the type that it has in a measured run, so that their cells match."""
    if factor in ("tls", "http") and not (known and known.own_tool):
        return text
    return TEXT.read(text)


def _factor(name: str, levels: Sequence[Level], known: Plan | None) -> Factor:
    model = next((f for f in known.factors if f.name == name), None) if known else None
    usual = model.levels if model else []
    if all(isinstance(level, int) for level in levels):
        ordered = sorted(levels)
    else:
        ordered = list(dict.fromkeys([*(level for level in usual if level in levels), *levels]))
    return Factor(name=name, levels=ordered)


def _baseline(levels: Mapping[str, Sequence[Level]], known: Plan | None) -> Baseline:
    if known and known.baseline.level in levels.get(known.baseline.factor, ()):
        return known.baseline
    # Sizes are not alternatives to one another, so size is never the baseline.
    compared = [name for name, each in levels.items() if len(each) > 1 and name != "size"]
    preferred = [*([known.baseline.factor] if known else []), "mode", *compared]
    factor = next((name for name in preferred if name in levels), None)
    if factor is None:
        return Baseline(factor="mode", level="")
    named = [level for level in levels[factor] if level != ""]
    return Baseline(factor=factor, level="nginx" if "nginx" in named else named[0])


def _metrics(
    units: Mapping[str, str], factors: frozenset[str], known: Plan | None
) -> dict[str, Metric]:
    models = tool_metrics(factors) | (known.metrics if known else {})
    if not units:  # every sample failed, and a plan needs a metric
        usual = known.main_metric if known else "requests_per_second"
        units = {usual: models[usual].unit}
    metrics = {
        name: models.get(name) or Metric(label=name.replace("_", " ").capitalize(), unit=unit)
        for name, unit in units.items()
    }
    main, *_ = (
        *(name for name in metrics if known and name == known.main_metric),
        *(name for name, metric in metrics.items() if metric.main),
        *(name for name in metrics if name not in models),
        *(name for name, metric in metrics.items() if metric.better),
        *metrics,
    )
    return {
        name: metric.model_copy(update={"unit": units[name], "main": name == main})
        for name, metric in metrics.items()
    }
