"""steps: the forward and backward pass of a graph, one step at a time."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from ...support import checks, files
from ...support.words import counted
from ...value import Value
from .. import fold, render
from ..graph import Graph
from ..picture import Picture
from . import page
from .history import History
from .names import Names
from .parts import split_crowded_groups
from .records import Records
from .step import Step
from .still import Stills
from .views import Views
from .walk import walk

MOST_VALUES = 75_000


class Steps(Sequence[Step]):
    """The steps of both passes, in the engine's order. It shows itself in Jupyter."""

    def __init__(self, graph: Graph, asked: fold.Request, quiz: bool) -> None:
        self._graph, self._asked, self._quiz = graph, asked, quiz
        self._names = Names(graph)
        self._steps = walk(graph, self._names)

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, i: Any) -> Any:
        return self._steps[i]

    @functools.cached_property
    def _history(self) -> History:
        return History(self._graph, self._steps)

    @functools.cached_property
    def _views(self) -> Views:
        if len(self._graph.values) > MOST_VALUES:
            raise ValueError(
                f"this graph has {len(self._graph.values):,} Values, and the limit for a page is "
                f"{MOST_VALUES:,}: step through a part of it, such as the loss of a few rows"
            )
        split_crowded_groups(self._graph)
        self._graph.grads = self._graph.derivatives  # So that tables show a NaN first.
        return Views(self._history, self._names, self._asked)

    @functools.cached_property
    def _stills(self) -> Stills:
        return Stills(self._views, self._history)

    @functools.cached_property
    def html(self) -> str:
        """The whole page, which needs no other file and no network."""
        return page.page(Records(self._views, self._history, self._names, self._quiz))

    def save(self, path: files.PathLike) -> None:
        """Write the page to a file whose name ends in .html."""
        files.format_of(path, ["html"])
        files.write(path, self.html.encode())

    def picture(self, i: int) -> Picture:
        """A still of step `i`, for a slide. All the stills have the same layout."""
        k = range(len(self))[i]
        return Picture(lambda: self._stills.after(k + 1), lambda: str(self[k]))

    def _repr_html_(self) -> str:
        done = len(self._history.made) if self._quiz else len(self)  # A quiz keeps its answers.
        return page.notebook_cell(self.html, render.svg(self._stills.after(done).source))

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'step')}>"


def steps(
    root: Value,
    *,
    names: Mapping[str, object] | None = None,
    depth: int | None = None,
    open: str | None = None,
    quiz: bool = False,
) -> Steps:
    """Return the steps that compute `root` and its gradients. No `.grad` changes.

    With `quiz=True`, the page asks for each local derivative and each new gradient before it shows
    them. The other arguments are those of `draw`.

    >>> x = Value(2.0, label="x")
    >>> print(steps(x.log())[-1])
    Backward from log(x) to x: ∂log(x)/∂x = 1 / x = 0.5, and upstream 1 × local 0.5 = 0.5,
    so ∂result/∂x is now 0 + 0.5 = 0.5.
    """
    graph = Graph(checks.value("root", root), names)
    return Steps(graph, fold.request(graph, depth, open), quiz)
