"""A chart's SVG as part of a page, where its text is searchable and its modes can be hidden."""

import re
from collections.abc import Callable
from xml.etree import ElementTree

from smmlab.core.text import escape_controls
from smmlab.report.plot import Origin, Plot, Series
from smmlab.results.labels import cell_label

_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"
_LINK_RADIUS = "4"  # in points. A marker alone is too small to hit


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
    if link:
        for group, series, tick in markers:
            _add_links(group, series, tick, link)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": plot.description}
    return ElementTree.tostring(root, encoding="unicode")


def _add_links(
    group: ElementTree.Element, series: Series, tick: str | None, link: Callable[[Origin], str]
) -> None:
    """The keyboard passes over them, as a chart may have hundreds."""
    if not series.origins:
        return
    ticks = [int(tick)] if tick else [at for at, point in enumerate(series.points) if point]
    markers = list(group.iter("use"))
    if len(markers) != len(ticks):  # one lies outside the figure, so they cannot be told apart
        return
    for marker, at in zip(markers, ticks, strict=True):
        if origin := series.origins[at]:
            anchor = ElementTree.SubElement(group, "a", href=link(origin), tabindex="-1")
            name = f"{cell_label(origin.cell)} in {origin.run}"
            ElementTree.SubElement(anchor, "title").text = escape_controls(name)
            place = {"cx": marker.attrib["x"], "cy": marker.attrib["y"], "r": _LINK_RADIUS}
            ElementTree.SubElement(anchor, "circle", place, fill="transparent")
