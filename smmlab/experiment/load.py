"""Finding an experiment file, and reading its plans."""

import re
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.errors import UsageError, unknown
from smmlab.core.places import ASSETS, Lab
from smmlab.core.yaml_document import Document, Place
from smmlab.experiment.file_format import Design, Part, Parts
from smmlab.experiment.planner import Planner
from smmlab.results.records import Plan

_SUFFIXES = (".yml", ".yaml")


@dataclass(frozen=True)
class Experiment:
    """A plan for each of its parts."""

    path: Path
    full_plans: list[Plan]
    quick_plans: list[Plan]

    def plans(self, *, quick: bool) -> list[Plan]:
        return self.quick_plans if quick else self.full_plans


def load_experiment(name_or_path: str, lab: Lab) -> Experiment:
    """A name is looked up in the lab's experiments, then in the shipped ones."""
    return experiment_of(Document(_locate(name_or_path, lab)))


def experiment_of(document: Document) -> Experiment:
    stem = document.path.stem
    parts: list[tuple[str, object, Place]] = [(stem, document.content, ())]
    if "parts" in document.content:
        named = document.validated(Parts, document.content).parts
        parts = [(f"{stem}-{name}", part, ("parts", name)) for name, part in named.items()]
    experiment = Experiment(document.path, [], [])
    for typed, content, place in parts:
        name = re.sub(r"[^\w.-]+", "-", typed)[:60]
        if name in (plan.experiment for plan in experiment.full_plans):
            # The report shows one run of each name.
            raise document.error(place, f"its run would be named {name}, as an earlier part's is")
        part = document.validated(Part, content, place)
        quick = document.validated(Design, part.quick, (*place, "quick")) if part.quick else None
        planner = Planner(document, place, name, part, quick)
        experiment.full_plans.append(planner.plan(quick=False))
        experiment.quick_plans.append(planner.plan(quick=True))
    return experiment


def named_experiments(lab: Lab) -> dict[str, Path]:
    return {
        path.stem: path
        for folder in (ASSETS / "experiments", lab.experiments)
        for suffix in reversed(_SUFFIXES)
        for path in folder.glob(f"*{suffix}")
    }


def _locate(name_or_path: str, lab: Lab) -> Path:
    named = named_experiments(lab)
    if name_or_path in named:
        return named[name_or_path]
    given = Path(name_or_path)
    if "/" not in name_or_path and given.suffix not in _SUFFIXES:
        raise UsageError(unknown("experiment", name_or_path, sorted(named)))
    candidates = (given, lab.root / given, lab.experiments / given)
    return next((path for path in candidates if path.exists()), given)
