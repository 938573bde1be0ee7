"""How a picture sets its numbers: as they are, left blank on a worksheet, or marked as wrong."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..value import Value
from . import look
from .boxes import Cell
from .diagram import Diagram
from .dot import Show, Shown, as_written
from .graph import Graph

BLANKS = {
    "grad": {"grad", "size", "heat"},
    "data": {"data"},
    "both": {"data", "grad", "size", "heat"},
}
BLANK = "______"
HEAT_DECADES = 1.5  # A heat map has a scale of its own, on which its pattern shows.


class Numbers:
    """Each number in digits, and each gradient in colour."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def number(self, role: str, n: int) -> float:
        if role == "data" or not self.graph.grads:
            return self.graph.data[n]
        return abs(self.graph.grads[n]) if role == "size" else self.graph.grads[n]

    def write(self, role: str, n: int) -> str:
        """A number for the picture's text form."""
        return look.typed(self.number(role, n), 3 if role == "size" else 6)

    def blocked(self, diagram: Diagram) -> list[int]:
        return [e for e, edge in enumerate(diagram.edges) if edge.blocked]

    def show(self, diagram: Diagram) -> Show:
        rows = [row for box in diagram.boxes for row in box.rows]
        cells = [cell for row in rows for cell in row]

        def numbers(*roles: str) -> list[float]:
            return [self.number(cell.role, cell.node) for cell in cells if cell.role in roles]

        grads = numbers("grad", "size")
        top, span = look.largest(grads), look.decades(grads)
        hottest: dict[int, float] = {}  # For each square of a heat map, the largest in its box.
        for box in diagram.boxes:
            heat = [cell.node for row in box.rows for cell in row if cell.role == "heat"]
            hottest |= dict.fromkeys(heat, look.largest(self.number("heat", n) for n in heat))
        # Numbers get the same room, so that on a worksheet no gap hints at its answer. Only the
        # columns of tables, which would grow too wide, are fitted to what they hold.
        in_tables = {cell for row in rows if len(row) > 1 for cell in row}
        room = max(map(look.width, [BLANK, *map(look.digits, numbers("data", "grad", "size"))]))

        def fill(cell: Cell, x: float) -> str:
            if cell.role == "heat":
                return look.shade(x, hottest[cell.node], HEAT_DECADES)
            if cell.role == "size":
                return look.strength(x, top, span)
            return look.shade(x, top, span) if cell.role == "grad" or not math.isfinite(x) else ""

        def show(cell: Cell) -> Shown:
            if cell.node < 0:
                return as_written(cell)
            x = self.number(cell.role, cell.node)
            width = max(map(look.width, [BLANK, look.digits(x)])) if cell in in_tables else room
            shown = Shown(cell.text + look.digits(x), look.width(cell.text) + width, fill(cell, x))
            return self.altered(cell, shown)

        return show

    def altered(self, cell: Cell, shown: Shown) -> Shown:
        return shown


class Worksheet(Numbers):
    """The layout of the answer key, with gaps, and with no colour or mark that tells an answer."""

    def __init__(self, graph: Graph, blank: str) -> None:
        if not (isinstance(blank, str) and blank in BLANKS):
            raise ValueError(f'blank must be "grad", "data" or "both", but is {blank!r:.40}')
        super().__init__(graph)
        self.roles = BLANKS[blank]
        if "grad" in self.roles:
            graph.grads = graph.grads or graph.derivatives

    def _is_asked(self, role: str, n: int) -> bool:
        """The data of the leaves is always given: all else follows from it."""
        return role in self.roles and (role != "data" or bool(self.graph.inputs[n]))

    def write(self, role: str, n: int) -> str:
        return BLANK if self._is_asked(role, n) else super().write(role, n)

    def blocked(self, diagram: Diagram) -> list[int]:
        return []

    def altered(self, cell: Cell, shown: Shown) -> Shown:
        is_asked = self._is_asked(cell.role, cell.node)
        return Shown(cell.text + BLANK if is_asked else shown.text, shown.width)


class Corrections(Numbers):
    """The true gradients, and before some of them a wrong one."""

    def __init__(self, graph: Graph, wrong: Mapping[Value, float]) -> None:
        super().__init__(graph)
        graph.grads = graph.derivatives
        self.wrong = {graph.index[value]: grad for value, grad in wrong.items()}

    def write(self, role: str, n: int) -> str:
        right = super().write(role, n)
        is_wrong = role == "grad" and n in self.wrong
        return f"{look.typed(self.wrong[n], 6)}, should be {right}" if is_wrong else right

    def altered(self, cell: Cell, shown: Shown) -> Shown:
        if cell.role != "grad" or cell.node not in self.wrong:
            return shown
        text = cell.text + self.write("grad", cell.node).replace("-", "−")
        return Shown(text, look.width(text), look.ALARM)
