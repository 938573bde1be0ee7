"""Graphviz's layout and rendering, from the copy that pygraphviz carries."""

from __future__ import annotations

import functools
import importlib
import itertools
import logging  # noqa: F401 (see hold_at_fork, below)
import os
import platform
import re
import sys
from typing import Any

from ..support.locks import hold_at_fork, library_lock
from . import look

SLIDE = (1920, 1080)
LARGEST_PNG = 32_000  # Pixels on a side. Graphviz cannot make more.
COMMENT_OR_TITLE = re.compile(r"<!--.*?-->\n|<title>.*?</title>\n", re.DOTALL)
TEXT_IN_CELL = re.compile(
    r'(<polygon [^>]*points="([^"]*)"/>\n<text [^>]*?)text-anchor="start" x="[^"]*" y="[^"]*"'
)
OUTLINE = re.compile(r'class="cluster">\n<path [^>]* d="([^"]*)"')
POINT = re.compile(r"(-?[\d.]+),(-?[\d.]+)")
VIEW_BOX = re.compile(r'viewBox="\S+ \S+ (\S+) (\S+)"')


# Graphviz's packages log while they hold our lock, so fork must take ours before that of logging.
hold_at_fork()


def load(package: str) -> Any:
    """Import a package that only pictures need. A fork must not catch the import half done."""
    with library_lock:
        return importlib.import_module(package)


def is_available() -> bool:
    try:
        with library_lock:
            _library()
    except ImportError:
        return False
    return True


def _missing(error: ImportError) -> str:
    if sys.platform in ("emscripten", "wasi"):
        cause = "which does not run in a browser"
    elif sys.platform == "win32" and platform.machine() == "ARM64":
        cause = "which has no wheel for Windows on ARM (it has one for the x64 build of Python)"
    elif isinstance(error, ModuleNotFoundError):
        cause = "which is not installed (run pip install pygraphviz)"
    else:
        libraries = "; it needs the system's libX11, libXext, libXrender, glib and expat"
        cause = f"which did not load ({error}{libraries if sys.platform == 'linux' else ''})"
    return (
        f"an image needs pygraphviz 2, {cause}. Without it you can print the picture as text, or "
        "save it as .dot and open that in any Graphviz viewer"
    )


@functools.cache
def _library() -> Any:
    try:
        import pygraphviz
    except ImportError as error:
        raise ImportError(_missing(error)) from error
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
    with library_lock:  # Drawing one AGraph twice would crash the process.
        return bytes(_library().AGraph(string=dot).draw(format=format, prog="dot", args=options))


@functools.lru_cache(maxsize=64)
def svg(dot: str) -> str:
    """SVG in which each text is centred in its cell, so that it fits in any browser's font."""
    text = render(dot, "svg").decode()
    text = COMMENT_OR_TITLE.sub("", text[text.index("<svg") :])
    text = text.replace('font-family="Arial"', 'font-family="Arial,Helvetica,sans-serif"')
    return TEXT_IN_CELL.sub(_centred, text)


def _centred(match: re.Match[str]) -> str:
    corners = [[float(z) for z in point.split(",")] for point in match[2].split()]
    x, y = ((min(axis) + max(axis)) / 2 for axis in zip(*corners, strict=True))
    return f'{match[1]}text-anchor="middle" x="{x:g}" y="{y + 0.35 * look.FONT_SIZE:g}"'


def _size(dot: str) -> tuple[float, float]:
    width, height = map(float, VIEW_BOX.findall(svg(dot))[0])
    return width, height


def on_slide(width: float, height: float) -> float:
    """The height of the text in pixels, when a picture of this size is scaled to fill a slide."""
    return look.FONT_SIZE * min(SLIDE[0] / width, SLIDE[1] / height)


def text_size(dot: str) -> float:
    return on_slide(*_size(dot))


def outlines_overlap(dot: str) -> bool:
    """Once in some hundreds of pictures with bands, Graphviz draws one outline across another."""
    spans = []
    for path in OUTLINE.findall(svg(dot)):
        xs, ys = zip(*[map(float, point) for point in POINT.findall(path)], strict=True)
        spans.append([(min(xs), max(xs)), (min(ys), max(ys))])
    for outer, inner in itertools.combinations(spans, 2):  # An outline comes before those in it.
        axes = list(zip(outer, inner, strict=True))
        meet = all(a[0] < b[1] and b[0] < a[1] for a, b in axes)
        if meet and not all(a[0] <= b[0] and b[1] <= a[1] for a, b in axes):
            return True
    return False


def png(dot: str) -> bytes:
    """As large as a slide, unless that makes the text huge, or too small to read."""
    scale = min(max(text_size(dot) / look.FONT_SIZE, 1), 4)
    if max(_size(dot)) * scale > LARGEST_PNG:
        raise ValueError("this picture is too large for PNG: save it as SVG or PDF, or fold it")
    return render(dot, "png", f"-Gdpi={72 * scale:.0f}")
