"""The diagrams of a stepper: one of the whole graph, and one for each scope that a box opens."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .. import dot, fold, look
from ..boxes import Cell
from ..diagram import Diagram, Place
from ..fitting import first_legible
from ..groups import Group
from .history import History
from .names import Names

LEAST_WIDTH = 36  # Points.
SLIDE_TO_CANVAS = 1.4  # The page has less room for a picture than a slide has.


class View(NamedTuple):
    """One diagram, and its place among the others. Views are numbered from 0, the whole graph."""

    group: Group
    parent: int | None
    diagram: Diagram
    template: str  # DOT, with a number in the place of each cell: see Views._template.
    cells: list[Cell]  # What those numbers stand for.
    opens: list[list[int]]  # The views that each box leads to.


class Views:
    """Lays diagrams out so that the layout stays while the numbers change."""

    def __init__(self, history: History, names: Names, asked: fold.Request) -> None:
        self.graph = graph = history.graph
        self.names = names
        # One width for all numbers of a kind, so that like scopes share a layout.
        self.room = {
            role: max(look.width(text) for text in {*map(look.digits, numbers)})
            for role, numbers in [("data", graph.data), ("grad", history.gradients())]
        }
        self.room["size"] = self.room["grad"]
        self.chosen: dict[Hashable, tuple[int, list[Place]]] = {}  # Which folding, and its bands.
        self.overview = self._first_legible(fold.foldings(graph, graph.top, asked, may_hide=False))

    def __iter__(self) -> Iterator[View]:
        queue: list[tuple[Group, int | None]] = [(self.graph.top, None)]
        numbers: dict[Group, int] = {}  # Merged boxes can lead to one scope by several ways.
        for v, (group, parent) in enumerate(queue):  # The queue grows as we go.
            diagram = self._inner(group) if v else self.overview
            if group.kind == "part":
                self._name_operands_in_titles(diagram)
            opens = []
            for box in diagram.boxes:
                inside = [inner for inner in box.unit.groups if inner.operations]
                for inner in inside:
                    if inner not in numbers:
                        numbers[inner] = len(queue)
                        queue.append((inner, v))
                opens.append([numbers[inner] for inner in inside])
            template, cells = self._template(diagram)
            yield View(group, parent, diagram, template=template, cells=cells, opens=opens)

    def width(self, cell: Cell) -> float:
        return max(dot.as_written(cell).width + self.room.get(cell.role, 0), LEAST_WIDTH)

    def _first_legible(self, choices: Iterable[fold.Folding]) -> Diagram:
        return first_legible(self.graph, choices, True, lambda diagram: self._template(diagram)[0])

    def _inner(self, top: Group) -> Diagram:
        """The search for a legible folding is slow, so a scope takes that of one like it."""
        choices = fold.foldings(self.graph, top, fold.Request(None, None), may_hide=False)
        if top.kind == "part":  # Its many products fit best with one line each.
            choices = (folding._replace(flat=True) for folding in choices)
        structure = self._structure(top)
        if structure not in self.chosen:
            tried: list[fold.Folding] = []
            diagram = self._first_legible(_stricter(choices, tried))
            self.chosen[structure] = len(tried) - 1, diagram.places
            return diagram
        number, places = self.chosen[structure]
        *_, folding = islice(choices, number + 1)
        diagram = Diagram(self.graph, folding, True)
        if len(places) == len(diagram.boxes):
            diagram.places = places
        return diagram

    def _name_operands_in_titles(self, diagram: Diagram) -> None:
        """A dot product has too many edges from its tables for a label on each."""
        boxes = diagram.boxes
        for e, edge in enumerate(diagram.edges):
            head = boxes[edge.head]
            if edge.label and len(boxes[edge.tail].outputs) > 1 and head.unit.kind == "node":
                (n,) = head.outputs
                if not self.graph.labels[n]:
                    boxes[edge.head] = head._replace(title=self.names.formulas[n])
                    diagram.edges[e] = edge._replace(label="")

    def _structure(self, top: Group) -> Hashable:
        """A group's scopes and operations, and how the operations are wired inside it."""
        graph = self.graph
        inside: dict[int | None, int] = {n: i for i, n in enumerate(top.members)}
        wiring = [
            (graph.values[n].op, *[inside.get(x) for x in graph.inputs[n]]) for n in top.members
        ]
        return *[group.likeness for group in top.tree()], *wiring

    def _template(self, diagram: Diagram) -> tuple[str, list[Cell]]:
        """A cell's number is its text, or in a heat map, which has no text, its colour."""
        cells: list[Cell] = []

        def show(cell: Cell) -> dot.Shown:
            number = len(cells)
            cells.append(cell)
            fill = f"#{number:06x}" if cell.role == "heat" else ""
            return dot.Shown(str(number), self.width(cell), fill)

        return dot.digraph(diagram, show, blocked=()).source, cells


def _stricter(choices: Iterable[fold.Folding], tried: list[fold.Folding]) -> Iterator[fold.Folding]:
    """The same foldings, asking for larger text. Each is added to `tried` as it is taken."""
    for folding in choices:
        tried.append(folding)
        yield folding._replace(least_text=SLIDE_TO_CANVAS * folding.least_text)
