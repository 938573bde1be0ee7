"""The diagrams of a stepper: one of the whole graph, and one for each box that opens."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

from .. import dot, fold, look
from ..boxes import Cell
from ..diagram import Diagram
from ..fitting import first_legible
from ..graph import Graph
from ..groups import Group
from .history import History

LEAST_WIDTH = 36  # Points.


class View(NamedTuple):
    """One diagram, and its place among the others. Views are numbered from 0, the whole graph."""

    group: Group
    parent: int | None
    diagram: Diagram
    template: str  # DOT, with a number in the place of each text.
    cells: list[Cell]  # What those numbers stand for.
    opens: list[range]  # The views that each box leads to.


class Views:
    """Lays diagrams out so that the layout stays while the numbers change."""

    def __init__(self, graph: Graph, history: History, asked: fold.Request) -> None:
        self.graph = graph
        # One width for all numbers of a kind, so that like scopes share a layout.
        self.room = {
            role: max(look.width(text) for text in {*map(look.digits, numbers)})
            for role, numbers in [("data", graph.data), ("grad", history.gradients())]
        }
        self.template = functools.lru_cache(maxsize=1)(self._template)
        self.overview = self._diagram(graph.top, asked)

    def __iter__(self) -> Iterator[View]:
        queue: list[tuple[Group, int | None]] = [(self.graph.top, None)]
        for v, (group, parent) in enumerate(queue):  # The queue grows as we go.
            diagram = self._diagram(group, fold.Request(None, None)) if v else self.overview
            opens = []
            for box in diagram.boxes:
                inside = [(inner, v) for inner in box.unit.groups if inner.operations]
                opens.append(range(len(queue), len(queue) + len(inside)))
                queue += inside
            template, cells = self.template(diagram)
            yield View(group, parent, diagram, template, cells, opens)

    def width(self, cell: Cell) -> float:
        return max(dot.as_written(cell).width + self.room.get(cell.role, 0), LEAST_WIDTH)

    def _diagram(self, top: Group, asked: fold.Request) -> Diagram:
        choices = fold.foldings(self.graph, top, asked, may_hide=False)
        return first_legible(self.graph, choices, True, lambda diagram: self.template(diagram)[0])

    def _template(self, diagram: Diagram) -> tuple[str, list[Cell]]:
        cells: list[Cell] = []

        def show(cell: Cell) -> dot.Shown:
            cells.append(cell)
            return dot.Shown(str(len(cells) - 1), self.width(cell))

        return dot.digraph(diagram, show).source, cells
