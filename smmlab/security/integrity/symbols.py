"""Naming a changed place by the host's own list of symbols, which root could falsify."""

import re
from bisect import bisect_left, bisect_right

_PAGE = 4096
_MOST_SYMBOLS = 256


class KernelSymbols:
    def __init__(self, kallsyms: str) -> None:
        rows = re.findall(r"^([0-9a-f]{16}) [TtRrDdWV] ([\w.]{1,128})$", kallsyms, re.M | re.A)
        text = next((int(address, 16) for address, name in rows if name == "_text"), 0)
        known = sorted((int(address, 16) - text, name) for address, name in rows) if text else []
        self._places, self._names = [at for at, _ in known], [name for _, name in known]

    def at(self, place: int) -> tuple[str, ...]:
        """The symbols of a whole page, or the one around a patch site."""
        first = max(0, bisect_right(self._places, place) - 1)
        end = bisect_left(self._places, place + (1 if place % _PAGE else _PAGE))
        return tuple(self._names[first:end][:_MOST_SYMBOLS])
