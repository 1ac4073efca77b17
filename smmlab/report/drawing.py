"""Drawing a plot with matplotlib, to the same bytes each time."""

import hashlib
import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter

from smmlab.report import wording
from smmlab.report.plot import Axis, Plot, Scale, Series
from smmlab.results.scans import printable

_UNDATED: dict[str, dict[str, None]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None},
    "png": {"Software": None},
}
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "savefig.dpi": 300,
}
_MOST_TICKS = 7
_MOST_NAMES = 24
_MOST_IN_LEGEND = 15
_TITLE_WIDTH = 46  # what fits of a cipher's capitals
_SOURCE_WIDTH = 104
_LEGEND_WIDTH = 70


def draw(plot: Plot) -> dict[str, bytes]:
    """By file type."""
    salt = hashlib.sha256(repr(plot).encode()).hexdigest()  # its ids must be unique in a page
    style = matplotlib.style.context(["default", {**_STYLE, "svg.hashsalt": salt}])
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _figure(plot)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        return {kind: _saved(figure, kind) for kind in _UNDATED}


def _saved(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=kind, metadata=_UNDATED[kind])
    return stream.getvalue()


def _figure(plot: Plot) -> Figure:
    title, source = _wrapped(plot.title, _TITLE_WIDTH, 3), _wrapped(plot.source, _SOURCE_WIDTH, 8)
    footer = 0.1 + 0.105 * (source.count("\n") + 1)
    height = 3.5 + footer + 0.16 * title.count("\n")
    figure = Figure(figsize=(4.9, height), layout="constrained")
    figure.get_layout_engine().set(rect=(0, footer / height, 1, 1 - footer / height))  # type: ignore[union-attr,call-arg]
    # Not bold: each face that a PDF embeds doubles the time to write it.
    figure.suptitle(title, x=0.01, ha="left", fontsize=11)
    figure.text(0.01, 0.04 / height, source, fontsize=6, color="#5f6870", va="bottom")
    axes = figure.add_subplot()
    _set_axis(axes, plot.axis)
    _set_scale(axes, plot.scale)
    entries = []
    if plot.reference:
        label, look = plot.reference
        entries.append((axes.axhline(1, color=look.colour, lw=1, linestyle="--"), label))
    for number, series in enumerate(plot.series):
        places = series.places or [place + _shift(plot, number) for place in plot.axis.places]
        sample = _draw_series(axes, plot, number, places)
        if any(series.points):
            entries.append((sample, series.label))
    if plot.new_firmware:
        entries.append((_mark_firmware(axes, plot), "new firmware"))
    if plot.legend and 0 < len(entries) <= _MOST_IN_LEGEND:
        labels = [_wrapped(label, 60, 1) for _, label in entries]
        axes.legend(
            [line for line, _ in entries],
            labels,
            loc="lower left",
            bbox_to_anchor=(-0.02, 1),
            ncols=_legend_columns(labels),
            frameon=False,
            fontsize=8,
            borderaxespad=0.2,
            columnspacing=0.9,
            handletextpad=0.3,
            handlelength=1.5,
        )
    return figure


def _mark_firmware(axes: Axes, plot: Plot) -> Line2D:
    """Returns its sample for the legend."""
    style: dict[str, Any] = {"color": "#5f6870", "lw": 0.7, "linestyle": ":", "zorder": 1}
    for at in plot.new_firmware:
        axes.axvline(plot.axis.places[at] - 0.5, gid=f"firmware-{at}", **style)
    return Line2D([], [], **style)


