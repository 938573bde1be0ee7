"""The stepper's page and its stills: diagrams whose layout stays while their numbers change."""

from __future__ import annotations

import functools
import json
import linecache
import math
import os
from importlib import resources
from string import Template
from typing import Any

from .. import dot, fold, look, render
from ..boxes import Cell
from ..diagram import Diagram, first_legible
from ..graph import Graph, Group
from .walk import BackwardStep, ForwardStep, Step

MOST_VALUES = 25_000
CAPTION_WIDTH = 90  # Characters.
UNKNOWN = "·"


class Page:
    """Lays out one view for the whole graph, and one for each scope that can be clicked."""

    def __init__(self, graph: Graph, steps: list[Step], asked: fold.Request) -> None:
        if len(graph.values) > MOST_VALUES:
            raise ValueError(
                f"this graph has {len(graph.values):,} Values, and the limit for a page is "
                f"{MOST_VALUES:,}: step through a part of it, such as the loss of a few rows"
            )
        self.graph, self.steps = graph, steps
        grads = [1.0, *[s.total for s in steps if isinstance(s, BackwardStep)]]
        self.step_of = {
            (graph.index[s.node], s.position): k
            for k, s in enumerate(steps)
            if isinstance(s, BackwardStep)
        }
        self.top_grad = look.largest(grads)
        # One width for all numbers of a kind, so that like scopes share a layout.
        self.room = {
            role: max(look.width(text) for text in {*map(look.digits, numbers)})
            for role, numbers in [("data", graph.data), ("grad", grads)]
        }
        self.overview = self._diagram(graph.top, asked)

    def _width(self, cell: Cell) -> float:
        return max(dot.as_written(cell).width + self.room.get(cell.role, 0), 36)

    def _template(self, diagram: Diagram) -> tuple[str, list[Cell]]:
        """DOT with a number in the place of each text, and the cells that the numbers stand for."""
        cells: list[Cell] = []

        def show(cell: Cell) -> dot.Shown:
            cells.append(cell)
            return dot.Shown(str(len(cells) - 1), self._width(cell))

        return dot.digraph(diagram, show).source, cells

    def _diagram(self, top: Group, asked: fold.Request) -> Diagram:
        choices = fold.foldings(self.graph, top, asked, may_hide=False)
        return first_legible(self.graph, choices, True, lambda diagram: self._template(diagram)[0])

    def still(self, position: int) -> Any:
        """The `graphviz.Digraph` of the overview, just after one step."""
        graph, done, step = self.graph, self.steps[: position + 1], self.steps[position]
        made = {graph.index[s.node] for s in done}
        grads = {graph.index[s.input]: s.total for s in done if isinstance(s, BackwardStep)}

        def show(cell: Cell) -> dot.Shown:
            text, fill, n = cell.text, "", cell.node
            if cell.role == "data":
                known = n in made or not graph.inputs[n]
                text += look.digits(graph.data[n]) if known else UNKNOWN
                fill = look.ALARM if known and not math.isfinite(graph.data[n]) else ""
            elif cell.role == "grad" and grads:
                grad = grads.get(n, float(n == graph.root))
                text, fill = text + look.digits(grad), look.shade(grad, self.top_grad)
            elif cell.role == "grad":
                text = ""
            return dot.Shown(text, self._width(cell), fill)

        edges = [
            e for e, edge in enumerate(self.overview.edges) if position in self._steps_on(edge.uses)
        ]
        changed = step.input if isinstance(step, BackwardStep) else step.node
        box, edge = self.overview.owner[graph.index[changed]], next(iter(edges), None)
        lines = [look.shortened(line, CAPTION_WIDTH) for line in [*step.lines(), ""][:3]]
        caption = [dot.Shown(line, look.width("n" * CAPTION_WIDTH) * 0.85) for line in lines]
        return dot.digraph(self.overview, show, box, edge, caption)

    def _steps_on(self, uses: list[tuple[int, int]]) -> list[int]:
        return [self.step_of[use] for use in uses if use in self.step_of]

    @functools.cached_property
    def html(self) -> str:
        graph, (source, line_of) = self.graph, self._source()
        views, templates = self._views()
        data = {
            "views": views,
            "layouts": [render.svg(template) for template in templates],
            "data": [look.digits(x) for x in graph.data],
            "nonfinite": [n for n, x in enumerate(graph.data) if not math.isfinite(x)],
            "lines": [line_of.get(v.line, -1) for v in graph.values] if source else [],
            "source": source,
            "root": graph.root,
            "colours": {"alarm": look.ALARM, "seed": look.shade(1.0, self.top_grad)},
            **self._step_tables(),
        }
        folder = resources.files(__package__)
        text = {end: (folder / f"page.{end}").read_text("utf-8") for end in ("html", "css", "js")}
        # With every < escaped, no label can close the script element that holds the data.
        encoded = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace(
            "<", "\\u003c"
        )
        return Template(text["html"]).substitute(style=text["css"], script=text["js"], data=encoded)

    def _step_tables(self) -> dict[str, Any]:
        index, rules = self.graph.index, dict[tuple[str, ...], int]()
        names, rows = [""] * len(index), list[Any]()
        for s in self.steps:
            names[index[s.node]] = s.name
            if isinstance(s, ForwardStep):
                rows.append([index[s.node], s.work, look.typed(s.data)])
                continue
            names[index[s.input]] = s.input_name
            rule = rules.setdefault((s.formula, s.variable, s.rule), len(rules))
            numbers = map(look.typed, [s.upstream, s.local, s.contribution, s.total])
            cell = look.digits(s.total), look.shade(s.total, self.top_grad)
            rows.append([index[s.node], index[s.input], rule, s.here, *numbers, *cell])
        return {"names": names, "rules": list(rules), "steps": rows}

    def _views(self) -> tuple[list[Any], list[str]]:
        """The views, and the DOT of each distinct layout among them."""
        views, shapes = [], dict[str, int]()
        queue: list[tuple[Group, int | None]] = [(self.graph.top, None)]
        for v, (group, parent) in enumerate(queue):
            diagram = self._diagram(group, fold.Request(None, None)) if v else self.overview
            template, cells = self._template(diagram)
            boxes = []
            for unit in (box.unit for box in diagram.boxes):
                inside = [g for g in unit.groups if g.operations]
                boxes.append(
                    {"nodes": unit.nodes, "opens": [*range(len(queue), len(queue) + len(inside))]}
                )
                queue += [(g, v) for g in inside]
                if unit.kind == "outside":
                    boxes[-1]["nodes"] = []
            trail = group.path[len(queue[parent or 0][0].path) :]
            views.append({
                "title": " / ".join(look.shortened(g.name) for g in trail) or "whole graph",
                "parent": parent,
                "layout": shapes.setdefault(template, len(shapes)),
                "cells": [[c.text, c.role, c.node] if c.node >= 0 else c.text for c in cells],
                "boxes": boxes,
                "edges": [self._steps_on(edge.uses) for edge in diagram.edges],
            })  # fmt: skip
        return views, list(shapes)

    def _source(self) -> tuple[list[Any], dict[Any, int]]:
        """The recorded lines and their neighbours, and the row at which each is listed."""
        recorded = {v.line for v in self.graph.values if v.line and linecache.getline(*v.line)}
        near = {(file, number + step) for file, number in recorded for step in range(-2, 3)}
        rows: list[Any] = []
        row_of, previous = {}, ("", 0)
        for file, number in sorted(line for line in near if linecache.getline(*line)):
            if (file, number - 1) != previous:
                rows.append(["", os.path.basename(file) if file != previous[0] else "…"])
            previous = file, number
            row_of[previous] = len(rows)
            rows.append([number, linecache.getline(file, number).rstrip()])
        return rows, row_of
