"""A diagram as DOT. Each cell has a size of its own, so the layout does not depend on fonts."""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Collection, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from . import look, render
from .boxes import Box, Cell, Rows
from .diagram import Diagram, Edge
from .groups import classes
from .plan import Frame

LINE_HEIGHT = 18
HEAT_WIDTH, HEAT_HEIGHT, LARGEST_SQUARE = 96, 40, 10  # The most room that a heat map takes.
FONT = {"fontname": "Arial", "fontsize": str(look.FONT_SIZE)}
GRAPH = {
    **FONT,
    "rankdir": "LR",
    "nodesep": "0.14",
    "ranksep": "0.34",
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
    "height": "0.3",
}
EDGE = {**FONT, "color": look.LINE, "arrowsize": "0.7"}
CLUSTER = {"labeljust": "l", "labelloc": "t", "style": "rounded,filled", "color": "#b0b0b0"}
LIT_BOX = {"color": look.LIT, "fillcolor": "#e3cdf7"}
LIT_EDGE = {"color": look.LIT, "penwidth": "3", "dir": "back"}
BLOCKED_EDGE = {"style": "dotted", "penwidth": "1.6", "arrowhead": "tee"}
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
    *,
    blocked: Collection[int],
    lit_box: int | None = None,
    lit_edge: int | None = None,
    caption: Sequence[Shown] = (),
) -> Any:
    """Build the `graphviz.Digraph`. `blocked` says which edges to mark as passing nothing."""
    graph = render.load("graphviz").Digraph(graph_attr=GRAPH, node_attr=NODE, edge_attr=EDGE)
    boxes, places, columns = diagram.boxes, diagram.places, diagram.columns()
    is_wrapped = any(place.band for place in places)
    clusters: dict[tuple[int, Frame], str] = {}

    def fill(target: Any, inside: list[int], depth: int) -> None:
        own = [b for b in inside if len(boxes[b].unit.frames) == depth]
        for b in own:
            style = STYLES[boxes[b].style] | (LIT_BOX if b == lit_box else {})
            if is_wrapped and places[b].column == 0:  # No edge may cross one within a group.
                style["group"] = f"start{places[b].band}"
            label = _box_label(rows_of(boxes[b], diagram.flat), show)
            target.node(f"box{b}", label, id=f"box{b}", **style)
        for column in (column for column in columns if column[0] in own):
            # Graphviz draws such edges downwards, but inside a cluster upwards.
            _stack(target, [f"box{b}" for b in (column[::-1] if depth else column)])
        deeper = [b for b in inside if len(boxes[b].unit.frames) > depth]
        for framed in classes(deeper, lambda b: boxes[b].unit.frames[depth]):
            frame, panel = boxes[framed[0]].unit.frames[depth], look.PANELS[depth % 2]
            name = clusters[places[framed[0]].band, frame] = f"cluster{len(clusters)}"
            with target.subgraph(name=name) as cluster:
                title = _one_cell(show(Cell("note", frame.title)), panel)
                cluster.attr(label=title, fillcolor=panel, **CLUSTER)
                fill(cluster, framed, depth + 1)

    by_band = sorted(range(len(boxes)), key=lambda b: places[b].band)
    for band in classes(by_band, lambda b: places[b].band):
        fill(graph, band, 0)
    if is_wrapped:
        _align(graph, diagram)
    for e, edge in enumerate(diagram.edges):
        tail, head, style = _course(diagram, edge)
        if e in blocked:
            style |= BLOCKED_EDGE | {"arrowtail": "tee"}
        if e == lit_edge:
            style |= LIT_EDGE | {"dir": "back" if tail == edge.tail else "forward"}
        if edge.into and tail == edge.tail:
            style["lhead"] = clusters[places[head].band, edge.into]
        if edge.label:
            style["label"] = _one_cell(show(Cell("note", edge.label)), "transparent")
        graph.edge(f"box{tail}", f"box{head}", id=f"edge{e}", **style)
    if caption:
        lines = [[_cell(line, "text", look.PAPER)] for line in [Shown("", 0), *caption]]
        graph.attr(label=_table(lines), labelloc="b")
    return graph


