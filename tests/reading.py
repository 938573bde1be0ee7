"""What a reader finds in a picture, read from its SVG alone."""

import re
from xml.etree import ElementTree


def _texts(element):
    return [e.text for e in element.iter() if e.tag.endswith("}text")]


def _parts(picture, kind):
    elements = ElementTree.fromstring(picture.svg).iter()
    return [e for e in elements if kind in e.get("class", "").split()]


def texts(picture):
    return _texts(ElementTree.fromstring(picture.svg))


def boxes(picture):
    """The texts of each box. The first is its title."""
    return [_texts(box) for box in _parts(picture, "node")]


def titles(picture):
    return [box[0] for box in boxes(picture)]


def outlines(picture):
    return [_texts(cluster)[0] for cluster in _parts(picture, "cluster")]


def edges(picture):
    return len(_parts(picture, "edge"))


def arrows(picture):
    """The tail and head of each edge, in the direction of the forward pass."""
    found = re.findall(r"box(\d+) -> box(\d+) (.*)", picture.dot)
    return [(b, a) if "dir=back" in rest else (a, b) for a, b, rest in found if "invis" not in rest]


def pixels(picture, screen=(1920, 1080)):
    """The smallest text, scaled to fit the screen."""
    width, height = map(float, ElementTree.fromstring(picture.svg).get("viewBox").split()[2:])
    scale = min(screen[0] / width, screen[1] / height)
    return scale * min(map(float, re.findall(r'font-size="(.*?)"', picture.svg)))


def number(text):
    """The number at the end of a text."""
    return float(text.split()[-1].replace("−", "-"))


def shows(picture, numbers):
    """Whether each number is in a cell of its own, to three significant digits."""
    cells = [text.replace("−", "-") for text in texts(picture)]
    found = {float(text) for text in cells if re.fullmatch(r"-?[\d.]+(e-?\d+)?", text)}
    return {float(f"{x:.2e}") for x in numbers} <= found
