"""Fits a diagram on a slide: the first folding that is legible, cut into bands if it is long."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, groupby

from . import dot, look, render
from .boxes import Box
from .diagram import Diagram, Place
from .fold import WORTH_TRYING, Folding
from .graph import Graph
from .plan import Frame

COMFORTABLE = 18  # Pixels. A picture with text of this size is not cut.
WORTH_CUTTING = 1.25  # The least gain in size for which it is.
LARGE = 24  # Larger text than this is no gain.
BAND_WIDTHS = range(700, 2400, 150)  # Points.
SHORT_OUTLINE = 7  # Columns.
MOST_CUT_OUTLINES = 2  # More are hard to follow, and Graphviz may draw them over one another.
NUMBER_WIDTH, GAP = 46, 40  # Points, as in a typical layout.

Source = Callable[[Diagram], str]


def first_legible(
    graph: Graph, choices: Iterable[Folding], gradients: bool, source: Source
) -> Diagram:
    """Lay the foldings out in turn, until one has text as large as it asks for."""
    for folding in choices:
        diagram = Diagram(graph, folding, gradients)
        if folding.least_text and len(diagram.edges) > folding.most_edges:
            continue
        if _fit(diagram, folding, source) >= folding.least_text:
            break
    return diagram


def _fit(diagram: Diagram, folding: Folding, source: Source) -> float:
    """Place the boxes, and return the size of the text on a slide."""
    if len(diagram.boxes) > WORTH_TRYING:
        return 0
    sketch = _Sketch(diagram)

    def measured(places: list[Place]) -> float:
        diagram.places, guess = places, sketch.text_size(places)
        is_close = folding.least_text / 1.6 < guess < 2.5 * folding.least_text
        return render.text_size(source(diagram)) if is_close and render.is_available() else guess

    best = sketch.places([0])
    size = measured(best)
    if folding.wraps and size < COMFORTABLE:
        least = WORTH_CUTTING * sketch.text_size(best)
        for tried, places in enumerate(c for c in sketch.cuts() if sketch.text_size(c) > least):
            if (wrapped := measured(places)) > size:
                best, size = places, wrapped
            if size >= (COMFORTABLE if tried < 2 else 0) and size >= folding.least_text:
                break
    diagram.places = best
    return size


class _Sketch:
    """A rough layout, which needs no Graphviz. Each box stands just before the first to use it."""

    def __init__(self, diagram: Diagram) -> None:
        self.edges = diagram.edges
        self.sizes = [_size(box, diagram.flat) for box in diagram.boxes]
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
        self.columns = [max(distances) - d for d in distances]
        # But a scope stands just after the scopes that feed it, beside the others that they feed.
        is_folded = [box.style == "folded" for box in diagram.boxes]
        for b in sorted(range(len(heads)), key=self.columns.__getitem__):
            tails = [edge.tail for edge in diagram.edges if edge.head == b]
            if is_folded[b] and tails and all(is_folded[tail] for tail in tails):
                self.columns[b] = min(self.columns[b], max(self.columns[t] for t in tails) + 1)
        # No cut comes between a leaf and the first box that uses it.
        fed = {edge.head for edge in diagram.edges}
        self.anchors = [c + (b not in fed and bool(heads[b])) for b, c in enumerate(self.columns)]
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
            scores[starts] = min(self.text_size(places), LARGE) - 0.4 * cost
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
        """The cost of a cut before this column. An outline that could stay whole counts most."""
        before = [c < column for c in self.anchors]
        edges = sum(before[edge.tail] != before[edge.head] for edge in self.edges)
        cut = [max(span) - min(span) for span in self.spans if min(span) < column <= max(span)]
        if len(cut) > MOST_CUT_OUTLINES:
            return math.inf
        return edges + sum(15 if length < SHORT_OUTLINE else 2 for length in cut)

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


def _size(box: Box, flat: bool) -> tuple[float, float]:
    """With the space around it."""
    rows = dot.rows_of(box, flat)
    lines = [row for row in rows if row[0].role != "heat"]
    width = max(
        sum(dot.as_written(c).width + (NUMBER_WIDTH if c.node >= 0 else 4) for c in row)
        for row in lines
    )
    height = (
        len(lines) * dot.LINE_HEIGHT
        + sum(is_heat for is_heat, _ in groupby(rows, lambda row: row[0].role == "heat"))
        * dot.HEAT_HEIGHT
    )
    return width + GAP + look.FONT_SIZE, height + dot.LINE_HEIGHT
