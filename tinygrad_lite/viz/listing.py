"""A diagram as text, for a terminal."""

from __future__ import annotations

from .. import notation
from . import look
from .boxes import Diagram


def listing(diagram: Diagram) -> str:
    """One line for each Value, in the order they were made, and a heading for each folded box."""
    graph = diagram.graph

    def name(n: int) -> str:
        return graph.labels[n] or f"v{n + 1}"

    def formula(n: int) -> str:
        value = graph.values[n]
        if value.op is None:
            return name(n)
        args = [
            notation.literal(f"{number:.6g}") if x is None else notation.Term(name(x))
            for x, number in zip(graph.inputs[n], value.seen[1:], strict=True)
        ]
        return f"{name(n)} = {look.printable(notation.spell(value.op, args).text)}"

    def line(text: str, n: int) -> list[str]:
        numbers = [graph.data[n], *([graph.grads[n]] if graph.grads else [])]
        return [text, *[look.digits(x, 6).replace("−", "-") for x in numbers]]

    lines, path = [["", *diagram.roles]], [diagram.top]
    for box in diagram.boxes:
        unit, title = box.unit, box.rows[0][0].text
        for depth, group in enumerate(unit.within.path[1:]):
            if group not in path:
                lines.append(["  " * depth + f"{group.name}:"])
        path = unit.within.path
        indent = "  " * (len(path) - 1)
        if unit.kind in ("node", "sum"):
            n = unit.nodes[-1]
            summary = f"{name(n)} = {title.removeprefix(name(n)).strip(' ()')}"
            lines.append(line(indent + (formula(n) if unit.kind == "node" else summary), n))
            continue
        notes = [row[0].text for row in box.rows[1:] if len(row) == 1 and row[0].role == "note"]
        shown = [cell.node for row in box.rows for cell in row if cell.role == "data"]
        lines.append([f"{indent}[{'; '.join([title, *notes])}]"])
        names = [diagram.output_name(unit, n) if unit.kind == "run" else name(n) for n in shown]
        lines += [line(f"{indent}  {text}", n) for text, n in zip(names, shown, strict=True)]
    widths = [
        max(map(len, column)) for column in zip(*[x for x in lines if len(x) > 1], strict=True)
    ]
    return "\n".join(
        "  ".join([x[0].ljust(widths[0]), *map(str.rjust, x[1:], widths[1:])]).rstrip()
        for x in lines
    )
