"""A folded graph as boxes, and the edges between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from . import render, titles
from .boxes import Box, Boxes
from .fold import MOST_EDGES, WORTH_TRYING, Folding, likeness, refuse_over
from .graph import Graph, Group

HIDDEN = 0  # If there is a box for hidden nodes, it is the first.

Use = tuple[int, int]  # A node, and which of its inputs.


class Edge(NamedTuple):
    tail: int  # The number of a box.
    head: int
    label: str
    uses: list[Use]
    into: Group | None = None  # An open scope, at whose border the edge ends.


class Diagram:
    """The boxes and edges of one folding."""

    def __init__(self, graph: Graph, folding: Folding, gradients: bool) -> None:
        self.graph, self.top = graph, folding.top
        self.maker = Boxes(graph, ["data", "grad"] if gradients else ["data"], folding.table_size)
        self.boxes = [self.maker.of(unit) for unit in folding.units]
        self.owner: dict[int, int] = {}  # The box of each node that is not hidden.
        for b, unit in enumerate(folding.units):
            if unit.kind != "hidden":
                self.owner.update(dict.fromkeys(unit.nodes, b))
        self.edges = [*self._edges(), *self._edges_to_hidden()]
        if not folding.least_text:  # There is no smaller folding to fall back on.
            refuse_over(MOST_EDGES, len(self.edges), "edges")

    def _edges(self) -> list[Edge]:
        """One operation gets an edge for each input, and a larger box one from each source."""
        edges: dict[object, Edge] = {}
        for n, head in self.owner.items():
            kind = self.boxes[head].unit.kind
            for i, x in enumerate(self.graph.inputs[n]):
                if x is None or kind == "outside" or (tail := self.owner.get(x, HIDDEN)) == head:
                    continue
                into = _border(self.boxes[tail], self.boxes[head])
                apart = kind == "node" and x in self.owner
                key = (tail, head, i) if apart else (tail, into or head)
                if key not in edges:
                    edges[key] = Edge(tail, head, "", [], into)
                edges[key].uses.append((n, i))
        return [edge._replace(label=self._label(edge)) for edge in edges.values()]

    def _label(self, edge: Edge) -> str:
        """Which operand the edge is, and which of its box's Values it carries, if not plain."""
        if len(edge.uses) > 1 or self.boxes[edge.head].style == "folded":
            return ""
        ((n, i),) = edge.uses
        x, parts = self.graph.inputs[n][i], [titles.letters(self.graph, n)[i]]
        if x is not None and len(self.boxes[edge.tail].outputs) > 1 and self.graph.labels[x]:
            parts.append(titles.name(self.graph, x))
        return ": ".join(filter(None, parts))

    def _edges_to_hidden(self) -> list[Edge]:
        if self.boxes[HIDDEN].style != "hidden":
            return []
        return [
            Edge(tail, HIDDEN, "", [])
            for tail, box in enumerate(self.boxes)
            if any(user not in self.owner for n in box.outputs for user in self.graph.users[n])
        ]

    def columns(self) -> list[list[int]]:
        """Like scopes that are fed by the same boxes. They should stand in their order."""
        sources: dict[int, set[int]] = defaultdict(set)
        for edge in self.edges:
            if not edge.into:
                sources[edge.head].add(edge.tail)
        columns: dict[object, list[int]] = defaultdict(list)
        for b, (unit, *_) in enumerate(self.boxes):
            if unit.kind == "scope":
                columns[unit.within, likeness(unit.groups[0]), frozenset(sources[b])].append(b)
        return [column for column in columns.values() if len(column) > 1]


def first_legible(
    graph: Graph, choices: Iterable[Folding], gradients: bool, dot: Callable[[Diagram], str]
) -> Diagram:
    """Lay the foldings out in turn, until one has text as large as it asks for."""
    for folding in choices:
        diagram = Diagram(graph, folding, gradients)
        worth_trying = folding.least_text and len(diagram.edges) <= 3 * WORTH_TRYING
        if worth_trying and render.text_size(dot(diagram)) >= folding.least_text:
            break
    return diagram


def _border(tail: Box, head: Box) -> Group | None:
    """A table that feeds the folded scopes of a distant open one sends one edge, to its border."""
    if not (tail.style in ("table", "outside") and tail.unit.groups and head.style == "folded"):
        return None
    around, near = head.unit.within, tail.unit.within.path
    distant = around not in near and (around.parent not in near or tail.style == "outside")
    return around if distant else None
