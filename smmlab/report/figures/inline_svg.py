"""A chart's SVG as part of a page, where its text is searchable and its modes can be hidden."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from smmlab.core.text import escape_controls
from smmlab.report.plot import Origin, Plot, Series
from smmlab.results.labels import cell_label

_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"
_LINK_RADII = 0.5, 4  # the least and the most, in points. A marker alone is too small to hit


class _Point(NamedTuple):
    group: ElementTree.Element
    origin: Origin
    x: float
    y: float


def inline_svg(plot: Plot, svg: bytes, link: Callable[[Origin], str] | None = None) -> str:
    """`link` gives the address to which a point leads."""
    root = ElementTree.fromstring(svg)
    markers = []
    for parent in list(root.iter()):
        parent[:] = [
            child for child in parent if child.tag not in (f"{_SVG}metadata", f"{_SVG}style")
        ]
    for element in root.iter():
        element.tag, element.tail = element.tag.removeprefix(_SVG), None
        if target := element.attrib.pop(f"{_XLINK}href", None):
            element.set("href", target)
        if element.tag != "text":
            element.text = None
        # A group's id repeats in every chart, and nothing refers to it.
        name = element.attrib.pop("id", "") if element.tag == "g" else ""
        if found := re.match(r"series-(\d+)(?:-tick-(\d+))?", name):
            if mode := plot.series[int(found[1])].mode:
                element.set("data-mode", mode)
            if found[2] and plot.axis.hosts:
                element.set("data-host", plot.axis.hosts[int(found[2])])
            if found[0] == name:  # and so not its bar or its dots
                markers.append((element, plot.series[int(found[1])], found[2]))
    for element in root.iter():
        _lighten(element)
    if link and (points := [point for each in markers for point in _points(*each)]):
        _add_links(points, link)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": plot.description}
    return ElementTree.tostring(root, encoding="unicode")


def _lighten(element: ElementTree.Element) -> None:
    """A trend has hundreds of markers, each of which repeats its style and has six decimals."""
    for name in element.attrib.keys() & {"d", "x", "y"}:
        element.set(name, re.sub(r"(?<=\.\d\d)\d+", "", element.attrib[name]))
    styles = {child.get("style") if child.tag == "use" else None for child in element}
    if len(styles) == 1 and (style := styles.pop()) and "style" not in element.attrib:
        element.set("style", style)
        for child in element:
            del child.attrib["style"]


def _points(group: ElementTree.Element, series: Series, tick: str | None) -> Iterator[_Point]:
    ticks = [int(tick)] if tick else [at for at, point in enumerate(series.points) if point]
    markers = list(group.iter("use"))
    # If one lies outside the figure, they cannot be told apart.
    if series.origins and len(markers) == len(ticks):
        for marker, at in zip(markers, ticks, strict=True):
            if origin := series.origins[at]:
                yield _Point(group, origin, float(marker.attrib["x"]), float(marker.attrib["y"]))


def _add_links(points: Sequence[_Point], link: Callable[[Origin], str]) -> None:
    """None covers a neighbour's marker. The keyboard passes over them, as they may be hundreds."""
    from scipy.spatial import KDTree  # it is slow to load, and the static report has no links

    places = [(point.x, point.y) for point in points]
    gaps = KDTree(places).query(places, k=2)[0][:, 1]
    for (group, origin, x, y), radius in zip(points, (gaps / 2).clip(*_LINK_RADII), strict=True):
        anchor = ElementTree.SubElement(group, "a", href=link(origin), tabindex="-1")
        name = f"{cell_label(origin.cell)} in {origin.run}"
        ElementTree.SubElement(anchor, "title").text = escape_controls(name)
        ElementTree.SubElement(anchor, "circle", cx=str(x), cy=str(y), r=f"{radius:.1f}")
