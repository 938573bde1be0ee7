"""What each cell and edge of a picture shows after each step. Stills and the page look it up."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from .. import look
from ..boxes import Cell
from ..diagram import Edge
from ..graph import Graph
from ..groups import Group
from ..numbers import HEAT_DECADES
from .step import BackwardStep, Step

UNKNOWN = "·"
MOST_DECADES = 6  # That the colours cover. With more, a few tiny gradients would make all alike.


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
        self.step_along: dict[tuple[int, int], int] = {}  # For each input of each node.
        self.idle: set[int] = set()  # The steps that pass nothing.
        # Gradients appear between the two passes: 1 for the result, and 0 for the rest.
        turn = sum(step.phase == "forward" for step in steps) + 0.5
        self.totals = [[(turn, float(n == graph.root))] for n in range(len(graph.values))]
        for k, step in enumerate(steps):
            if not isinstance(step, BackwardStep):
                self.made[graph.index[step.node]] = k + 1
                continue
            self.step_along[graph.index[step.node], step.position] = k
            if step.reason:
                self.idle.add(k)
            else:
                self.totals[graph.index[step.input]].append((k + 1, step.total))
        self.top_grad = look.largest(self.gradients())
        self.span = min(look.decades(self.gradients()), MOST_DECADES)
        self.largest_in = functools.cache(self._largest_in)

    def gradients(self, nodes: list[int] | None = None) -> list[float]:
        """Every number that the gradients of these nodes go through, or else those of all."""
        return [x for n in nodes or range(len(self.totals)) for _, x in self.totals[n]]

    def of(self, cell: Cell) -> list[State]:
        """The states of a cell, in order. The first holds before any step."""
        if cell.node < 0:
            return [State(0, cell.text)]
        if cell.role == "data":
            return self._data(cell)
        states = {"grad": self._grad, "size": self._size, "heat": self._heat}[cell.role](cell)
        return [State(0, ""), *states]

    def at(self, cell: Cell, done: int) -> State:
        return [state for state in self.of(cell) if state.since <= done][-1]

    def steps_along(self, edge: Edge) -> list[int]:
        return sorted(self.step_along[use] for use in edge.uses)

    def blocked_since(self, edge: Edge) -> int | None:
        """An edge that passes nothing is marked once all of its steps are done."""
        along = self.steps_along(edge)
        return along[-1] + 1 if self.idle.issuperset(along) else None

    def _data(self, cell: Cell) -> list[State]:
        """A leaf has its number from the start, and any other node from its forward step."""
        x, since = self.graph.data[cell.node], self.made.get(cell.node, 0)
        known = State(since, cell.text + look.digits(x), "" if math.isfinite(x) else look.ALARM)
        return [State(0, cell.text + UNKNOWN), known] if since else [known]

    def _grad(self, cell: Cell) -> list[State]:
        scale = self.top_grad, self.span
        return [
            State(since, cell.text + look.digits(x), look.shade(x, *scale) if x else "")
            for since, x in self.totals[cell.node]
        ]

    def _size(self, cell: Cell) -> list[State]:
        """It speaks for many gradients, so it is unknown until the largest of them is complete."""
        (turn, _), (since, x) = self.totals[cell.node][0], self.totals[cell.node][-1]
        fill = look.strength(x, self.top_grad, self.span) if x else ""
        return [
            State(turn, cell.text + UNKNOWN),
            State(since, cell.text + look.digits(abs(x)), fill),
        ]

    def _heat(self, cell: Cell) -> list[State]:
        top = self.largest_in(self.graph.group_of[cell.node])
        return [
            State(since, "", look.shade(x, top, HEAT_DECADES) if x else "")
            for since, x in self.totals[cell.node]
        ]

    def _largest_in(self, group: Group) -> float:
        return look.largest(self.gradients(group.members))
