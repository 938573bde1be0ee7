"""What each box of a folded graph says."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..support.words import counted
from . import look, tables, titles
from .fold import Folding
from .graph import Graph
from .groups import Group
from .plan import Unit

FIRST_FEW = 3  # Lines that stand for a list that is too long.
MOST_INSIDE = 4  # Tables that one box names.
MOST_HEAT_MAPS = 2  # With more tables than this, it only names them.


class Cell(NamedTuple):
    """A piece of text, which in the last four roles is followed by a number of its node.

    A "size" is a gradient without its sign, and "heat" is a gradient as a square of colour alone.
    """

    role: str  # title, text, note, data, grad, size or heat
    text: str = ""
    node: int = -1


Rows = list[list[Cell]]  # A row of one cell spans the box.


class Box(NamedTuple):
    unit: Unit
    style: str  # leaf, operation, result, folded, table, outside or hidden
    title: str
    rows: Rows
    outputs: list[int]


def _notes(*texts: str) -> Rows:
    return [[Cell("note", text)] for text in texts]


class Boxes:
    """Fills the boxes of a folding with the numbers in `roles`."""

    def __init__(self, graph: Graph, roles: list[str], folding: Folding) -> None:
        self.graph, self.roles, self.size = graph, roles, folding.table_size
        self.shared = folding.shared
        self.called: dict[int, str] = {}  # The name by which some title refers to a node.
        for n in (unit.body[0] for unit in folding.units if unit.kind == "node"):
            for x, name in zip(graph.inputs[n], titles.operands(graph, n), strict=True):
                if x is not None and name:
                    self.called[x] = name

    def of(self, unit: Unit) -> Box:
        if unit.kind == "hidden":
            return self._hidden(unit)
        if unit.kind in ("scope", "merged", "run"):
            return self._folded(unit)
        if unit.kind in ("node", "sum"):
            return self._single(unit)
        if unit.kind == "outside" and len(unit.body) == 1:
            (n,) = unit.body
            return Box(unit, "outside", titles.name(self.graph, n), self._numbers(n), outputs=[n])
        if tables.is_large(self.graph, unit.body, self.size):
            title, rows = self._name_and_shape(unit), self._heat(unit)
        else:
            title, rows = _table_name(unit), self._grid(unit) or self._list(unit, unit.body)
        return Box(unit, unit.kind, title, rows, outputs=unit.body)

    def _hidden(self, unit: Unit) -> Box:
        operations = sum(1 for n in unit.body if self.graph.inputs[n])
        leaves = len(unit.body) - operations
        notes = _notes(counted(operations, "operation")) if operations else []
        notes += _notes(counted(leaves, "leaf", "leaves")) if leaves else []
        return Box(unit, "hidden", "hidden from view", notes, outputs=[])

    def _single(self, unit: Unit) -> Box:
        graph, n = self.graph, unit.body[-1]
        what = (
            f"sum of {self.terms(unit):,}"
            if unit.kind == "sum"
            else titles.operation(graph, n, self.shared)
        )
        name = titles.name(graph, n) if graph.labels[n] or n in self.called or not what else ""
        title = f"{name} ({what})" if name and what else name or what
        style = "result" if n in graph.roots else "operation" if what else "leaf"
        return Box(unit, style, title, self._numbers(n), outputs=[n])

    def terms(self, chain: Unit) -> int:
        """How many Values a chain of additions adds up."""
        edges = sum(x is not None for n in chain.body for x in self.graph.inputs[n])
        return edges - (len(chain.body) - 1)

    def _folded(self, unit: Unit) -> Box:
        graph, outputs = self.graph, self.graph.outputs(unit.body)
        rows = self._inside(unit.tables)
        if unit.kind == "run":
            rows += self._list(unit, outputs) + self._operations(unit)
            return Box(unit, "folded", titles.scopes(unit.groups), rows, outputs=outputs)
        if len(outputs) == 1:
            is_line = unit.groups[0].kind == "line"  # Then the title has the name already.
            label = "" if is_line else look.shortened(graph.labels[outputs[0]])
            rows += self._numbers(outputs[0], label and f"{label} = ")
        elif unit.brief or len(outputs) > self.size:
            rows += self._summary(outputs)
        else:
            rows += self._list(unit, outputs) + self._operations(unit)
        return Box(unit, "folded", titles.merged(graph, unit.groups), rows, outputs=outputs)

    def _operations(self, unit: Unit) -> Rows:
        return _notes(counted(sum(group.operations for group in unit.groups), "operation"))

    def _summary(self, outputs: list[int]) -> Rows:
        """The size of the largest gradient, and any NaN or inf."""
        rows = self._first_broken(outputs)
        if "grad" in self.roles:
            return [*rows, [Cell("size", "|grad| ≤ ", self.graph.strongest(outputs))]]
        return rows + _notes(counted(len(outputs), "output"))

    def _first_broken(self, nodes: list[int]) -> Rows:
        """A row such as "holds NaN", if any of the nodes is not finite."""
        broken = [n for n in nodes if not math.isfinite(self.graph.data[n])]
        return [[Cell("data", "holds ", n)] for n in broken[:1]]

    def _inside(self, inner: list[Unit]) -> Rows:
        rows = []
        for table in inner[:MOST_INSIDE]:
            rows.append([Cell("text", self._name_and_shape(table))])
            rows += self._heat(table) if len(inner) <= MOST_HEAT_MAPS else []
        return rows + self._rest(max(len(inner) - MOST_INSIDE, 0))

    def _name_and_shape(self, table: Unit) -> str:
        rows = tables.matrix(self.graph, table.body)
        is_whole = table.kind == "table" and len(table.groups) == 1
        shape = (is_whole and table.groups[0].shape) or (len(rows), len(rows[0]))
        return f"{_table_name(table)} ({'×'.join(str(k) for k in shape if k > 1) or 1})"

    def _heat(self, table: Unit) -> Rows:
        rows = self._first_broken(table.body)
        if "grad" in self.roles:
            squares = tables.heat_map(self.graph, table.body)
            rows += [[Cell("heat", "", n) for n in row] for row in squares]
        return rows

    def _numbers(self, n: int, prefix: str = "") -> Rows:
        return [[Cell(role, prefix if role == "data" else "grad ", n)] for role in self.roles]

    def line_name(self, unit: Unit, n: int) -> str:
        """In a run of scopes, a Value is named after its own: "row 2 loss"."""
        if unit.kind != "run":
            return titles.name(self.graph, n)
        return look.shortened(f"{self._member(unit, n).name} {self.graph.labels[n]}".strip())

    def _member(self, run: Unit, n: int) -> Group:
        return self.graph.group_of[n].path[len(run.within.path)]

    def _rest(self, count: int) -> Rows:
        return _notes(f"and {count:,} more") if count else []

    def _list(self, unit: Unit, nodes: list[int]) -> Rows:
        """A line for each node. Of a long run, a few: first those scopes that hold NaN or inf."""
        shown = nodes
        if len(nodes) > self.size:
            broken = {self._member(unit, n) for n in unit.body if self.graph.is_broken(n)}
            shown = sorted(nodes, key=lambda n: self._member(unit, n) not in broken)[:FIRST_FEW]
        rows = [[Cell("note", text) for text in ["", *self.roles]]] if "grad" in self.roles else []
        for n in shown:
            numbers = [Cell(role, "", n) for role in self.roles]
            rows.append([Cell("text", self.line_name(unit, n)), *numbers])
        return rows + self._rest(len(nodes) - len(shown))

    def _grid(self, unit: Unit) -> Rows | None:
        """If the leaves form a matrix: a line for each of its rows."""
        graph, lines = self.graph, tables.matrix(self.graph, unit.body)
        if len(lines) == 1:
            return None
        by_scope = graph.group_of[lines[0][0]] is not graph.group_of[lines[1][0]]
        headings = [
            titles.common([titles.name(graph, n) for n in column]) if by_scope else f"[{k}]"
            for k, column in enumerate(zip(*lines, strict=True))
        ]
        rows = [[Cell("note", text) for text in [""] * len(self.roles) + headings]]
        for nodes in lines:
            n = nodes[0]
            name = graph.group_of[n].name if by_scope else graph.path(n).rpartition("[")[0]
            for role in self.roles:
                row = [Cell("note", look.shortened(name) if role == "data" else "")]
                if "grad" in self.roles:
                    row.append(Cell("note", role))
                rows.append(row + [Cell(role, "", n) for n in nodes])
        return rows


def _table_name(unit: Unit) -> str:
    if unit.groups and unit.groups[0].name:
        return titles.scopes(unit.groups)
    return "from outside" if unit.kind == "outside" else "leaves"
