"""draw: a picture of a graph, in each of its formats."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from ..support import files
from ..value import Value
from . import dot, fold, render
from .diagram import Diagram
from .fitting import first_legible
from .graph import Graph, Roots
from .listing import listing
from .numbers import Corrections, Numbers, Worksheet

FORMATS = ("svg", "png", "pdf", "dot")


class Picture:
    """A drawing. It shows itself in Jupyter, and `str()` gives it as text."""

    def __init__(self, digraph: Callable[[], Any], text: Callable[[], str]) -> None:
        self._digraph, self._text = functools.cache(digraph), text

    @property
    def dot(self) -> str:
        """The DOT source."""
        return str(self._digraph().source)

    @property
    def svg(self) -> str:
        """The SVG source."""
        return render.svg(self.dot)

    def to_graphviz(self) -> Any:
        """A `graphviz.Digraph` to change as you like."""
        return self._digraph().copy()

    def save(self, path: files.PathLike) -> None:
        """Write a file whose name ends in .svg, .png, .pdf or .dot."""
        writers: dict[str, Callable[[], bytes]] = {
            "svg": lambda: self.svg.encode(),
            "png": lambda: render.png(self.dot),
            "pdf": lambda: render.render(self.dot, "pdf"),
            "dot": lambda: self.dot.encode(),
        }
        files.write(path, writers[files.format_of(path, FORMATS)]())

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return self._text()


def draw(
    root: Roots,
    *,
    names: object = None,
    depth: int | None = None,
    open: str | None = None,
    blank: str | None = None,
) -> Picture:
    """Draw the graph of one Value or several, with as much detail as stays legible on a slide.

    `names=locals()` labels Values with your variables' names. `depth` opens that many levels of
    scopes, and `open` opens one scope, by a name such as "row 3" or a path such as "row 3/output".
    `blank="grad"`, `"data"` or `"both"` makes a worksheet, with room to write those numbers in.

    >>> x = Value(3.0, label="x")
    >>> print(draw(x * x + 1))
                 data
    x               3
    v2 = x * x      9
    v3 = v2 + 1    10
    """
    graph = Graph(root, names)
    asked = fold.request(graph, depth, open)
    return _picture(Numbers(graph) if blank is None else Worksheet(graph, blank), asked)


def corrected(root: Value, wrong: Mapping[Value, float], names: object = None) -> Picture:
    """Draw the true gradients of a small graph, beside the `wrong` ones that someone else found."""
    graph = Graph(root, names)
    return _picture(Corrections(graph, wrong), fold.Request(graph.top.height, None))


def _picture(numbers: Numbers, asked: fold.Request) -> Picture:
    graph, gradients = numbers.graph, numbers.graph.grads is not None
    choices = functools.partial(fold.foldings, graph, graph.top, asked, may_hide=True)
    fullest = functools.cache(lambda: Diagram(graph, next(choices()), gradients))
    if asked.depth is not None:
        fullest()  # Asking for too much is refused here.

    def build(diagram: Diagram) -> Any:
        return dot.digraph(diagram, numbers.show(diagram), blocked=numbers.blocked(diagram))

    def digraph() -> Any:
        return build(first_legible(graph, choices(), gradients, lambda d: build(d).source))

    return Picture(digraph, lambda: listing(fullest(), numbers.write))
