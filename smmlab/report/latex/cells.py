"""A table's entries as lines of text, and the room that they take. Lengths are points."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from typing import Literal, Self

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.blocks import Entry
from smmlab.report.latex.text import breakable, escaped, pieces
from smmlab.report.text.wording import one_line

# Where an interval stands, from widest to narrowest: a long one may be broken over two lines.
Form = Literal["beside", "under", "broken"]
_LONGEST_INTERVAL = 14
# Computer Modern at 8 points, rounded up. Times and Libertine are narrower.
_WIDTHS = {
    **dict.fromkeys("ijl.,:;'![]", 2.6),
    **dict.fromkeys(" frstI()-", 3.4),
    **dict.fromkeys("bdhknpquvxy", 4.8),
    **dict.fromkeys("0123456789acegoz/\N{EN DASH}", 4.3),
    **dict.fromkeys("MW", 8.8),
}
_OTHER_WIDTH = 7
_MARK_WIDTH = 6
_EASY_WIDTH = 80  # prose narrower than this is hard to read
_MARKS = (r"$\dagger$", r"$\ddagger$", r"$\ast$", r"$\diamond$", r"$\star$", r"$\bullet$")


class Footnotes:
    """Remarks on numbers go under the table, each once. One that holds for all has no mark."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        remarks = [_remarks(entry) for entry in entries if isinstance(entry.value, Estimate)]
        found = dict.fromkeys(remark for each in remarks for remark in each)
        self._general = [remark for remark in found if all(remark in each for each in remarks)]
        marked = (remark for remark in found if remark not in self._general)
        self._marks = dict(zip(marked, chain(_MARKS, map("({})".format, count(1))), strict=False))

    def marks(self, entry: Entry) -> tuple[str, ...]:
        return tuple(self._marks[remark] for remark in _remarks(entry) if remark in self._marks)

    def explaining(self, marks: set[str]) -> list[str]:
        general = [f"All: {breakable('; '.join(self._general))}."] if self._general else []
        used = (f"{m}~{breakable(remark)}." for remark, m in self._marks.items() if m in marks)
        return [*general, *used]


def _remarks(entry: Entry) -> list[str]:
    """An estimate's first note is its spread."""
    if not isinstance(entry.value, Estimate) or not entry.value.is_range:
        return list(filter(None, entry.notes[1:]))
    size = entry.value.count
    few = "one sample" if size == 1 else f"the range of {size} samples, not an interval"
    return [few, *filter(None, entry.notes[1:])]


@dataclass(frozen=True)
class Cell:
    lines: tuple[str, ...]
    marks: tuple[str, ...] = ()  # LaTeX, to follow the first line
    is_number: bool = False  # its lines are never broken

    @classmethod
    def of(cls, entry: Entry, footnotes: Footnotes, form: Form) -> Self:
        text, notes = one_line(entry.text), [one_line(note) for note in entry.notes if note]
        if not isinstance(entry.value, Estimate) or not notes:
            return cls((text, *notes), is_number=entry.value is not None and not notes)
        if entry.value.count == 1:
            return cls((text,), footnotes.marks(entry), is_number=True)
        ends = notes[0].rpartition(": ")[2]
        unit = text[text.index(" ") :] if " " in text else ("/s" if text.endswith("/s") else "")
        if unit and ends.endswith(unit) and ends.count(unit) == 2:
            ends = ends.replace(unit, "")
        interval = f"[{ends}]"
        if form == "broken" and len(interval) > _LONGEST_INTERVAL:
            interval = interval.replace("\N{EN DASH}", "\N{EN DASH}\n")
        lines = tuple((text + (" " if form == "beside" else "\n") + interval).splitlines())
        return cls(lines, footnotes.marks(entry), is_number=True)

    @property
    def latex(self) -> str:
        lines = [
            escaped(line).replace(" ", "~") if self.is_number else breakable(line)
            for line in self.lines
        ]
        lines[0] += "".join(rf"\,{mark}" for mark in self.marks)
        return r"\\".join(filter(None, lines))

    @property
    def full_width(self) -> float:
        marks = sum(_MARK_WIDTH * (1 if mark in _MARKS else 3) for mark in self.marks)
        return max([_width(self.lines[0]) + marks, *map(_width, self.lines)])

    def least_width(self, *, is_heading: bool) -> float:
        """At which it still reads well. A heading may take three lines."""
        if self.is_number:
            return self.full_width
        words = (piece for line in self.lines for word in line.split() for piece in pieces(word))
        easy = min(self.full_width / 2.5 if is_heading else self.full_width, _EASY_WIDTH)
        return max([easy, *map(_width, words)])

    def line_count(self, width: float) -> int:
        """A broken line is taken to be a fifth empty."""
        sizes = map(_width, self.lines)
        return sum(1 if size <= width else math.ceil(1.2 * size / width) for size in sizes)


@cache
def _width(text: str) -> float:
    return sum(_WIDTHS.get(char, _OTHER_WIDTH) for char in text)
