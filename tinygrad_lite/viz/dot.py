"""A diagram as DOT. Each cell has a size of its own, so the layout does not depend on fonts."""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from . import look
from .boxes import Box, Cell
from .diagram import Diagram
from .graph import Group

LINE_HEIGHT = 18
FONT = {"fontname": "Arial", "fontsize": str(look.FONT_SIZE)}
GRAPH = {
    **FONT,
    "rankdir": "LR",
    "nodesep": "0.14",
    "ranksep": "0.42",
    "pad": "0.1",
    "compound": "true",  # An edge may end at a cluster.
    "newrank": "true",  # A column may lie inside one.
    "remincross": "false",  # A second pass over clusters would shuffle the columns.
}
NODE = {
    **FONT,
    "shape": "box",
    "style": "filled",
    "fillcolor": look.PAPER,
    "color": look.INK,
    "margin": "0.06,0.045",
    "width": "0.6",
}
EDGE = {**FONT, "color": look.LINE, "arrowsize": "0.7"}
CLUSTER = {"labeljust": "l", "labelloc": "t", "style": "rounded,filled", "color": "#b0b0b0"}
LIT_BOX = {"color": look.LIT, "fillcolor": "#e3cdf7"}
LIT_EDGE = {"color": look.LIT, "penwidth": "3", "dir": "back"}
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
    lit_box: int | None = None,
    lit_edge: int | None = None,
    caption: Sequence[Shown] = (),
) -> Any:
    """Build the `graphviz.Digraph`."""
    import graphviz

    graph = graphviz.Digraph(graph_attr=GRAPH, node_attr=NODE, edge_attr=EDGE)
    around = [g for box in diagram.boxes for g in box.unit.within.path[len(diagram.top.path) :]]
    clusters = {group: f"cluster{i}" for i, group in enumerate(dict.fromkeys(around))}
    columns = diagram.columns()

    def fill(target: Any, group: Group, depth: int) -> None:
        for b, box in enumerate(diagram.boxes):
            if box.unit.within is group:
                style = STYLES[box.style] | (LIT_BOX if b == lit_box else {})
                target.node(f"box{b}", _box_label(box, show), id=f"box{b}", **style)
        for column in (c for c in columns if diagram.boxes[c[0]].unit.within is group):
            with target.subgraph(graph_attr={"rank": "same"}) as rank:
                # Graphviz draws such edges downwards, but inside a cluster upwards.
                for a, b in pairwise(column[::-1] if depth else column):
                    rank.edge(f"box{a}", f"box{b}", style="invis")
        for child in (child for child in clusters if child.parent is group):
            with target.subgraph(name=clusters[child]) as cluster:
                panel = look.PANELS[depth % 2]
                title = _one_cell(show(Cell("note", look.shortened(child.name))), panel)
                cluster.attr(label=title, fillcolor=panel, **CLUSTER)
                fill(cluster, child, depth + 1)

    fill(graph, diagram.top, 0)
    for e, edge in enumerate(diagram.edges):
        style = dict(LIT_EDGE if e == lit_edge else {})
        tail, head = (diagram.boxes[b].unit.kind for b in (edge.tail, edge.head))
        if head == "run" or "hidden" in (tail, head):
            style["style"] = "dashed"
        if edge.into:
            style["lhead"] = clusters[edge.into]
        if edge.label:
            style["label"] = _one_cell(show(Cell("note", edge.label)), "transparent")
        graph.edge(f"box{edge.tail}", f"box{edge.head}", id=f"edge{e}", **style)
    if caption:
        lines = [[_cell(line, "text", look.PAPER)] for line in [Shown("", 0), *caption]]
        graph.attr(label=_table(lines), labelloc="b")
    return graph


def _box_label(box: Box, show: Show) -> str:
    rows = [[Cell("title", box.title)], *box.rows]
    columns = max(map(len, rows))
    return _table(
        [[_cell(show(c), c.role, look.PAPER, columns // len(row)) for c in row] for row in rows]
    )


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
