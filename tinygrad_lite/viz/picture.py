"""draw: a picture of a graph, in each of its formats."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

from ..support import files
from ..value import Value
from . import dot, fold, look, render
from .boxes import Cell
from .diagram import Diagram, first_legible
from .graph import Graph
from .listing import listing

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
    root: Value,
    *,
    names: Mapping[str, Any] | None = None,
    depth: int | None = None,
    open: str | None = None,
) -> Picture:
    """Draw the graph of `root` as it is now, with as much detail as stays legible on a slide.

    `names=locals()` labels Values with your variables' names. `depth` opens that many levels of
    scopes, and `open` opens one scope, by a name such as "row 3" or a path such as "row 3/output".

    >>> x = Value(3.0, label="x")
    >>> print(draw(x * x + 1))
                 data
    x               3
    v2 = x * x      9
    v3 = v2 + 1    10
    """
    graph = Graph(root, names)
    asked = fold.request(graph, depth, open)
    top_grad = look.largest(graph.grads or [])

    def show(cell: Cell) -> dot.Shown:
        if cell.role not in ("data", "grad"):
            return dot.as_written(cell)
        x = graph.grads[cell.node] if graph.grads and cell.role == "grad" else graph.data[cell.node]
        coloured = cell.role == "grad" or not math.isfinite(x)
        text = cell.text + look.digits(x)
        return dot.Shown(text, look.width(text), look.shade(x, top_grad) if coloured else "")

    def digraph() -> Any:
        legible = first_legible(graph, choices(), gradients, lambda d: dot.digraph(d, show).source)
        return dot.digraph(legible, show)

    gradients = graph.grads is not None
    choices = functools.partial(fold.foldings, graph, graph.top, asked, may_hide=True)
    fullest = Diagram(graph, next(choices()), gradients)  # Asking for too much is refused here.
    return Picture(digraph, lambda: listing(fullest))
