"""One step as a picture: the view of the whole graph, with the step's sentence under it."""

from __future__ import annotations

import textwrap
from typing import Any

from .. import dot, look
from ..boxes import Cell
from .history import History
from .step import BackwardStep, Step
from .views import Views

CAPTION_WIDTH, CAPTION_LINES = 90, 4  # Every still has this much room, so all have one layout.


def still(views: Views, history: History, done: int) -> Any:
    """The `graphviz.Digraph` of the moment when `done` steps are done."""
    diagram, index = views.overview, views.graph.index

    def show(cell: Cell) -> dot.Shown:
        state = history.at(cell, done)
        return dot.Shown(state.text, views.width(cell), state.fill)

    if not done:
        return dot.digraph(diagram, show)
    step = history.steps[done - 1]
    changed, lit_edge = step.node, None
    if isinstance(step, BackwardStep):
        changed, use = step.input, (index[step.node], step.position)
        lit_edge = next((e for e, edge in enumerate(diagram.edges) if use in edge.uses), None)
    return dot.digraph(diagram, show, diagram.owner[index[changed]], lit_edge, _caption(step))


def _caption(step: Step) -> list[dot.Shown]:
    lines = [part for line in step.lines() for part in textwrap.wrap(line, CAPTION_WIDTH)]
    if len(lines) > CAPTION_LINES:
        lines = textwrap.wrap(str(step), CAPTION_WIDTH, max_lines=CAPTION_LINES, placeholder=" …")
    lines += [""] * (CAPTION_LINES - len(lines))
    return [dot.Shown(line, look.width("n" * CAPTION_WIDTH) * 0.85) for line in lines]
