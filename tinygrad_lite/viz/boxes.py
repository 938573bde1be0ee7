"""What each box of a folded graph says."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from . import look, titles
from .fold import Unit, likeness
from .graph import Graph, Group

FIRST_FEW = 3  # Lines or columns that stand for a table that is too large.

Item = TypeVar("Item")


class Cell(NamedTuple):
    """A piece of text. A data or grad cell is followed by that number of its node."""

    role: str  # title, text, note, data or grad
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
    """Fills boxes with the numbers in `roles`, in tables of at most `size` lines and columns."""

    def __init__(self, graph: Graph, roles: list[str], size: int) -> None:
        self.graph, self.roles, self.size = graph, roles, size

    def of(self, unit: Unit) -> Box:
        if unit.kind == "hidden":
            return self._hidden(unit)
        if unit.kind in ("scope", "run"):
            return self._folded(unit)
        if unit.kind in ("node", "sum"):
            return self._single(unit)
        if unit.kind == "outside" and len(unit.nodes) == 1:
            (n,) = unit.nodes
            return Box(unit, "outside", titles.name(self.graph, n), self._numbers(n), [n])
        title = titles.scopes(unit.groups) if unit.groups else "from outside"
        return Box(
            unit, unit.kind, title, self._grid(unit) or self._list(unit, unit.nodes), unit.nodes
        )

    def _hidden(self, unit: Unit) -> Box:
        operations = sum(1 for n in unit.nodes if self.graph.inputs[n])
        counts = [(operations, "operation", ""), (len(unit.nodes) - operations, "leaf", "leaves")]
        return Box(
            unit,
            "hidden",
            "hidden from view",
            _notes(*[look.counted(*c) for c in counts if c[0]]),
            [],
        )

    def _single(self, unit: Unit) -> Box:
        graph, n = self.graph, unit.nodes[-1]
        label, what = look.shortened(graph.labels[n]), titles.operation(graph, n)
        if unit.kind == "sum":
            what = f"sum of {self.terms(unit):,}"
        title = f"{label} ({what})" if label and what else label or what or "leaf"
        style = "result" if n == graph.root else "operation" if what else "leaf"
        return Box(unit, style, title, self._numbers(n), [n])

    def terms(self, chain: Unit) -> int:
        """How many Values a chain of additions adds up."""
        edges = sum(x is not None for n in chain.nodes for x in self.graph.inputs[n])
        return edges - (len(chain.nodes) - 1)

    def _folded(self, unit: Unit) -> Box:
        graph, inside = self.graph, set(unit.nodes)
        outputs = [
            n for n in unit.nodes if n == graph.root or not inside.issuperset(graph.users[n])
        ]
        if unit.kind == "scope" and len(outputs) == 1:
            label = look.shortened(graph.labels[outputs[0]])
            rows = self._numbers(outputs[0], label and f"{label} = ")
        else:
            rows = self._list(unit, outputs)
            if operations := sum(group.operations for group in unit.groups):
                rows += _notes(look.counted(operations, "operation"))
        return Box(unit, "folded", titles.scopes(unit.groups), rows, outputs)

    def _numbers(self, n: int, prefix: str = "") -> Rows:
        return [[Cell(role, prefix if role == "data" else "grad ", n)] for role in self.roles]

    def line_name(self, unit: Unit, n: int) -> str:
        """In a run of scopes, a Value is named after its own: "row 2 loss"."""
        if unit.kind != "run":
            return titles.name(self.graph, n)
        member = self.graph.group_of[n].path[len(unit.within.path)]
        return look.shortened(f"{member.name} {self.graph.labels[n]}".strip())

    def _choose(self, items: list[Item], is_broken: Callable[[Item], bool]) -> list[Item]:
        """All the items, or else a few, with those first that hold NaN or inf."""
        if len(items) <= self.size:
            return items
        return sorted(items, key=is_broken, reverse=True)[:FIRST_FEW]

    def _rest(self, count: int) -> Rows:
        return _notes(f"and {count:,} more") if count else []

    def _list(self, unit: Unit, nodes: list[int]) -> Rows:
        """A line for each node."""
        shown = self._choose(nodes, self.graph.is_broken)
        rows = [[Cell("note", text) for text in ["", *self.roles]]] if "grad" in self.roles else []
        for n in shown:
            numbers = [Cell(role, "", n) for role in self.roles]
            rows.append([Cell("text", self.line_name(unit, n)), *numbers])
        return rows + self._rest(len(nodes) - len(shown))

    def _grid(self, unit: Unit) -> Rows | None:
        """If the leaves lie in like scopes of one size: a line for each scope."""
        lines: dict[Group, list[int]] = {}
        for n in unit.nodes:
            lines.setdefault(self.graph.group_of[n], []).append(n)
        shapes = {(likeness(group), len(nodes)) for group, nodes in lines.items()}
        if len(shapes) > 1 or len(lines) in (1, len(unit.nodes)):
            return None
        broken = self.graph.is_broken
        groups = self._choose(list(lines), lambda group: any(map(broken, lines[group])))
        places = list(range(len(lines[groups[0]])))
        columns = self._choose(places, lambda k: any(broken(lines[g][k]) for g in groups))
        shown = {group: [lines[group][k] for k in columns] for group in groups}
        names = [[titles.name(self.graph, n) for n in nodes] for nodes in shown.values()]
        headings = [titles.common(list(column)) for column in zip(*names, strict=True)]
        rows = [[Cell("note", text) for text in [""] * len(self.roles) + headings]]
        for group, nodes in shown.items():
            for role in self.roles:
                row = [Cell("note", look.shortened(group.name) if role == "data" else "")]
                if "grad" in self.roles:
                    row.append(Cell("note", role))
                rows.append(row + [Cell(role, "", n) for n in nodes])
        return rows + self._rest(len(unit.nodes) - len(groups) * len(columns))
