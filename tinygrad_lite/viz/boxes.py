"""What each box of a folded graph says, and which edges join the boxes."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from .. import notation, ops
from ..tracer import BUILT_IN
from . import look
from .fold import MOST_EDGES, Folding, Unit, likeness, refuse_over
from .graph import Graph, Group

SYMBOLS = {ops.sub: "−", ops.mul: "×", ops.div: "÷", ops.neg: "−"}
SYMMETRIC = (ops.add, ops.mul, ops.maximum, ops.minimum)


class Cell(NamedTuple):
    """A piece of text. A data or grad cell is followed by that number of its node."""

    role: str  # title, text, note, data or grad
    text: str = ""
    node: int = -1


class Box(NamedTuple):
    unit: Unit
    style: str  # leaf, operation, result, folded, table, outside or hidden
    rows: list[list[Cell]]  # A row of one cell spans the box.
    outputs: list[int]


class Edge(NamedTuple):
    tail: int  # The number of a box.
    head: int
    label: str
    uses: list[tuple[int, int]]  # Each a node, and which of its inputs.
    into: Group | None = None  # An open scope, at whose border the edge ends.


class Diagram:
    """The boxes and edges of one folding."""

    def __init__(self, graph: Graph, folding: Folding, gradients: bool) -> None:
        self.graph, self.top, self.size = graph, folding.top, folding.table_size
        self.roles = ["data", "grad"] if gradients else ["data"]
        self.owner = {
            n: b
            for b, unit in enumerate(folding.units)
            if unit.kind != "hidden"
            for n in unit.nodes
        }
        self.boxes = [self._box(b, unit) for b, unit in enumerate(folding.units)]
        self.edges = self._edges()
        refuse_over(MOST_EDGES, len(self.edges), "edges")

    def _box(self, b: int, unit: Unit) -> Box:
        graph, last = self.graph, unit.nodes[-1]
        if unit.kind == "hidden":
            operations = sum(1 for n in unit.nodes if graph.inputs[n])
            notes = [
                look.counted(operations, "operation"),
                look.counted(len(unit.nodes) - operations, "leaf", "leaves"),
            ]
            return Box(
                unit,
                "hidden",
                [[Cell("title", "hidden")], *[[Cell("note", x)] for x in notes if x[0] != "0"]],
                [],
            )
        if unit.kind in ("node", "sum") or (unit.kind == "outside" and len(unit.nodes) == 1):
            style = (
                "outside"
                if unit.kind == "outside"
                else "result"
                if last == graph.root
                else "operation"
                if graph.inputs[last]
                else "leaf"
            )
            return Box(
                unit, style, [[Cell("title", self._title(unit))], *self._numbers(last)], [last]
            )
        title = [
            Cell(
                "title", look.shortened(group_title(unit.groups) if unit.groups else "from outside")
            )
        ]
        if unit.kind in ("table", "outside"):
            return Box(unit, unit.kind, [title, *self._table(unit)], unit.nodes)
        outputs = [
            n
            for n in unit.nodes
            if n == graph.root or any(self.owner.get(u) != b for u in graph.users[n])
        ]
        names = [self.output_name(unit, n) for n in outputs[: self.size]]
        if unit.kind == "scope" and len(outputs) == 1:
            label = look.shortened(graph.labels[outputs[0]])
            return Box(
                unit,
                "folded",
                [title, *self._numbers(outputs[0], label and f"{label} = ")],
                outputs,
            )
        operations = sum(group.operations for group in unit.groups)
        notes = [look.counted(operations, "operation")] if operations else []
        return Box(unit, "folded", [title, *self._column(names, outputs, notes)], outputs)

    def _title(self, unit: Unit) -> str:
        n = unit.nodes[-1]
        label, what = look.shortened(self.graph.labels[n]), operation_title(self.graph, n)
        if unit.kind == "sum":
            terms = sum(x is not None for m in unit.nodes for x in self.graph.inputs[m])
            what = f"sum of {terms - len(unit.nodes) + 1:,}"
        if unit.kind == "outside":
            return self.name(n)
        return f"{label} ({what})" if label and what else label or what or "leaf"

    def name(self, n: int) -> str:
        op = self.graph.values[n].op
        return look.shortened(
            self.graph.labels[n] or (SYMBOLS.get(op, look.printable(op.name)) if op else "leaf")
        )

    def output_name(self, unit: Unit, n: int) -> str:
        if unit.kind == "scope":
            return self.name(n)
        member = self.graph.group_of[n].path[len(unit.within.path)]
        return look.shortened(f"{member.name} {self.graph.labels[n]}".strip())

    def _numbers(self, n: int, prefix: str = "") -> list[list[Cell]]:
        return [[Cell(role, prefix if role == "data" else "grad ", n)] for role in self.roles]

    def _column(self, names: list[str], nodes: list[int], notes: list[str]) -> list[list[Cell]]:
        """One row for each node, or for the first few and a count of the rest."""
        shown = len(nodes) if len(nodes) <= self.size else 3
        if shown < len(nodes):
            notes = [f"and {len(nodes) - shown:,} more", *notes]
        header = [[Cell("note", x) for x in ["", *self.roles]]] if len(self.roles) > 1 else []
        rows = [
            [Cell("text", name), *[Cell(role, "", n) for role in self.roles]]
            for name, n in zip(names[:shown], nodes, strict=False)
        ]
        return [*header, *rows, *[[Cell("note", note)] for note in notes]]

    def _table(self, unit: Unit) -> list[list[Cell]]:
        """Leaves in like scopes of equal size make a grid, with a line for each scope."""
        lines: dict[Group, list[int]] = {}
        for n in unit.nodes:
            lines.setdefault(self.graph.group_of[n], []).append(n)
        if (
            len(lines) == 1
            or len({(likeness(g), len(nodes)) for g, nodes in lines.items()}) > 1
            or len(lines) == len(unit.nodes)
        ):
            return self._column([self.name(n) for n in unit.nodes[: self.size]], unit.nodes, [])
        height, width = (
            k if k <= self.size else min(4, self.size)
            for k in (len(lines), len(unit.nodes) // len(lines))
        )
        shown = {group: nodes[:width] for group, nodes in list(lines.items())[:height]}
        columns = [
            _common([self.name(n) for n in column]) for column in zip(*shown.values(), strict=True)
        ]
        rows = [[Cell("note", x) for x in ["", *[""] * (len(self.roles) - 1), *columns]]]
        for group, nodes in shown.items():
            for role in self.roles:
                lead = [look.shortened(group.name) if role == "data" else "", role][
                    : len(self.roles)
                ]
                rows.append([*[Cell("note", x) for x in lead], *[Cell(role, "", n) for n in nodes]])
        rest = len(unit.nodes) - height * width
        return rows + [[Cell("note", f"and {rest:,} more")]] * bool(rest)

    def _edges(self) -> list[Edge]:
        graph, edges = self.graph, dict[object, Edge]()
        for head, box in enumerate(self.boxes):
            unit = box.unit
            for n in unit.nodes if unit.kind not in ("outside", "hidden") else []:
                for i, x in enumerate(graph.inputs[n]):
                    tail = head if x is None else self.owner.get(x, 0)  # Box 0 is the hidden one.
                    if x is None or tail == head:
                        continue
                    several = len(self.boxes[tail].outputs) != 1
                    into = self._border(self.boxes[tail], box)
                    apart = unit.kind == "node" or (unit.kind == "sum" and not several)
                    key = (n, i) if apart else (tail, into or head)
                    if key not in edges:
                        named = (
                            several
                            and unit.kind in ("node", "sum")
                            and x in self.owner
                            and graph.labels[x]
                        )
                        letter = _letters(graph, n)[i] if unit.kind == "node" else ""
                        label = ": ".join(filter(None, [letter, self.name(x) if named else ""]))
                        edges[key] = Edge(tail, head, label, [], into)
                    elif edges[
                        key
                    ].label:  # It carries several Values, so it is not named after one.
                        edges[key] = edges[key]._replace(label="")
                    edges[key].uses.append((n, i))
        if self.boxes[0].unit.kind == "hidden":
            for tail, box in enumerate(self.boxes):
                if any(u not in self.owner for n in box.outputs for u in graph.users[n]):
                    edges[tail] = Edge(tail, 0, "", [])
        return list(edges.values())

    def _border(self, tail: Box, head: Box) -> Group | None:
        """A table that feeds folded scopes deep inside an open one sends one edge, to its border."""
        around = head.unit.within
        path = tail.unit.within.path
        far = around not in path and (around.parent not in path or tail.style == "outside")
        is_table = tail.style in ("table", "outside") and bool(tail.unit.groups)
        return around if is_table and head.style == "folded" and far else None

    def neighbours(self) -> list[list[int]]:
        """Runs of like boxes that do not feed each other, which should stand in their order."""
        runs: dict[object, list[int]] = {}
        for b, box in enumerate(self.boxes):
            if box.unit.kind == "scope":
                runs.setdefault((box.unit.within, likeness(box.unit.groups[0])), []).append(b)
        sources = {
            b: Counter(e.tail for e in self.edges if e.head == b and not e.into)
            for run in runs.values()
            for b in run
        }
        return [
            run
            for run in runs.values()
            if len(run) > 1 and all(sources[b] == sources[run[0]] for b in run)
        ]


def _letters(graph: Graph, n: int) -> list[str]:
    """A letter for each input of `n` that arrives by an edge, where their order matters."""
    inputs = graph.inputs[n]
    if graph.values[n].op in SYMMETRIC or sum(x is not None for x in inputs) < 2:
        return [""] * len(inputs)
    return [chr(ord("a") + i) if i < 26 else str(i + 1) for i in range(len(inputs))]


def operation_title(graph: Graph, n: int) -> str:
    """The operation with its constants: "tanh", "× 2", "1 − □", "a ÷ b"."""
    value, letters = graph.values[n], _letters(graph, n)
    if value.op is None:
        return ""
    name = SYMBOLS.get(value.op, look.shortened(look.printable(value.op.name)))
    args = [
        look.digits(number) if x is None else letter
        for x, number, letter in zip(graph.inputs[n], value.seen[1:], letters, strict=True)
    ]
    if not any(args):
        return name
    if value.op in BUILT_IN and value.op in notation.INFIX:
        left, right = sorted(args) if value.op in SYMMETRIC else args
        return f"{left} {name} {right or '□'}".strip()
    return look.shortened(f"{name}({', '.join(arg or '□' for arg in args)})", 48)


def group_title(groups: list[Group]) -> str:
    """ "neuron 2", "rows 1 to 99" or "12 × step"."""
    first, last = groups[0].name, groups[-1].name
    if len(groups) == 1:
        return first
    if first == last:
        return f"{len(groups):,} × {first}"
    start, end = (re.fullmatch(r"([A-Za-z ]*[a-z]) (\d+)", name) for name in (first, last))
    if start and end:
        return f"{start[1].removesuffix('s')}s {start[2]} to {end[2]}"
    return f"{first} to {last}"


def _common(labels: list[str]) -> str:
    """What a column's labels share: W[0][1] and W[1][1] give W[·][1]."""
    pieces = [re.split(r"(\d+)", label) for label in labels]
    if len(set(map(len, pieces))) > 1:
        return ""
    return "".join(same[0] if len(set(same)) == 1 else "·" for same in zip(*pieces, strict=True))
