"""One colour and marker for each mode, from the colour-blind sets of Okabe and Ito, and Tol."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from smmlab.core.modes import all_modes
from smmlab.results.records import Level


class SeriesStyle(NamedTuple):
    colour: str
    marker: str


_LOOKS = {
    "nginx": SeriesStyle("#444444", "s"),
    "openssl": SeriesStyle("#56B4E9", "v"),
    "inprocess": SeriesStyle("#009E73", "^"),
    "process": SeriesStyle("#0072B2", "D"),
    "smm": SeriesStyle("#D55E00", "o"),
    "sealed": SeriesStyle("#332288", "d"),
    "tpm": SeriesStyle("#BBCC33", "H"),
}
# None of these is a mode's colour, and the markers tell them apart where the colours repeat.
_SPARE_COLOURS = ("#CC79A7", "#E69F00", "#999999", "#000000")
_SPARE_MARKERS = "PX*h<>p"


def mode_of(factor: str, level: Level) -> str | None:
    """The mode that a level stands for, as the operation sign-smm does for smm."""
    name = str(level).removeprefix("sign-")
    return str(level) if factor == "mode" else name if name in all_modes() else None


def style_of(level: Level, among: Sequence[Level] = ()) -> SeriesStyle:
    """A mode always looks the same. Any other level is told from those that it stands among."""
    name = str(level).removeprefix("sign-")
    if name in _LOOKS:
        return _LOOKS[name]
    others = [mode for mode in all_modes() if mode not in _LOOKS]
    if name in others:
        return spare_style(others.index(name))
    unnamed = [each for each in among if str(each).removeprefix("sign-") not in all_modes()]
    place = unnamed.index(level) if level in unnamed else zlib.crc32(name.encode())
    return spare_style(len(others) + place)


def spare_style(place: int) -> SeriesStyle:
    return SeriesStyle(
        _SPARE_COLOURS[place % len(_SPARE_COLOURS)], _SPARE_MARKERS[place % len(_SPARE_MARKERS)]
    )
