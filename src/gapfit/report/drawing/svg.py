"""Matplotlib's SVG, made small, fit to stand inside a page, and the same on every machine."""

import re
from xml.etree import ElementTree

from gapfit.report.drawing.palette import WHITE

SIGNATURE = 'class="gapfit"'

_GEOMETRY = ("d", "x", "y", "width", "height", "transform", "style")
_DECIMAL = re.compile(r"-?\d+\.\d{2,}")
_FONT_FAMILY = re.compile(r"font-family:[^;]*;? ?")
_NO_TURN = re.compile(r"rotate\(-?0 [^)]*\)")
_REFERENCE = re.compile(r"(?<=#)[mp][0-9a-f]{10}\b")


def tidied(source: str, name: str, title: str, width: float, height: float) -> str:
    """The top `height` of the drawing. Its ids begin with `name`, so that several share a page."""
    root = ElementTree.fromstring(source)
    ids: dict[str, str] = {}

    def renamed(old: str) -> str:
        return ids.setdefault(old, f"{name}-{len(ids)}")

    root[:] = [part for part in root if part.find("{*}style") is None]
    for element in root.iter():
        element.tag, element.tail = _local(element.tag), "\n"
        if element.tag != "text":
            element.text = None
        attributes = {}
        for key, value in element.attrib.items():
            if key == "transform" and _NO_TURN.fullmatch(value):
                continue
            if key in _GEOMETRY:
                value = _FONT_FAMILY.sub("", " ".join(value.split()))
                attributes[key] = _DECIMAL.sub(_rounded, value) if key != "style" else value
            elif key != "id":
                attributes[_local(key)] = _REFERENCE.sub(lambda match: renamed(match[0]), value)
            elif element.tag != "g":  # nothing refers to a group
                attributes[key] = renamed(value)
        element.attrib = attributes
    root.attrib = {
        "xmlns": "http://www.w3.org/2000/svg",
        "class": "gapfit",
        "role": "img",
        "viewBox": f"0 0 {width:.0f} {height:.0f}",
        "width": f"{width * 1.5:.0f}",  # of a file that is opened by itself
        "height": f"{height * 1.5:.0f}",
        "font-family": "Arial, Helvetica, 'Liberation Sans', sans-serif",
        "stroke-linejoin": "round",
    }
    heading = ElementTree.Element("title")
    heading.text = title
    root[:0] = [heading, ElementTree.Element("rect", width="100%", height="100%", fill=WHITE)]
    return ElementTree.tostring(root, encoding="unicode")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _rounded(number: re.Match[str]) -> str:
    return f"{float(number[0]):z.1f}".removesuffix(".0")
