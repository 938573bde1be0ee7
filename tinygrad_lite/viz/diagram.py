"""A folded graph as boxes, and the edges between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from ..support.words import counted
from . import titles
from .boxes import Box, Boxes
from .fold import MOST_EDGES, MOST_REPEATS, Folding, refuse_over
from .graph import Graph
from .groups import classes
from .plan import Frame

HIDDEN = 0  # If there is a box for hidden nodes, it is the first.

Use = tuple[int, int]  # A node, and which of its inputs.


class Edge(NamedTuple):
    tail: int  # The number of a box.
    head: int
    label: str
    uses: list[Use]
    into: Frame | None = None  # An open scope, at whose border the edge ends.
    blocked: bool = False  # No gradient passes back along it.


class Place(NamedTuple):
    """Where a box stands, in a picture that is cut into bands like lines of text."""

    band: int = 0
    column: int = 0


class Diagram:
    """The boxes and edges of one folding."""

    def __init__(self, graph: Graph, folding: Folding, gradients: bool) -> None:
        self.graph, self.top, self.flat = graph, folding.top, folding.flat
        self.maker = Boxes(graph, ["data", "grad"] if gradients else ["data"], folding)
        self.boxes = [self.maker.of(unit) for unit in folding.units]
        self.places = [Place()] * len(self.boxes)
        self.owner: dict[int, int] = {}  # The box of each node that is not hidden.
        for b, unit in enumerate(folding.units):
            if unit.kind != "hidden":
                self.owner.update(dict.fromkeys(unit.nodes, b))
        self.edges = [*self._without_repeats(self._edges()), *self._edges_to_hidden()]
        if not folding.least_text:  # There is no smaller folding to fall back on.
            refuse_over(MOST_EDGES, len(self.edges), "edges")

    def _edges(self) -> list[Edge]:
        """One operation gets an edge for each input, and a larger box one from each source."""
        edges: dict[Hashable, Edge] = {}
        inside = {n for box in self.boxes for table in box.unit.tables for n in table.body}
        for n, head in self.owner.items():
            kind = self.boxes[head].unit.kind
            for i, x in enumerate(self.graph.inputs[n] if kind != "outside" else []):
                if x is None or x in inside or (tail := self.owner.get(x, HIDDEN)) == head:
                    continue
                into = _border(self.boxes[tail], self.boxes[head])
                apart = kind == "node" and x in self.owner
                key = (tail, head, i) if apart else (tail, into or head)
                if key not in edges:
                    edges[key] = Edge(tail, head, "", uses=[], into=into)
                edges[key].uses.append((n, i))
        return [
            edge._replace(
                label=self._label(edge),
                blocked=not any(self.graph.passes(*use) for use in edge.uses),
            )
            for edge in edges.values()
        ]

    def _label(self, edge: Edge) -> str:
        """Which Value the edge carries, if the box at its tail does not make that plain."""
        graph, tail = self.graph, self.boxes[edge.tail]
        if len(edge.uses) > 1 or self.boxes[edge.head].style == "folded":
            return ""
        ((n, i),) = edge.uses
        x = graph.inputs[n][i]
        if x is None:
            return ""
        operand, name = titles.operands(graph, n)[i], titles.name(graph, x)
        if tail.style in ("leaf", "operation", "result") or tail.title == name:
            return "" if operand == name else operand
        return operand or (name if len(tail.outputs) > 1 and graph.labels[x] else "")

    def _without_repeats(self, edges: list[Edge]) -> list[Edge]:
        def repeats(edge: Edge) -> Hashable:
            tail, head = self.boxes[edge.tail], self.boxes[edge.head].unit
            is_parameter = tail.style in ("leaf", "table", "outside") and not tail.unit.frames
            if is_parameter and head.kind in ("scope", "merged"):
                return edge.tail, head.frames, head.groups[0].likeness
            return edge.tail if tail.unit.body[0] in self.maker.shared else id(edge)

        kept = []
        for like in classes(edges, repeats):
            if len(like) > MOST_REPEATS:
                uses = [use for edge in like for use in edge.uses]
                heads = counted(len({edge.head for edge in like}), "box", "boxes")
                like = [like[0]._replace(label=f"to {heads}", uses=uses, blocked=False)]
            kept += like
        return kept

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
            if not edge.into and not edge.label:
                sources[edge.head].add(edge.tail)

        def column(b: int) -> Hashable:
            unit = self.boxes[b].unit
            group = unit.groups[0]
            return unit.frames, group.likeness, group.depth, frozenset(sources[b]), self.places[b]

        scopes = [b for b, box in enumerate(self.boxes) if box.unit.kind == "scope"]
        return [boxes for boxes in classes(scopes, column) if len(boxes) > 1]


def _border(tail: Box, head: Box) -> Frame | None:
    """A table that feeds the like scopes of a distant open one sends one edge, to its border."""
    frames, near = head.unit.frames, tail.unit.frames
    is_table = tail.style in ("table", "outside") and tail.unit.groups
    if not (is_table and frames and head.style == "folded" and not head.unit.brief):
        return None
    shared = sum(frame in near for frame in frames)
    return frames[-1] if len(frames) - shared > (0 if tail.style == "outside" else 1) else None
