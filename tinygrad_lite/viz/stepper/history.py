"""What each cell of a picture shows after each step. Stills and the page only look it up."""

from __future__ import annotations

import math
from typing import NamedTuple

from .. import look
from ..boxes import Cell
from ..graph import Graph
from .step import BackwardStep, Step

UNKNOWN = "·"


class State(NamedTuple):
    """How a cell looks, from the moment when `since` steps are done."""

    since: float
    text: str
    fill: str = ""


class History:
    """The states that the cells go through."""

    def __init__(self, graph: Graph, steps: list[Step]) -> None:
        self.graph, self.steps = graph, steps
        self.made: dict[int, int] = {}  # How many steps are done when each node is computed.
        self.totals: list[list[tuple[int, float]]] = [[] for _ in graph.values]
        self.step_along: dict[tuple[int, int], int] = {}  # For each input of each node.
        for k, step in enumerate(steps):
            if isinstance(step, BackwardStep):
                self.step_along[graph.index[step.node], step.position] = k
                if not step.reason:
                    self.totals[graph.index[step.input]].append((k + 1, step.total))
            else:
                self.made[graph.index[step.node]] = k + 1
        self.top_grad = look.largest(self.gradients())

    def gradients(self) -> list[float]:
        """Every number that a gradient goes through."""
        return [1.0, *[total for totals in self.totals for _, total in totals]]

    def final_gradients(self) -> list[float]:
        return [totals[-1][1] if totals else 0.0 for totals in self.totals[:-1]] + [1.0]

    def of(self, cell: Cell) -> list[State]:
        """The states of a cell, in order. The first holds before any step."""
        if cell.role == "data":
            return self._data(cell)
        if cell.role == "grad":
            return self._grad(cell)
        return [State(0, cell.text)]

    def at(self, cell: Cell, done: int) -> State:
        return [state for state in self.of(cell) if state.since <= done][-1]

    def _data(self, cell: Cell) -> list[State]:
        """A leaf has its number from the start, and any other node from its forward step."""
        x, since = self.graph.data[cell.node], self.made.get(cell.node, 0)
        known = State(since, cell.text + look.digits(x), "" if math.isfinite(x) else look.ALARM)
        return [State(0, cell.text + UNKNOWN), known] if since else [known]

    def _grad(self, cell: Cell) -> list[State]:
        """Gradients appear between the two passes: 1 for the result, and 0 for the rest."""
        start = len(self.made) + 0.5, float(cell.node == self.graph.root)
        return [State(0, "")] + [
            State(since, cell.text + look.digits(x), look.shade(x, self.top_grad) if x else "")
            for since, x in [start, *self.totals[cell.node]]
        ]
