"""The data of the page: tables of nodes, steps, cells, views and layouts, ready for JSON."""

from __future__ import annotations

import linecache
import math
import os
from collections.abc import Iterable

from ...context import Line
from ...transforms import notation
from .. import look, render
from ..boxes import Cell
from ..diagram import Edge
from ..graph import Graph
from . import quiz
from .history import History
from .names import Names
from .step import BackwardStep, Step, work
from .views import View, Views

Record = dict[str, object]

NEIGHBOURS = 2  # Lines of source that are shown on each side of a recorded one.


class Records:
    """`index` is what the page reads at once, and `tables` what it reads when it is needed."""

    def __init__(self, views: Views, history: History, names: Names, asks: bool) -> None:
        self.graph, self.steps, self.history = history.graph, history.steps, history
        self.names, self.asks = names, asks
        self.cells: dict[Cell, int] = {}  # Each different cell, place and layout is written once.
        self.places: dict[str, int] = {}
        self.layouts: dict[str, int] = {}
        self.broken = [self.graph.is_broken(n) for n in range(len(self.graph.values))]
        source, rows = _source(self.graph)
        self.nodes = [self._node(n, rows) for n in range(len(self.graph.values))]
        self.seen: list[View] = []
        view_records = [self._view(v, view) for v, view in enumerate(views)]
        self.tables: dict[str, Iterable[object]] = {
            "nodes": self.nodes,
            "steps": map(self._step, self.steps),
            "views": view_records,
            "cells": map(self._cell, self.cells),
            "layouts": map(render.svg, self.layouts),
        }
        self.index: Record = {
            "source": source,
            "places": list(self.places),
            "result": names.result.within(notation.ATOM),
            "forwardSteps": len(history.made),
            "fontSize": look.FONT_SIZE,
            "broken": self._first_broken(),
            "quiz": quiz.asked_steps(self.steps) if asks else None,
        }

    def _node(self, n: int, rows: dict[Line | None, int]) -> Record:
        graph, names, value = self.graph, self.names, self.graph.values[n]
        uses = {(u, i) for u in graph.users[n] for i, x in enumerate(graph.inputs[u]) if x == n}
        term, arrivals = names.terms[n], sorted(self.history.step_along[use] for use in uses)
        record: Record = {"name": term.text, "arrivals": arrivals}
        if term.binding < notation.ATOM:
            record["brackets"] = 1
        if names.formulas[n] not in ("", term.text):
            record["formula"] = names.formulas[n]
        if value.op:
            record["work"], record["data"] = work(value)
            record["place"] = self.places.setdefault(names.places[n], len(self.places))
            record["line"] = rows.get(value.line)
        return record

    def _step(self, step: Step) -> Record:
        record: Record = {"node": self.graph.index[step.node]}
        if isinstance(step, BackwardStep):
            words = {"use": step.use, "held": step.held, "here": step.here, "reason": step.reason}
            record |= {name: text for name, text in words.items() if text}
            record["input"] = self.graph.index[step.input]
            record["digits"] = " ".join(step.digits())
            if self.asks:
                record["exact"] = quiz.exact_numbers(step)
        return record

    def _cell(self, cell: Cell) -> Record:
        record: Record = {"states": self.history.of(cell)}
        return record | {"role": cell.role, "node": cell.node} if cell.node >= 0 else record

    def _cell_numbers(self, cells: Iterable[Cell]) -> list[int]:
        return [self.cells.setdefault(cell, len(self.cells)) for cell in cells]

    def _summary(self, n: int, prefix: str = "") -> list[int]:
        """The cells that stand for a node in a list."""
        return self._cell_numbers([Cell("data", prefix, n), Cell("grad", "grad ", n)])

    def _view(self, v: int, view: View) -> Record:
        self.seen.append(view)
        group, around = view.group, self.seen[view.parent or 0].group
        trail = [self.names.title(g) for g in group.path[len(around.path) :] or [group]]
        output, *others = self.graph.outputs(group.members)
        label = look.shortened(self.graph.labels[output])
        return {
            "title": " / ".join(trail),
            "parent": view.parent,
            "summary": [] if others else self._summary(output, label and f"{label} = "),
            "broken": any(self.broken[n] for n in group.members),
            "layout": self.layouts.setdefault(view.template, len(self.layouts)),
            "cells": self._cell_numbers(view.cells),
            "boxes": [self._box(v, view, b) for b in range(len(view.opens))],
            "edges": [self._edge(edge) for edge in view.diagram.edges],
        }

    def _box(self, v: int, view: View, b: int) -> Record:
        """Also tell the nodes in the box where they are seen, and how they look in its list."""
        box, opens = view.diagram.boxes[b], view.opens[b]
        values = [] if opens else box.outputs
        if box.unit.kind in ("node", "sum"):
            for n in box.unit.nodes:
                self.nodes[n].setdefault("view", v)
        for n in values if len(values) > 1 else []:
            self.nodes[n] |= {"summary": self._summary(n), "broken": self.broken[n]}
        return {
            "title": box.title,
            "nodes": _runs(box.unit.nodes),
            "opens": opens,
            "values": values,
            "brief": bool(opens) and any(row[0].role == "size" for row in box.rows),
        }

    def _edge(self, edge: Edge) -> Record:
        return {
            "steps": self.history.steps_along(edge),
            "blocked": self.history.blocked_since(edge),
        }

    def _first_broken(self) -> Record | None:
        """The first step that gives NaN, or else inf. A branch that was not taken comes last."""
        found = []
        for k, step in enumerate(self.steps):
            x = step.total if isinstance(step, BackwardStep) else step.data
            if not math.isfinite(x):
                n = self.graph.index[step.node]
                matters = n == self.graph.root or len(self.history.totals[n]) > 1
                found.append((not matters, math.isinf(x), k))
        if not found:
            return None
        _, is_inf, k = min(found)
        return {"step": k, "kind": "inf" if is_inf else "NaN"}


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    """Numbers as runs, each a first number and a length: 4, 5, 6, 9 give [4, 3] and [9, 1]."""
    runs: list[list[int]] = []
    for n in sorted(numbers):
        if runs and sum(runs[-1]) == n:
            runs[-1][1] += 1
        else:
            runs.append([n, 1])
    return runs


def _source(graph: Graph) -> tuple[list[tuple[int | str, str]], dict[Line | None, int]]:
    """The recorded lines and their neighbours, and the row at which each is listed."""
    recorded = [
        line for line in {v.line for v in graph.values} if line and linecache.getline(*line)
    ]
    offsets = range(-NEIGHBOURS, NEIGHBOURS + 1)
    near = {Line(line.file, line.number + offset) for line in recorded for offset in offsets}
    listed: list[tuple[int | str, str]] = []
    rows: dict[Line | None, int] = {}
    previous = Line("", 0)
    for line in sorted(line for line in near if linecache.getline(*line)):
        if line.file != previous.file:
            listed.append(("", os.path.basename(line.file)))
        elif line.number != previous.number + 1:
            listed.append(("", "…"))
        previous, rows[line] = line, len(listed)
        listed.append((line.number, linecache.getline(*line).rstrip()))
    return listed, rows
