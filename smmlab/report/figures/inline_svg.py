"""A chart's SVG as part of a page, where its text is searchable and its modes can be hidden."""

import re
from xml.etree import ElementTree

from smmlab.report.plot import Plot

_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"


def inline_svg(plot: Plot, svg: bytes) -> str:
    root = ElementTree.fromstring(svg)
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
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": plot.description}
    return ElementTree.tostring(root, encoding="unicode")