def _stack(graph: Any, names: list[str]) -> None:
    """Put nodes in one column, in this order."""
    with graph.subgraph(graph_attr={"rank": "same"}) as rank:
        for a, b in pairwise(names):
            rank.edge(a, b, style="invis")


def _align(graph: Any, diagram: Diagram) -> None:
    """Tie the start of each band to an unseen point, and put those points one below the other."""
    starts = [f"start{band}" for band in sorted({place.band for place in diagram.places})]
    for name in starts:
        graph.node(name, "", style="invis", shape="point", width="0", height="0", group=name)
    _stack(graph, starts)
    for b, (band, column) in enumerate(diagram.places):
        if column == 0:
            graph.edge(f"start{band}", f"box{b}", style="invis")


def _course(diagram: Diagram, edge: Edge) -> tuple[int, int, dict[str, str]]:
    """The ends of an edge, and its style. One to a later band may have to run to the left."""
    kinds = [diagram.boxes[b].unit.kind for b in (edge.tail, edge.head)]
    style = {"style": "dashed"} if kinds[1] == "run" or "hidden" in kinds else {}
    start, end = diagram.places[edge.tail], diagram.places[edge.head]
    if any(place.band for place in diagram.places):  # Hold the boxes in their columns.
        style["minlen"] = str(abs(start.column - end.column))
    if start.band != end.band:
        style["weight"] = "0"
        if start.column > end.column:
            return edge.head, edge.tail, style | {"dir": "back", "class": "reversed"}
    return edge.tail, edge.head, style


def rows_of(box: Box, flat: bool) -> Rows:
    rows = [[Cell("title", box.title)], *box.rows]
    return [[row[0] for row in rows]] if flat and box.unit.kind == "node" else rows


def _box_label(rows: Rows, show: Show) -> str:
    columns = max(len(row) for row in rows if row[0].role != "heat")
    lines = []
    for is_heat, same in groupby(rows, lambda row: row[0].role == "heat"):
        if is_heat:
            squares = [[show(cell) for cell in row] for row in same]
            lines.append([f'<td colspan="{columns}" cellpadding="2">{_heat_map(squares)}</td>'])
        else:
            for row in same:
                span = columns // len(row)
                lines.append([_cell(show(cell), cell.role, look.PAPER, span) for cell in row])
    return _table(lines)


def _heat_map(rows: list[list[Shown]]) -> str:
    columns = max(map(len, rows))
    side = min(HEAT_WIDTH // columns, HEAT_HEIGHT // len(rows), LARGEST_SQUARE)
    square = f'<td bgcolor="{{}}" width="{side}" height="{side}"></td>'
    size = f'width="{side * columns + 2}" height="{side * len(rows) + 2}"'
    frame = f'border="1" color="#b0b0b0" cellborder="0" fixedsize="true" {size}'
    return _table([[square.format(s.fill or look.PAPER) for s in row] for row in rows], frame)[1:-1]


def _one_cell(shown: Shown, background: str) -> str:
    return _table([[_cell(shown, "note", background)]])


def _table(rows: list[list[str]], frame: str = 'border="0"') -> str:
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return f'<<table {frame} cellspacing="0" cellpadding="0">{body}</table>>'


def _cell(shown: Shown, role: str, background: str, span: int = 1) -> str:
    # Even in an HTML-like label, Graphviz reads \N as the name of the node.
    text = html.escape(shown.text).replace("\\", "\\\\")
    if text.strip():
        ink = look.PAPER if shown.fill == look.ALARM else look.MUTED if role == "note" else look.INK
        text = f'<font color="{ink}">{f"<b>{text}</b>" if role == "title" else text}</font>'
    size = f'width="{4 * math.ceil(shown.width / 4) + 4}" height="{LINE_HEIGHT}"'
    return f'<td bgcolor="{shown.fill or background}" colspan="{span}" {size}>{text.strip()}</td>'
