"""A rough layout that needs no Graphviz: how large a diagram is, and where to cut it into bands."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, groupby

from . import dot, look, render
from .boxes import Box
from .diagram import Diagram, Place
from .plan import Frame

NUMBER_WIDTH, GAP = 46, 40  # Points, as in a typical layout.
BAND_WIDTHS = range(700, 2400, 150)  # Points.
LARGE = 24  # Pixels. Larger text than this is no gain.
PIXELS_PER_EDGE = 0.4  # What we give up in the size of the text, to cut one edge fewer.
SHORT_OUTLINE, SHORT_OUTLINE_COST = 7, 15  # An outline of fewer columns should stay whole.
MOST_CUT_OUTLINES = 2  # More are hard to follow.


class Sketch:
    """Puts the boxes of a diagram in columns."""

    def __init__(self, diagram: Diagram) -> None:
        self.edges = diagram.edges
        self.sizes = [_size(box, diagram.flat) for box in diagram.boxes]
        self.columns = _columns(diagram)
        # No cut comes between a leaf and the first box that uses it.
        leaves = {edge.tail for edge in self.edges} - {edge.head for edge in self.edges}
        self.anchors = [column + (b in leaves) for b, column in enumerate(self.columns)]
        spans: dict[Frame, list[int]] = {}
        for box, column in zip(diagram.boxes, self.anchors, strict=True):
            for frame in box.unit.frames:
                spans.setdefault(frame, []).append(column)
        self.spans = list(spans.values())

    def cuts(self) -> list[list[Place]]:
        """Ways to cut it into bands, the best first: large text, and few edges or outlines cut."""
        widths = [0.0] * (max(self.columns) + 1)
        for column, (width, _) in zip(self.columns, self.sizes, strict=True):
            widths[column] = max(widths[column], width)
        ends, costs = [0.0, *accumulate(widths)], [*map(self._crossings, range(len(widths) + 1))]
        scores = {}
        for widest in BAND_WIDTHS:
            # For each column, the cheapest way to cut all before it. Short bands cost a little.
            best: list[tuple[float, tuple[int, ...]]] = [(0, ())]
            for end in range(1, len(ends)):
                spare = {i: 1 - (ends[end] - ends[i]) / widest for i in range(end)}
                fitting = [i for i in spare if spare[i] >= 0] or [end - 1]
                cost, start = min((best[i][0] + 1 + 6 * spare[i] ** 2, i) for i in fitting)
                best.append((cost + costs[end], (*best[start][1], start)))
            cost, starts = best[-1]
            places = self.places(starts)
            # Graphviz routes an edge badly if both of its ends are in one column.
            cost += 2 * sum(places[e.tail].column == places[e.head].column for e in self.edges)
            scores[starts] = min(self.text_size(places), LARGE) - PIXELS_PER_EDGE * cost
        ranked = sorted(scores, key=lambda starts: -scores[starts])
        return [self.places(starts) for starts in ranked if scores[starts] > -math.inf]

    def places(self, starts: Sequence[int]) -> list[Place]:
        """Where the boxes stand, if the bands start at these columns."""
        bands = [bisect(starts, column) - 1 for column in self.anchors]
        first: dict[int, int] = {}
        for band, column in zip(bands, self.columns, strict=True):
            first[band] = min(first.get(band, column), column)
        return [Place(b, c - first[b]) for b, c in zip(bands, self.columns, strict=True)]

    def _crossings(self, column: int) -> float:
        """The cost of a cut before this column, counted in edges."""
        before = [c < column for c in self.anchors]
        edges = sum(before[edge.tail] != before[edge.head] for edge in self.edges)
        cut = [max(span) - min(span) for span in self.spans if min(span) < column <= max(span)]
        if len(cut) > MOST_CUT_OUTLINES:
            return math.inf
        return edges + sum(SHORT_OUTLINE_COST if length < SHORT_OUTLINE else 2 for length in cut)

    def text_size(self, places: list[Place]) -> float:
        widths: dict[int, float] = {}
        heights: dict[Place, float] = {}
        for place, (width, height) in zip(places, self.sizes, strict=True):
            widths[place.column] = max(widths.get(place.column, 0), width)
            heights[place] = heights.get(place, 0) + height
        bands = {place.band: 0.0 for place in heights}
        for place, height in heights.items():
            bands[place.band] = max(bands[place.band], height + GAP)
        return render.on_slide(sum(widths.values()), sum(bands.values()))


def _columns(diagram: Diagram) -> list[int]:
    """Each box stands just before the first that uses it."""
    heads: list[list[int]] = [[] for _ in diagram.boxes]
    for edge in diagram.edges:
        heads[edge.tail].append(edge.head)
    from_end: dict[int, int] = {}

    def distance(b: int) -> int:
        if b not in from_end:
            from_end[b] = 0  # This ends the search, should merged boxes form a cycle.
            from_end[b] = max([distance(head) + 1 for head in heads[b]], default=0)
        return from_end[b]

    distances = [distance(b) for b in range(len(heads))]
    columns = [max(distances) - d for d in distances]
    # But a scope stands just after the scopes that feed it, beside the others that they feed.
    is_folded = [box.style == "folded" for box in diagram.boxes]
    for b in sorted(range(len(heads)), key=columns.__getitem__):
        tails = [edge.tail for edge in diagram.edges if edge.head == b]
        if is_folded[b] and tails and all(is_folded[tail] for tail in tails):
            columns[b] = min(columns[b], max(columns[t] for t in tails) + 1)
    return columns


def _size(box: Box, flat: bool) -> tuple[float, float]:
    """With the space around it."""
    rows = dot.rows_of(box, flat)
    lines = [row for row in rows if row[0].role != "heat"]
    width = max(
        sum(dot.as_written(c).width + (NUMBER_WIDTH if c.node >= 0 else 4) for c in row)
        for row in lines
    )
    heat_maps = sum(is_heat for is_heat, _ in groupby(rows, lambda row: row[0].role == "heat"))
    height = (len(lines) + 1) * dot.LINE_HEIGHT + heat_maps * dot.HEAT_HEIGHT
    return width + GAP + look.FONT_SIZE, height
