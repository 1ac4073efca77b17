"""Figures as a paper gets them: their size, their text, their scale and their captions."""

import re
import zlib
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from smmlab.core.modes import all_modes
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.figures import files as figure_files
from smmlab.report.figures.captions import caption
from smmlab.report.figures.draw import draw, laid_out
from smmlab.report.figures.palette import style_of
from smmlab.report.figures.settings import FigureFormat
from smmlab.report.figures.style import read_style, styled
from smmlab.report.plot import Axis, Plot, Scale, Series, ends_of
from smmlab.report.write_report import build_report
from tests.report.counted import count, counted_run

NARROWEST_COLUMN = 221 / 72.27  # inches, of article on A4
CIPHER = "ECDHE-ECDSA-CHACHA20-POLY1305"
TYPED = r"$\frac{a$ \input{absent} 100% x_1^"


def chart(axis, label="Requests a second", unit="1/s", size=100, host="vm1 (emulated)", **more):
    """Of all seven modes."""
    series = [
        Series(mode, style_of(mode), [Estimate(v, v * 0.98, v * 1.03, 6) for v in values])
        for rank, mode in enumerate(all_modes(), 1)
        for values in [[size * rank**2 / (1 + at) for at in range(len(axis.ticks))]]
    ]
    scale = Scale.fitting(label, unit, ends_of(p for each in series for p in each.points))
    return Plot("name", f"title on {host}", f"From run R1 on {host}.", axis, scale, series, **more)


SIZES = Axis.of_levels("size", [1 << power for power in range(0, 23, 2)])
HOSTS = Axis.of_names("Host", ["x200", "penryn-in-the-basement (emulated)", "modern (virtual)"])
CHARTS = {
    "sizes": chart(SIZES, reference=("nginx", style_of("nginx")), size=0.1),
    "hosts": chart(HOSTS, "Instructions for a handshake", "1", 3e6, host="x200"),
    "modes": chart(Axis.of_names("Mode", [*all_modes()]), "Time", "s", 1e-7, legend=False),
    "long": chart(Axis.of_names("Cipher " * 30, [CIPHER, "W" * 300]), "A long label " * 20),
    "nights": chart(Axis("Night", ["01-31"] * 90, range(90), continuous=True), new_firmware=[9]),
}


def measured(pdf):
    """Its width in inches, and the sizes of its text in points."""
    streams = re.findall(rb"stream\n(.*?)\nendstream", pdf, re.S)
    drawing = b"".join(zlib.decompress(each) for each in streams if each.startswith(b"x"))
    sizes = {float(size) for size in re.findall(rb"/F\d+ ([\d.]+) Tf", drawing)}
    return float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) / 72, sizes


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_every_figure_fits_a_column_with_text_of_8_points(mixed):
    files = list((mixed.lab.results / "report").glob("figures/*.pdf"))
    assert len(files) >= 9
    for path in files:
        width, sizes = measured(path.read_bytes())
        assert width == pytest.approx(3.3)
        assert min(sizes) * NARROWEST_COLUMN / width >= 8
        assert int.from_bytes(path.with_suffix(".png").read_bytes()[16:20]) == 990
        drawn = " ".join(texts(path.with_suffix(".svg").read_bytes()))
        assert mixed.run not in drawn
        assert ("emulated" in drawn) == ("vm1" in path.with_suffix(".txt").read_text())


@pytest.mark.parametrize("name", CHARTS)
@pytest.mark.parametrize(("width", "style"), [(3.3, "default"), (2.2, "default"), (3.3, "ggplot")])
def test_no_text_is_clipped_or_overlaps(name, width, style):
    with styled(read_style(style, Path())):
        figure = laid_out(CHARTS[name], width)
        FigureCanvasAgg(figure).draw()
        (axes,) = figure.axes
        shown = [*axes.get_xticklabels(), *axes.get_yticklabels(), axes.xaxis.label]
        shown += [axes.yaxis.label, *(text for each in figure.legends for text in each.texts)]
        boxes = [(text.get_text(), text.get_window_extent()) for text in shown]
    assert min(len(axes.get_xticks()), len(axes.get_yticks())) >= 2
    assert axes.get_position().width > 0.3
    assert [t for t, box in boxes if not inside(box, figure.bbox)] == []
    boxes.append(("the data", axes.bbox))
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


def inside(box, page):
    return all(page.contains(*corner) for corner in box.corners())


def test_no_style_changes_the_width_shrinks_the_text_or_runs_tex(tmp_path):
    (tmp_path / "mine.mplstyle").write_text(
        "\N{BYTE ORDER MARK}# mine\r\nbackend: pgf\r\ntext.usetex: True\r\ntext.parse_math: True\n"
        "font.size: 6\nfont.family: serif\nsavefig.bbox: tight\nfigure.figsize: 9, 9\n"
        "figure.autolayout: True\npdf.fonttype: 3\naxes.formatter.use_mathtext: True\n"
    )
    plot = chart(Axis.of_names(TYPED, ["$a^$"]), TYPED, size=1e-9)
    plot = replace(plot, series=[replace(plot.series[0], label=TYPED)])
    files = draw(plot, FigureFormat(7, read_style("mine.mplstyle", tmp_path)))
    assert measured(files["pdf"]) == (7, {8})
    assert b"DejaVuSerif" in files["pdf"]
    assert b"/Type3" not in files["pdf"]
    assert " ".join(texts(files["svg"])).count(TYPED) == 2  # the legend and the values
    assert "$a^$" in texts(files["svg"])


