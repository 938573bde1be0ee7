"""steps: the forward and backward pass of a graph, one step at a time."""

from __future__ import annotations

import functools
import html
from collections.abc import Mapping, Sequence
from typing import Any

from ...support import files
from ...value import Value
from .. import fold, look
from ..graph import Graph
from ..picture import Picture
from .page import Page
from .walk import Step, walk


class Steps(Sequence[Step]):
    """The steps of both passes, in the engine's order. It shows itself in Jupyter."""

    def __init__(self, graph: Graph, depth: int | None, open: str | None) -> None:
        self._graph = graph
        graph.split_crowded_groups()
        self._asked = fold.request(graph, depth, open)
        self._steps = walk(graph)

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, i: Any) -> Any:
        return self._steps[i]

    @functools.cached_property
    def _page(self) -> Page:
        return Page(self._graph, self._steps, self._asked)

    @property
    def html(self) -> str:
        """The whole page, which needs no other file and no network."""
        return str(self._page.html)

    def save(self, path: files.PathLike) -> None:
        """Write the page to a file whose name ends in .html."""
        files.format_of(path, ["html"])
        files.write(path, self.html.encode())

    def picture(self, i: int) -> Picture:
        """A still of step `i`, for a slide. All the stills have the same layout."""
        position = range(len(self))[i]
        return Picture(lambda: self._page.still(position), lambda: str(self[position]))

    def _repr_html_(self) -> str:
        """In a frame, so that two steppers in a notebook cannot interfere."""
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 560px; border: 1px solid gray"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<{look.counted(len(self), 'step')}>"


def steps(
    root: Value,
    *,
    names: Mapping[str, Any] | None = None,
    depth: int | None = None,
    open: str | None = None,
) -> Steps:
    """Return the steps that compute `root` and its gradients. No `.grad` changes.

    The other arguments are those of `draw`.

    >>> x = Value(3.0, label="x")
    >>> print(steps(x.log())[-1])
    Backward from log(x) to x: for out = log(x) the rule is 1 / x, so upstream 1 × local
    0.3333 = 0.3333, and the gradient is now 0.3333.
    """
    return Steps(Graph(root, names), depth, open)
