"""matplotlib's settings for a figure: ours, then a user's style, then what no style may change."""

import logging
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, cast

import matplotlib
import matplotlib.style
from matplotlib.font_manager import FontProperties, findfont

from smmlab.core.errors import unknown

SETTINGS = cast(dict[str, Any], matplotlib.rcParams)  # those in force
_SETTINGS_LOCK = threading.RLock()  # all threads share them
_LEAST_POINTS = 8
_TEXT_SIZES = ("axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
_MOST_BYTES = 256 << 10
_OURS = {
    "font.size": 8.7,  # still 8 points in the narrowest common column, article's on A4
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e4e4e0",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "savefig.dpi": 300,
}
_FIXED = {
    "text.usetex": False,  # a user's text stays text
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "pdf.use14corefonts": False,  # and fonts that are not embedded
    "savefig.bbox": "standard",  # cropping would change the width
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}


@contextmanager
def styled(style: Mapping[str, Any]) -> Iterator[None]:
    with _SETTINGS_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", "Style includes a parameter")  # such as a backend
        with matplotlib.style.context(["default", _OURS, dict(style), _FIXED]):
            for key in _TEXT_SIZES:
                points = FontProperties(size=SETTINGS[key]).get_size_in_points()
                SETTINGS[key] = max(points, _LEAST_POINTS)
            yield


def read_style(name: str, folder: Path) -> dict[str, Any]:
    """One of matplotlib's by its name, or a file. Unlike matplotlib, it opens no URL or package."""
    library: dict[str, Any] = {"default": {}, **matplotlib.style.library}
    path = folder / Path(name).expanduser() if name.startswith("~/") else folder / name
    if name in library:
        style = dict(library[name])
    elif "/" in name or name.endswith(".mplstyle") or path.is_file():
        style = _read_file(path)
    else:
        names = [each for each in library if not each.startswith("_")]
        raise ValueError(f"it names no file, and {unknown('style', name, names)}")
    with styled(style):
        _require_font(name)
    return style


def _read_file(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text") from None
    if len(text) > _MOST_BYTES:
        raise ValueError(f"{path} is over the limit of {_MOST_BYTES >> 10} KiB")
    # matplotlib takes no byte order mark, and only logs a line that it cannot use.
    logged, log = BufferingHandler(_MOST_BYTES), logging.getLogger("matplotlib")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as copy:
        print(text, file=copy, flush=True)
        log.addHandler(logged)
        try:
            style = matplotlib.rc_params_from_file(copy.name, use_default_template=False)
        finally:
            log.removeHandler(logged)
    for record in logged.buffer:
        fault = record.getMessage().strip().splitlines()[0]
        if record.levelno >= logging.WARNING and not fault.startswith("Duplicate"):
            raise ValueError(fault.replace(copy.name, str(path)))
    return {key: style[key] for key in style if key != "backend"}


def _require_font(style: str) -> None:
    """matplotlib would draw in another font, with a warning for each word."""
    font = FontProperties()
    try:
        findfont(font, fallback_to_default=False)
    except ValueError:
        listed = (SETTINGS.get(f"font.{each}", [each]) for each in font.get_family())
        names = ", ".join(name for each in listed for name in each)
        raise ValueError(f"matplotlib finds none of the fonts of {style}: {names}") from None