@pytest.mark.parametrize(
    ("plot", "label"),
    [
        (CHARTS["sizes"], "Requests a second on an emulated host"),
        (chart(SIZES, host="m (virtual)"), "Requests a second on a virtual host"),
        (chart(SIZES, "Rate", "B/s", 1e6, host="x200"), "Rate (MB/s)"),
        (CHARTS["modes"], "Time (ns) on an emulated host"),
        (CHARTS["hosts"], "Instructions for a handshake (millions)"),  # each row has its own mark
    ],
)
def test_the_label_of_the_values_has_their_unit_and_the_mark_of_a_vm(plot, label):
    with styled({}):
        (axes,) = laid_out(plot, 3.3).axes
    values = axes.yaxis if plot.axis.continuous else axes.xaxis
    assert " ".join(values.get_label_text().split()) == label


def test_ticks_are_in_the_unit_of_the_label():
    with styled({}):
        axis = laid_out(CHARTS["modes"], 3.3).axes[0].xaxis
    numbers = [float(text.get_text().replace(",", "")) for text in axis.get_ticklabels()]
    assert [1e-9 * number for number in numbers] == pytest.approx(list(axis.get_ticklocs()))


@pytest.mark.parametrize(
    ("values", "logarithmic", "share"),
    [
        ([1, 1.02, 1.3, 1.4, 1.5, 1.6, 20], True, 0.13),
        ([0.04, 0.5, 0.7, 0.75, 0.8, 0.98, 1], False, 0.85),
        ([1000, 1001, 1004, 1010, 1020, 1030, 1031], False, 0.8),
        ([0, 0, 1, 1, 1, 2, 2], False, 0.9),
    ],
)
def test_the_scale_spreads_the_modes_out(values, logarithmic, share):
    scale = Scale.fitting("", "", values)
    assert scale.logarithmic == logarithmic
    plot = replace(CHARTS["modes"], scale=scale)
    with styled({}):
        (axes,) = laid_out(plot, 3.3).axes
    first, sixth, last = (axes.transData.transform((values[at], 0))[0] for at in (0, 5, 6))
    assert axes.bbox.x0 <= first < last < axes.bbox.x1
    assert (sixth - first) / axes.bbox.width > share


def test_a_caption_says_what_is_shown_how_to_read_it_and_where_it_is_from(mixed):
    figures = mixed.lab.results / "report/figures"
    assert (figures / "handshake-vm1-tls-1-2-ratio.txt").read_text() == (
        "Requests a second, as a ratio to nginx, by size: handshake on vm1 (emulated), TLS 1.2. "
        "Points are median ratios of 6 repetitions. Bars are 95% confidence intervals, widened to "
        "hold for all of the report's ratios at once. The dashed line is nginx. The scale does not "
        f"start at zero. From quick run {mixed.run} on vm1 (emulated). "
        "An emulated host runs in software, so its figures are not those of hardware.\n"
    )
    laptop = (figures / "handshake-laptop-tls-1-2.txt").read_text()
    assert "medians of 3 repetitions. Dotted bars are ranges" in laptop
    assert not re.search("emulated|95%", laptop)
    assert "logarithmic" in caption(CHARTS["sizes"])


def test_every_figure_of_counts_says_that_the_tpm_is_not_counted(lab, monkeypatch):
    plots, blank = [], figure_files._draw
    monkeypatch.setattr(figure_files, "_draw", lambda p, *f: plots.append(p) or blank(p, *f))
    count(count(counted_run(lab, ["vm1", "vm2"])), "vm2")
    build_report(lab)
    assert {plot.name.split()[0] for plot in plots} == {"platforms", "instructions", "distribution"}
    for plot in plots:
        names = [each.label for each in plot.series] if plot.legend else plot.axis.ticks
        assert [name for name in names if "TPM" in name] == ["sealed (+TPM)", "tpm (+TPM)"]
        assert re.search("not a time.*the TPM's own work", caption(plot))
        assert "too short to show" in caption(plot)


@pytest.mark.parametrize("ends", [(1e-300, 1e304), (5e-324, 1), (0, 1e304), (0, 0), (-5, -3)])
def test_the_wildest_interval_is_drawn(ends):
    series = Series("smm", style_of("smm"), [Estimate(ends[1], *ends, 6)] * 3)
    plot = replace(CHARTS["hosts"], scale=Scale.fitting("Ratio", "", ends), series=[series])
    assert measured(draw(plot, FigureFormat())["pdf"]) == (pytest.approx(3.3), {8.7})
