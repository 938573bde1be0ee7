"""A diagram as text, for a terminal."""

from __future__ import annotations

from ..transforms import notation
from . import look
from .boxes import Box
from .diagram import Diagram
from .graph import Graph

Line = list[str]  # A text, and then any numbers.


def listing(diagram: Diagram) -> str:
    """A line for each Value, in the order they were made, and a heading for each scope."""
    lines, path = [["", *diagram.maker.roles]], [diagram.top]
    for box in diagram.boxes:
        for depth, group in enumerate(box.unit.within.path[1:]):
            if group not in path:
                lines.append(["  " * depth + f"{group.name}:"])
        path = box.unit.within.path
        lines += [["  " * (len(path) - 1) + text, *rest] for text, *rest in _lines(diagram, box)]
    columns = zip(*[line for line in lines if len(line) > 1], strict=True)
    first, *others = [max(map(len, column)) for column in columns]
    return "\n".join(
        "  ".join([text.ljust(first), *map(str.rjust, numbers, others)]).rstrip()
        for text, *numbers in lines
    )


def _lines(diagram: Diagram, box: Box) -> list[Line]:
    graph, unit, last = diagram.graph, box.unit, box.unit.nodes[-1]
    if unit.kind == "node":
        return [_line(graph, _formula(graph, last), last)]
    if unit.kind == "sum":
        return [_line(graph, f"{_name(graph, last)} = sum of {diagram.maker.terms(unit):,}", last)]
    notes = [row[0].text for row in box.rows if len(row) == 1 and row[0].role == "note"]
    lines = [[f"[{'; '.join([box.title, *notes])}]"]]
    for n in [cell.node for row in box.rows for cell in row if cell.role == "data"]:
        name = diagram.maker.line_name(unit, n) if unit.kind == "run" else _name(graph, n)
        lines.append(_line(graph, f"  {name}", n))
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


def _line(graph: Graph, text: str, n: int) -> Line:
    numbers = [graph.data[n], graph.grads[n]] if graph.grads else [graph.data[n]]
    return [text, *[look.typed(x, 6) for x in numbers]]
