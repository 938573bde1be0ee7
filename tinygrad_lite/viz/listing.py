"""A diagram as text, for a terminal."""

from __future__ import annotations

from collections.abc import Callable

from ..transforms import notation
from . import look
from .boxes import Box
from .diagram import Diagram
from .graph import Graph
from .plan import Frames

Line = tuple[str, int | None]  # A text, and the node whose numbers follow it.
Write = Callable[[str, int], str]  # The data or the grad of a node, as text.


def listing(diagram: Diagram, write: Write) -> str:
    """A line for each Value, in the order they were made, and a heading for each scope."""
    roles = diagram.maker.roles
    lines, frames = [["", *roles]], Frames()
    for box in diagram.boxes:
        for depth, frame in enumerate(box.unit.frames):
            if frame not in frames:
                lines.append(["  " * depth + f"{frame.title}:"])
        frames = box.unit.frames
        for text, n in _lines(diagram, box, write):
            numbers = [] if n is None else [write(role, n) for role in roles]
            lines.append(["  " * len(frames) + text, *numbers])
    columns = zip(*[line for line in lines if len(line) > 1], strict=True)
    first, *others = [max(map(len, column)) for column in columns]
    return "\n".join(
        "  ".join([text.ljust(first), *map(str.rjust, numbers, others)]).rstrip()
        for text, *numbers in lines
    )


def _lines(diagram: Diagram, box: Box, write: Write) -> list[Line]:
    graph, unit, last = diagram.graph, box.unit, box.unit.body[-1]
    if unit.kind == "node":
        return [(_formula(graph, last), last)]
    if unit.kind == "sum":
        return [(f"{_name(graph, last)} = sum of {diagram.maker.terms(unit):,}", last)]
    notes = [
        cell.text + (write("size", cell.node) if cell.role == "size" else "")
        for cell, *others in box.rows
        if not others and cell.role in ("note", "text", "size")
    ]
    lines: list[Line] = [(f"[{'; '.join([box.title, *notes])}]", None)]
    for n in [cell.node for row in box.rows for cell in row if cell.role == "data"]:
        name = diagram.maker.line_name(unit, n) if unit.kind == "run" else _name(graph, n)
        lines.append((f"  {name}", n))
    return lines


def _name(graph: Graph, n: int) -> str:
    return graph.labels[n] or f"v{n + 1}"


def _formula(graph: Graph, n: int) -> str:
    value = graph.values[n]
    if value.op is None:
        return _name(graph, n)
    args = [
        notation.literal(look.typed(number, 6)) if x is None else notation.Term(_name(graph, x))
        for x, number in zip(graph.inputs[n], value.seen[1:], strict=True)
    ]
    return f"{_name(graph, n)} = {look.printable(notation.spell(value.op, args).text)}"
