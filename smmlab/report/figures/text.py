"""Text that fits its place in a figure, by its width in the style's font. Lengths are points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Self

from matplotlib.font_manager import FontProperties, findfont
from matplotlib.textpath import text_to_path

from smmlab.report.figures.style import SETTINGS
from smmlab.report.text.wording import one_line

_LINE_SPACING = 1.25
_HINTING = 1.04  # on a grid of pixels, text comes out a little wider
_ELLIPSIS = "..."


@dataclass(frozen=True)
class Font:
    properties: FontProperties

    @classmethod
    def sized_by(cls, setting: str) -> Self:
        # By its file, as what a family such as "serif" stands for changes with the style.
        return cls(FontProperties(fname=findfont(FontProperties()), size=SETTINGS[setting]))

    @property
    def size(self) -> float:
        return self.properties.get_size_in_points()

    def width(self, *texts: str) -> float:
        """Of the longest line."""
        lines = (line for text in texts for line in text.splitlines())
        return max((sum(_advance(self.properties, c) for c in line) for line in lines), default=0)

    def height(self, *texts: str) -> float:
        """Of the tallest."""
        lines = max((len(text.splitlines()) for text in texts), default=0)
        return lines * self.size * _LINE_SPACING

    def wrapped(self, text: str, room: float, most_lines: int) -> str:
        """What is too long loses its middle, as names that differ often do so at the end."""
        text = one_line(text)
        lines = self._lines(text, room)
        kept = min(len(text), int(most_lines * room / self.width("i")))
        while len(lines) > most_lines and kept > 2:
            kept -= 1
            lines = self._lines(text[: kept // 3] + _ELLIPSIS + text[kept // 3 - kept :], room)
        return "\n".join(lines)

    def _lines(self, text: str, room: float) -> list[str]:
        lines = []
        while text:
            end, used = 1, self.width(text[0])
            while end < len(text) and (used := used + self.width(text[end])) <= room:
                end += 1
            if end < len(text):
                # Before a last clause, or at a space, or else within a name such as a cipher's.
                joint = max(text.rfind(char, 0, end) for char in "-_/")
                clause = text.rfind(", ", 0, end + 1) + 1
                is_last = clause and self.width(text[clause:].lstrip()) <= room
                end = clause if is_last else text.rfind(" ", 0, end + 1) + 1 or joint + 1 or end
            lines.append(text[:end].strip())
            text = text[end:].lstrip()
        return lines


def stand_apart(places: Sequence[float], sizes: Sequence[float], gap: float = 0) -> bool:
    """Whether labels of these sizes, centred on these places, leave that gap between them."""
    neighbours = pairwise(zip(places, sizes, strict=True))
    return all(abs(b - a) >= gap + (one + other) / 2 for (a, one), (b, other) in neighbours)


@cache
def _advance(font: FontProperties, char: str) -> float:
    def measured(text: str) -> float:
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])

    return _HINTING * (measured(f"|{char}|") - measured("||"))
