"""A lab that keeps a TLS key in System Management Mode and measures what that costs."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

__version__ = "0.1.0"


def load(lab: str | os.PathLike[str] = ".", runs: str | Sequence[str] = ()) -> "pd.DataFrame":
    """The table that `smmlab export` prints, for a lab directory: all its runs, or those named.

    There is a row for each value. Invalid ones are included, so filter on `valid`.
    """
    from smmlab.exchange.frame import load_frame  # pandas is slow to load

    return load_frame(lab, [runs] if isinstance(runs, str) else list(runs))
