"""One step as a picture: the view of the whole graph, with the step's sentence under it."""

from __future__ import annotations

import textwrap
from typing import Any

from .. import dot, look
from ..boxes import Cell
from .history import History
from .step import BackwardStep, Step
from .views import Views

LONGEST_LINE, MOST_LINES = 90, 5  # Of a caption.


class Stills:
    """Every caption gets the room of the largest, so that all stills have one layout."""

    def __init__(self, views: Views, history: History) -> None:
        self.views, self.history = views, history
        self.width, self.height = _caption_room(history.steps)

    def after(self, done: int) -> Any:
        """The `graphviz.Digraph` of the moment when `done` steps are done."""
        diagram, history, index = self.views.overview, self.history, self.views.graph.index

        def show(cell: Cell) -> dot.Shown:
            state = history.at(cell, done)
            return dot.Shown(state.text, self.views.width(cell), state.fill)

        if not done:
            return dot.digraph(diagram, show, blocked=())
        step = history.steps[done - 1]
        changed = step.input if isinstance(step, BackwardStep) else step.node
        edges = list(enumerate(diagram.edges))
        lit = next((e for e, edge in edges if done - 1 in history.steps_along(edge)), None)
        marked = [e for e, edge in edges if 0 < (history.blocked_since(edge) or 0) <= done]
        box, caption = diagram.owner[index[changed]], self._caption(step)
        return dot.digraph(
            diagram, show, blocked=marked, lit_box=box, lit_edge=lit, caption=caption
        )

    def _caption(self, step: Step) -> list[dot.Shown]:
        lines = [part for line in step.lines() for part in textwrap.wrap(line, LONGEST_LINE)]
        if len(lines) > MOST_LINES:
            lines = textwrap.wrap(str(step), LONGEST_LINE, max_lines=MOST_LINES, placeholder=" …")
        lines += [""] * (self.height - len(lines))
        return [dot.Shown(line, self.width) for line in lines]


def _caption_room(steps: list[Step]) -> tuple[float, int]:
    """The width in points, and the number of lines."""
    width, height = 0.0, 0
    for step in reversed(steps):
        lines = step.lines()
        if max(map(len, lines)) > LONGEST_LINE:
            return 0.85 * look.width("n" * LONGEST_LINE), MOST_LINES
        width, height = max(width, *map(look.width, lines)), max(height, len(lines))
    return width, height
