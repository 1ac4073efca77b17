"""Drawing a plot with matplotlib, to the same bytes each time. Lengths are points."""

import hashlib
import io
import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

from smmlab.report.figures import value_axis
from smmlab.report.figures.settings import FigureFormat
from smmlab.report.figures.style import SETTINGS, styled
from smmlab.report.figures.text import Font, stand_apart
from smmlab.report.plot import Plot, Series
from smmlab.report.text.wording import listed

_UNDATED: dict[str, dict[str, None]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None},
    "png": {"Software": None},
}
_INCH = 72
_EDGE = 1.5  # kept clear all round
_TALLEST_AXES = 440  # leaves room on a page for the legend and a caption
_MOST_TICKS = 8
_MOST_IN_LEGEND = 28  # as many as have looks of their own
_SIZES = ("xtick.labelsize", "ytick.labelsize", "axes.labelsize")
_LEGEND_EMS = {"handlelength": 1.3, "handletextpad": 0.35, "columnspacing": 0.9}

Legend = list[tuple[Line2D, str]]


def draw(plot: Plot, form: FigureFormat, kinds: Iterable[str] = _UNDATED) -> dict[str, bytes]:
    """By file type."""
    salt = hashlib.sha256(repr(plot).encode()).hexdigest()  # its ids must be unique in a page
    with styled({**form.style, "svg.hashsalt": salt}):
        figure = laid_out(plot, form.width)
        return {kind: _saved(figure, kind) for kind in kinds}


def _saved(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=kind, metadata=_UNDATED[kind])
    return stream.getvalue()


def laid_out(plot: Plot, inches: float) -> Figure:
    """Its width is given, and its height is what its parts need."""
    figure, width = Figure(dpi=144), inches * _INCH - 2 * _EDGE
    axes = figure.add_subplot()
    entries: Legend = []
    if plot.reference:
        label, look = plot.reference
        rule = axes.axhline if plot.axis.continuous else axes.axvline
        entries.append((rule(1, color=look.colour, lw=0.8, linestyle="--"), label))
    for number, series in enumerate(plot.series):
        sample = _draw_series(axes, plot, number)
        if any(series.points):
            entries.append((sample, series.label))
    if plot.new_firmware:
        entries.append((_mark_firmware(axes, plot), "new firmware"))
    has_legend = plot.legend and 0 < len(entries) <= _MOST_IN_LEGEND
    height = _add_legend(figure, entries, width) if has_legend else 0
    height += (_set_curves if plot.axis.continuous else _set_rows)(axes, plot, width)
    axes.minorticks_off()
    figure.set_size_inches(inches, math.ceil(height + 2 * _EDGE) / _INCH)
    ConstrainedLayoutEngine(w_pad=_EDGE / _INCH, h_pad=_EDGE / _INCH).execute(figure)
    return figure


def _mark_firmware(axes: Axes, plot: Plot) -> Line2D:
    """Returns its sample for the legend."""
    style: dict[str, Any] = {"color": "#5f6870", "lw": 0.7, "linestyle": ":", "zorder": 1}
    for at in plot.new_firmware:
        axes.axvline(plot.axis.places[at] - 0.5, gid=f"firmware-{at}", **style)
    return Line2D([], [], **style)


def _add_legend(figure: Figure, entries: Legend, width: float) -> float:
    """In as many columns as fit. Returns its height."""
    font = Font.sized_by("legend.fontsize")
    beside = font.size * sum(_LEGEND_EMS.values())
    labels = [font.wrapped(label, width - beside, 2) for _, label in entries]
    for rows in range(1, len(labels) + 1):
        columns = np.array_split(labels, math.ceil(len(labels) / rows))
        needed = sum(font.width(*column) + beside for column in columns)
        if needed - font.size * _LEGEND_EMS["columnspacing"] + font.size / 2 <= width:
            break
    figure.legend(
        [line for line, _ in entries],
        labels,
        loc="outside upper center",
        ncols=len(columns),
        numpoints=1,
        borderpad=0.2,
        borderaxespad=0.1,
        labelspacing=0.25,
        **_LEGEND_EMS,
    )
    return max(sum(map(font.height, column)) for column in columns) + font.size


def _set_curves(axes: Axes, plot: Plot, width: float) -> float:
    """Values rise up the side. Returns the height that the axes and their labels need."""
    axis, scale = plot.axis, plot.scale
    names, numbers, labels = map(Font.sized_by, _SIZES)
    height = max(14 * labels.size, min(0.52 * width, 170))
    label = _value_label(plot, labels, height)
    ticks = value_axis.ticks(scale, height, numbers, level=False)
    axes.set_yscale("log" if scale.logarithmic else "linear")
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set_ylim(scale.low, scale.high)
    axes.set_ylabel(label)

    length = width - labels.height(label) - numbers.width(*ticks.values()) - 2 * _padding(labels)
    texts = [names.wrapped(tick, length / 3, 3) for tick in axis.ticks]
    first, last = min(axis.places), max(axis.places)
    margin = 0.07 * (last - first) or 0.5
    shown = _with_room(
        [length * place / (last - first + 2 * margin) for place in axis.places],
        [names.width(text) + 0.7 * names.size for text in texts],
        _MOST_TICKS,
    )
    axes.set_xticks(axis.places[shown], texts[shown])
    axes.set_xlim(first - margin, last + margin)
    axes.set_xlabel(labels.wrapped(axis.label, length, 2))
    axes.grid(visible=False, axis="x")
    return height + names.height(*texts[shown]) + labels.height(axes.get_xlabel()) + _padding(names)


