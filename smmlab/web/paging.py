"""One page of a long list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from flask import request

_ROWS = 25


@dataclass(frozen=True)
class Page:
    rows: Sequence[object]
    total: int
    number: int
    last: int

    def address(self, number: int) -> str:
        """With the same filters."""
        kept = {key: value for key, value in request.args.items() if key != "token"}
        return "?" + urlencode(kept | {"page": number})


def page_of(rows: Sequence[object]) -> Page:
    last = max(1, math.ceil(len(rows) / _ROWS))
    number = min(max(1, request.args.get("page", 1, type=int)), last)
    return Page(rows[(number - 1) * _ROWS : number * _ROWS], len(rows), number, last)
