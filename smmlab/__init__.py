"""A lab that keeps a TLS key in System Management Mode and measures what that costs."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import date

    import pandas as pd

__version__ = "0.1.0"


def load(
    lab: str | os.PathLike[str] = ".",
    runs: str | Sequence[str] = (),
    *,
    experiments: str | Sequence[str] = (),
    since: "str | date | None" = None,
    until: "str | date | None" = None,
) -> "pd.DataFrame":
    """The table that `smmlab export` prints, for a lab directory: the runs that are named.

    With no names, it has all that are not set aside.
    Of those it keeps the runs of `experiments` that began at or after `since`, and before `until`.
    There is a row for each value. Invalid ones are included, so filter on `valid`.
    """
    from smmlab.results.export.dataframe import load_frame  # pandas is slow to load

    return load_frame(lab, _listed(runs), _listed(experiments), since, until)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
