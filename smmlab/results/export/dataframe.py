"""The tidy table as a DataFrame. Text is stored once and referred to, so that a year fits."""

import os
import warnings
from array import array
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.results.annotations import set_aside_remark
from smmlab.results.damage import DamageWarning, collected_damage
from smmlab.results.export.csv_table import (
    Group,
    columns_of,
    exported_runs,
    group_columns,
    group_of,
)
from smmlab.results.records import BUILD_COLUMNS, Run, Sample

_TEXTS = ("run", "host", "platform", "experiment", "metric", "unit", "mode", "lab")


def load_frame(
    directory: str | os.PathLike[str],
    runs: Sequence[str],
    experiments: Sequence[str],
    since: str | date | None,
    until: str | date | None,
) -> pd.DataFrame:
    lab = Lab(Path(directory).expanduser().resolve())
    if not (lab.results.is_dir() or lab.inventory.exists()):
        raise UsageError(f"{lab.root} is not a lab directory; name one, as in load('~/lab')")
    first, end = _time("since", since), _time("until", until)
    with collected_damage() as damage:
        stored = exported_runs(lab, runs)
        remark = "" if runs else set_aside_remark(lab)
        if unknown := set(experiments) - {run.plan.experiment for _, run in stored}:
            raise UsageError(f"none of these runs is of the experiment {min(unknown)!r}")
        chosen = [
            (folder, run)
            for folder, run in stored
            if not experiments or run.plan.experiment in experiments
            if first is None or run.started >= first
            if end is None or run.started < end
        ]
        table = _Table(lab, columns_of(run for _, run in chosen))
        for folder, run in chosen:
            table.add(run, folder.read_samples(run=run))
    for each in damage:
        warnings.warn(str(each), DamageWarning, stacklevel=3)
    if remark:
        warnings.warn(remark, stacklevel=3)
    return table.frame()


def _time(name: str, given: str | date | None) -> pd.Timestamp | None:
    if given is None:
        return None
    found = pd.to_datetime(given, utc=True, format="ISO8601", errors="coerce")
    if not isinstance(found, pd.Timestamp):
        raise UsageError(f"{name} takes a time such as '2026-01-31', not {given!r}")
    return found


class _Table:
    def __init__(self, lab: Lab, columns: Sequence[str]) -> None:
        self._lab, self._columns = lab, columns
        # The columns that many rows share. Samples and rows refer to them by their index.
        self._of_groups: list[dict[str, object]] = []
        self._of_metrics: dict[tuple[str, str], int] = {}
        # For each sample.
        self._groups, self._seconds = array("i"), array("q")
        self._repetitions, self._sizes = array("q"), array("i")
        # For each row.
        self._metrics, self._values = array("i"), array("d")

    def add(self, run: Run, samples: Iterable[Sample]) -> None:
        groups: dict[Group, int] = {}
        metrics: dict[tuple[str, ...], list[int]] = {}
        for sample in samples:
            if not sample.metrics:
                continue
            group, names = group_of(sample), tuple(sample.metrics)
            if group not in groups:
                groups[group] = len(self._of_groups)
                self._of_groups.append(group_columns(self._lab, run, group))
            if names not in metrics:
                known, pairs = self._of_metrics, [(n, run.plan.metric(n).unit) for n in names]
                metrics[names] = [known.setdefault(pair, len(known)) for pair in pairs]
            self._groups.append(groups[group])
            self._seconds.append(int(sample.time.timestamp()))
            self._repetitions.append(sample.repetition)
            self._sizes.append(len(names))
            self._metrics.extend(metrics[names])
            self._values.extend(sample.metrics.values())

    def frame(self) -> pd.DataFrame:
        """Call this only once, since it frees the arrays as it goes."""
        made: dict[str, Any] = {"value": np.asarray(self._values)}
        for place, name in enumerate(("metric", "unit")):
            values: list[object] = [pair[place] for pair in self._of_metrics]
            made[name] = _typed(name, values)[np.asarray(self._metrics)]
        self._metrics = array("i")
        for name in set(self._columns) - {*made, "repetition", "time"}:
            values = [shared.get(name) for shared in self._of_groups]
            made[name] = self._for_rows(_typed(name, values)[np.asarray(self._groups)])
        made["repetition"] = self._for_rows(np.asarray(self._repetitions))
        times = pd.DatetimeIndex(np.asarray(self._seconds).astype("datetime64[s]"), tz="UTC")
        made["time"] = self._for_rows(times.as_unit("us").array)
        return pd.DataFrame({name: made[name] for name in self._columns}, copy=False)

    def _for_rows(self, for_samples: Any) -> Any:
        return for_samples.repeat(np.asarray(self._sizes))


def _typed(name: str, values: list[object]) -> NDArray[np.bool_] | pd.api.extensions.ExtensionArray:
    if name in ("valid", "emulated"):
        return np.array(values, dtype=bool)
    levels: list[Any] = [None if value == "" else value for value in values]
    known = set(levels) - {None}
    is_text = name in _TEXTS or (name in BUILD_COLUMNS and not known)
    if not is_text and all(isinstance(each, int) for each in known):
        return pd.array(levels, dtype="Int64")
    # Ordered, so that min and max work as they do on text.
    return pd.Categorical([None if each is None else str(each) for each in levels], ordered=True)