def _set_rows(axes: Axes, plot: Plot, width: float) -> float:
    """Names run down the side, where long ones stay level. Returns the height, as for curves."""
    axis, scale = plot.axis, plot.scale
    numbers, names, labels = map(Font.sized_by, _SIZES)
    texts = [names.wrapped(tick, 0.36 * width, 3) for tick in axis.ticks]
    marks = _abreast(plot) * (SETTINGS["lines.markersize"] + 1.8)
    has_dots = any(each.dots for each in plot.series)
    row = max(names.height(*texts), marks, 13 * has_dots) + 0.5 * names.size
    height = max(min(row * len(texts), _TALLEST_AXES), 6 * labels.size)
    places = [height * place / len(texts) for place in axis.places]
    shown = _with_room(places, [names.height(text) for text in texts], len(texts))
    axes.set_yticks(axis.places[shown], texts[shown])
    axes.set_ylim(max(axis.places) + 0.5, min(axis.places) - 0.5)
    axes.set_ylabel(labels.wrapped(axis.label, height, 2))
    axes.grid(visible=False, axis="y")
    for above, below in pairwise(axis.places) if _abreast(plot) > 1 else ():
        axes.axhline((above + below) / 2, color=SETTINGS["axes.edgecolor"], lw=0.4, alpha=0.4)

    length = width - labels.height(axes.get_ylabel()) - names.width(*texts) - 2 * _padding(labels)
    ticks = value_axis.ticks(scale, length, numbers, level=True)
    axes.set_xscale("log" if scale.logarithmic else "linear")
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(scale.low, scale.high)
    axes.set_xlabel(_value_label(plot, labels, length))
    return height + numbers.height("0") + labels.height(axes.get_xlabel()) + _padding(numbers)


def _padding(font: Font) -> float:
    """What an axis takes beside its text."""
    return float(SETTINGS["axes.labelpad"] + SETTINGS["xtick.major.pad"] + font.size / 2)


def _with_room(places: Sequence[float], sizes: Sequence[float], most: int) -> slice:
    """Every tick, or every second or third, so that no labels touch."""
    for step in range(math.ceil(len(places) / most), len(places)):
        if stand_apart(places[::step], sizes[::step]):
            return slice(None, None, step)
    return slice(1)


def _value_label(plot: Plot, font: Font, room: float) -> str:
    """The mark of a VM is part of it, as a figure is often shown without its caption."""
    lines = [font.wrapped(value_axis.labelled(plot.scale)[0], room, 3)]
    if kinds := plot.vm_kinds:
        names = [*plot.axis.ticks, *(each.label for each in plot.series if plot.legend)]
        if unsaid := [kind for kind in kinds if not any(f"({kind})" in name for name in names)]:
            article = "an" if unsaid[0] == "emulated" else "a"
            lines.append(font.wrapped(f"on {article} {listed(unsaid, 'or')} host", room, 3))
    return "\n".join(lines)


def _abreast(plot: Plot) -> int:
    """How many series share a tick."""
    return len(plot.series) if plot.legend and not plot.dense else 1


def _places(plot: Plot, number: int) -> Sequence[float]:
    """Series stand a little apart, so that no interval hides another."""
    count, span = _abreast(plot), max(1, max(plot.axis.places) - min(plot.axis.places))
    apart = span * min(0.016, 0.11 / count) if plot.axis.continuous else 0.86 / count
    shift = (number - (count - 1) / 2) * apart if count > 1 else 0
    return plot.series[number].places or [place + shift for place in plot.axis.places]


def _draw_series(axes: Axes, plot: Plot, number: int) -> Line2D:
    """Returns its sample for the legend. Each part's id lets the page's filter hide it."""
    series: Series = plot.series[number]
    (colour, marker), steps, places = series.look, dict(series.steps), _places(plot, number)
    size = SETTINGS["lines.markersize"]
    is_joined = plot.axis.continuous and series.joined and not series.published
    style: dict[str, Any] = {
        "color": colour,
        "marker": marker,
        "markersize": size * (1.5 if series.published else 0.6 if plot.dense else 1),
        "markerfacecolor": "none" if series.published else colour,
        "markeredgecolor": colour,
        "markeredgewidth": 0.8,
        "linestyle": "-" if is_joined else "none",
    }

    def line(along: Sequence[float], values: Sequence[float], name: str, **look: Any) -> None:
        both = (along, values) if plot.axis.continuous else (values, along)
        axes.plot(*both, gid=f"series-{number}{name}", scalex=False, scaley=False, **(style | look))

    for at, (place, each) in enumerate(zip(places, series.points, strict=True)):
        name = f"-tick-{at}"
        if dots := series.dots[at] if series.dots else ():
            # Steps of the golden ratio scatter evenly, and the same way each time.
            spread = [place + 0.2 + 0.2 * (n * 0.618 % 1) for n in range(len(dots))]
            line(spread, dots, f"{name}-dots", marker=".", markeredgewidth=0, alpha=0.7)
        if each and each.count > 1:
            cap, dashes = "_" if plot.axis.continuous else "|", ":" if each.is_range else "-"
            ends = [each.low, each.high]
            line([place] * 2, ends, f"{name}-bar", marker=cap, linestyle=dashes, lw=0.8)
        if each and not plot.axis.continuous:
            line([place], [each.median], name)
        if each and at in steps:
            ring: dict[str, Any] = {"edgecolors": colour, "linestyle": "-" if steps[at] else ":"}
            gid = f"series-{number}{name}-step"
            axes.scatter(place, each.median, s=90, facecolors="none", gid=gid, **ring)
    if plot.axis.continuous:
        line(places, [each.median if each else math.nan for each in series.points], "")
    return Line2D([], [], **style)