def _legend_columns(labels: Sequence[str]) -> int:
    widths = [6 + len(label) for label in labels]
    return len(labels) if sum(widths) <= _LEGEND_WIDTH else max(1, _LEGEND_WIDTH // max(widths))


def _shift(plot: Plot, number: int) -> float:
    """Series stand a little apart, so that no interval hides another."""
    if plot.dense or not plot.legend:
        return 0
    span = max(1, max(plot.axis.places) - min(plot.axis.places))
    apart = 0.014 * span if plot.axis.continuous else 0.6 / len(plot.series)
    return (number - (len(plot.series) - 1) / 2) * apart


def _draw_series(axes: Axes, plot: Plot, number: int, places: Sequence[float]) -> Line2D:
    """Returns its sample for the legend. Each part's id lets the page's filter hide it."""
    series: Series = plot.series[number]
    (colour, marker), steps = series.look, dict(series.steps)
    style: dict[str, Any] = {
        "color": colour,
        "marker": marker,
        "markersize": 7 if series.published else 2.5 if plot.dense else 4.5,
        "markerfacecolor": "white" if series.published else colour,
        "lw": 1.4 * (plot.axis.continuous and not series.published),
    }
    for at, (place, each) in enumerate(zip(places, series.points, strict=True)):
        name = f"series-{number}-tick-{at}"
        if dots := series.dots[at] if series.dots else ():
            # Steps of the golden ratio scatter evenly, and the same way each time.
            spread = [place - 0.34 + 0.24 * (n * 0.618 % 1) for n in range(len(dots))]
            axes.plot(spread, dots, ".", color=colour, ms=7, mew=0, alpha=0.55, gid=f"{name}-dots")
        if each and each.count > 1:
            line, ends = ":" if each.is_range else "-", [each.low, each.high]
            axes.plot([place] * 2, ends, line, color=colour, lw=1, marker="_", gid=f"{name}-bar")
        if each and not plot.axis.continuous:
            axes.plot([place], [each.median], gid=name, **style)
        if each and at in steps:
            ring: dict[str, Any] = {"edgecolors": colour, "linestyle": "-" if steps[at] else ":"}
            axes.scatter(place, each.median, s=150, facecolors="none", gid=f"{name}-step", **ring)
    if plot.axis.continuous:
        medians = [each.median if each else math.nan for each in series.points]
        axes.plot(places, medians, gid=f"series-{number}", **style)
    return Line2D([], [], **style)


def _set_axis(axes: Axes, axis: Axis) -> None:
    step = math.ceil(len(axis.ticks) / (_MOST_TICKS if axis.continuous else _MOST_NAMES))
    ticks = axis.ticks[::step]
    room = 54 // len(ticks)
    crowded = any(len(word) > room for tick in ticks for word in tick.split())
    labels = [_wrapped(tick, 30, 1) if crowded else _wrapped(tick, room, 4) for tick in ticks]
    axes.set_xticks(axis.places[::step], labels, rotation=30 * crowded, fontsize=8)
    for label in axes.get_xticklabels() if crowded else ():
        label.set_horizontalalignment("right")
    axes.set_xlim(min(axis.places) - 0.6, max(axis.places) + 0.6)
    axes.set_xlabel(_wrapped(axis.label, 50, 1))


def _set_scale(axes: Axes, scale: Scale) -> None:
    if scale.logarithmic:
        axes.set_yscale("log")
    prefixed = scale.unit in wording.PREFIXED_UNITS
    plain = FuncFormatter(lambda value, _: f"{value:,.10g}")
    axes.yaxis.set_major_formatter(EngFormatter(scale.unit) if prefixed else plain)
    axes.minorticks_off()
    axes.set_ylim(scale.low, scale.high)
    unit = "" if prefixed else wording.unit_suffix(scale.unit, scale.label)
    axes.set_ylabel(_wrapped(scale.label + unit, 36, 2))
    axes.grid(axis="y", color="#e4e4e0", linewidth=0.7)
    axes.spines[["top", "right"]].set_visible(False)


def _wrapped(text: str, width: int, lines: int) -> str:
    shown = textwrap.wrap(printable(text), width, break_on_hyphens=False)
    if len(shown) > lines:
        shown[lines - 1] = " ".join(shown[lines - 1 :])[: width - 3] + "..."
    return "\n".join(shown[:lines])
