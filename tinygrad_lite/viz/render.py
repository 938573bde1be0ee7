"""Graphviz's layout and rendering, from the copy that pygraphviz carries."""

from __future__ import annotations

import functools
import os
import re
import threading
from typing import Any

from . import look

SLIDE = (1920, 1080)
LARGEST_PNG = 32_000  # Pixels on a side. Graphviz cannot make more.
_graphviz = threading.Lock()  # It keeps global state.


@functools.cache
def _library() -> Any:
    try:
        import pygraphviz
    except ImportError as error:
        raise ImportError(
            f"drawing needs pygraphviz 2, which did not load ({error}). On Linux it needs the "
            "system's libX11, libXext, libXrender, glib and expat"
        ) from error
    # The first layout loads its Fontconfig, which warns of every newer setting on the system.
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            pygraphviz.AGraph(string="digraph { a }").draw(format="svg", prog="dot")
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
    return pygraphviz


def render(dot: str, format: str, options: str = "") -> bytes:
    with _graphviz:  # Drawing one AGraph twice would crash the process.
        return bytes(_library().AGraph(string=dot).draw(format=format, prog="dot", args=options))


@functools.lru_cache(maxsize=64)
def svg(dot: str) -> str:
    """SVG in which each text is centred in its cell, so that it fits in any browser's font."""
    text = render(dot, "svg").decode()
    text = re.sub(
        r"<!--.*?-->\n|<title>.*?</title>\n", "", text[text.index("<svg") :], flags=re.DOTALL
    )
    text = text.replace('font-family="Arial"', 'font-family="Arial,Helvetica,sans-serif"')
    cell = (
        r'(<polygon [^>]*points="([^"]*)"/>\n<text [^>]*?)text-anchor="start" x="[^"]*" y="[^"]*"'
    )
    return re.sub(cell, _centred, text)


def _centred(match: re.Match[str]) -> str:
    corners = [[float(z) for z in point.split(",")] for point in match[2].split()]
    x, y = ((min(axis) + max(axis)) / 2 for axis in zip(*corners, strict=True))
    return f'{match[1]}text-anchor="middle" x="{x:g}" y="{y + 0.35 * look.FONT_SIZE:g}"'


def _size(dot: str) -> tuple[float, float]:
    width, height = map(float, re.findall(r'viewBox="\S+ \S+ (\S+) (\S+)"', svg(dot))[0])
    return width, height


def text_size(dot: str) -> float:
    """The height of the text in pixels, when the picture is scaled to fill a slide."""
    width, height = _size(dot)
    return look.FONT_SIZE * min(SLIDE[0] / width, SLIDE[1] / height)


def png(dot: str) -> bytes:
    """As large as a slide, unless that makes the text huge, or too small to read."""
    scale = min(max(text_size(dot) / look.FONT_SIZE, 1), 4)
    if max(_size(dot)) * scale > LARGEST_PNG:
        raise ValueError("this picture is too large for PNG: save it as SVG or PDF, or fold it")
    return render(dot, "png", f"-Gdpi={72 * scale:.0f}")
