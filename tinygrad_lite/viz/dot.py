"""A diagram as DOT. Each cell has a size of its own, so the layout does not depend on fonts."""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from . import look
from .boxes import Box, Cell, Diagram
from .graph import Group

LINE_HEIGHT = 18
STYLES = {
    "leaf": {"penwidth": "1.8"},
    "table": {"penwidth": "1.8"},
    "operation": {"style": "rounded,filled"},
    "result": {"style": "rounded,filled", "peripheries": "2"},
    "folded": {"shape": "box3d", "margin": "0.11,0.08"},
    "outside": {"style": "dashed,filled"},
    "hidden": {"style": "rounded,dashed,filled"},
}


class Shown(NamedTuple):
    """How a cell appears."""

    text: str
    width: float
    fill: str = ""


Show = Callable[[Cell], Shown]


def as_written(cell: Cell) -> Shown:
    return Shown(cell.text, look.width(cell.text, bold=cell.role == "title"))


def digraph(
    diagram: Diagram,
    show: Show,
    lit: tuple[int | None, int | None] = (None, None),  # A box and an edge.
    caption: Sequence[Shown] = (),
) -> Any:
    """Build the `graphviz.Digraph`."""
    import graphviz

    font = {"fontname": "Arial", "fontsize": str(look.FONT_SIZE)}
    graph = graphviz.Digraph(
        graph_attr={**font, "rankdir": "LR", "compound": "true", "newrank": "true", "remincross": "false",
                    "nodesep": "0.14", "ranksep": "0.42", "pad": "0.1"},
        node_attr={**font, "shape": "box", "style": "filled", "fillcolor": look.PAPER,
                   "color": look.INK, "margin": "0.06,0.045", "width": "0.6"},
        edge_attr={**font, "color": look.LINE, "arrowsize": "0.7"},
    )  # fmt: skip
    around = [g for box in diagram.boxes for g in box.unit.within.path[len(diagram.top.path) :]]
    clusters = {group: f"cluster{i}" for i, group in enumerate(dict.fromkeys(around))}
    runs = diagram.neighbours()

    def panel(group: Group) -> str:
        depth = len(group.path) - len(diagram.top.path)
        return look.PANELS[(depth - 1) % 2] if depth else look.PAPER

    def fill(target: Any, group: Group) -> None:
        for b, box in enumerate(diagram.boxes):
            if box.unit.within is group:
                style = STYLES[box.style] | (
                    {"color": look.LIT, "fillcolor": look.LIT} if b == lit[0] else {}
                )
                target.node(f"box{b}", _box_label(box, show), id=f"box{b}", **style)
        for run in runs:
            if diagram.boxes[run[0]].unit.within is group:
                with target.subgraph(graph_attr={"rank": "same"}) as column:
                    # Graphviz draws such edges downwards, but inside a cluster upwards.
                    for a, b in pairwise(run if group is diagram.top else run[::-1]):
                        column.edge(f"box{a}", f"box{b}", style="invis")
        for child in clusters:
            if child.parent is group:
                with target.subgraph(name=clusters[child]) as cluster:
                    title = _one_cell(show(Cell("note", look.shortened(child.name))), panel(child))
                    cluster.attr(label=title, labeljust="l", labelloc="t", style="rounded,filled",
                                 fillcolor=panel(child), color="#b0b0b0", margin="7")  # fmt: skip
                    fill(cluster, child)

    fill(graph, diagram.top)
    for e, edge in enumerate(diagram.edges):
        style = {"color": look.LIT, "penwidth": "3"} if e == lit[1] else {}
        ends = diagram.boxes[edge.tail].unit, diagram.boxes[edge.head].unit
        if ends[1].kind in ("run", "hidden") or ends[0].kind == "hidden":
            style["style"] = "dashed"
        if edge.into:
            style["lhead"] = clusters[edge.into]
        if edge.label:
            style["label"] = _one_cell(show(Cell("note", edge.label)), "transparent")
        graph.edge(f"box{edge.tail}", f"box{edge.head}", id=f"edge{e}", **style)
    if caption:
        rows = [
            _cell(Shown("", 0), "text", look.PAPER),
            *[_cell(line, "text", look.PAPER) for line in caption],
        ]
        graph.attr(label=_table([[cell] for cell in rows]), labelloc="b")
    return graph


def _box_label(box: Box, show: Show) -> str:
    columns = max(map(len, box.rows))
    return _table([
        [_cell(show(cell), cell.role, look.PAPER, columns // len(row)) for cell in row]
        for row in box.rows
    ])  # fmt: skip


def _one_cell(shown: Shown, background: str) -> str:
    return _table([[_cell(shown, "note", background)]])


def _table(rows: list[list[str]]) -> str:
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="0">{body}</table>>'


def _cell(shown: Shown, role: str, background: str, span: int = 1) -> str:
    # Even in an HTML-like label, Graphviz reads \N as the name of the node.
    text = html.escape(shown.text).replace("\\", "\\\\")
    if text.strip():
        ink = look.PAPER if shown.fill == look.ALARM else look.MUTED if role == "note" else look.INK
        text = f'<font color="{ink}">{f"<b>{text}</b>" if role == "title" else text}</font>'
    size = f'width="{4 * math.ceil(shown.width / 4) + 4}" height="{LINE_HEIGHT}"'
    return f'<td bgcolor="{shown.fill or background}" colspan="{span}" {size}>{text.strip()}</td>'
