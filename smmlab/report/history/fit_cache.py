"""Remembering each series' levels, so that it is not searched again until it changes."""

import hashlib
import marshal
from collections.abc import Sequence

from pydantic import ConfigDict, TypeAdapter

from smmlab.core.places import Lab
from smmlab.report.analysis.summary_cache import read_cached, write_cached
from smmlab.report.history.series import Series
from smmlab.report.history.steps import Fit

_NAME = "fits"
# By a series' digest: whether it is steady, and its levels.
_FITS = TypeAdapter(
    dict[str, tuple[bool, Fit | None]], config=ConfigDict(ser_json_inf_nan="constants")
)
_WITHOUT_REFERENCES = 2  # marshal's last version in which equal values give equal bytes


def fit_all(lab: Lab, all_series: Sequence[Series]) -> None:
    known = _FITS.validate_json(read_cached(lab, _NAME) or b"{}")
    found = {}
    for series in all_series:
        digest = _digest(series)
        found[digest] = known.get(digest) or _searched(series)
        series.is_steady, series.known_fit = found[digest]
    if found != known:
        write_cached(lab, _NAME, _FITS.dump_json(found))


def _searched(series: Series) -> tuple[bool, Fit | None]:
    steps = series.steps
    return steps.judged and not steps.drops, steps.fit


def _digest(series: Series) -> str:
    """Of all that its steps may depend on."""
    figures = [point.figure for point in series.points]
    builds = [point.build for point in series.points] if series.is_exact else None
    packed = marshal.dumps((series.direction, figures, builds), _WITHOUT_REFERENCES)
    return hashlib.sha256(packed).hexdigest()
