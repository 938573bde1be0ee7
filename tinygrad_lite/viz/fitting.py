"""Fits a diagram on a slide: the first folding that is legible, cut into bands if it is long."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from . import render
from .diagram import Diagram, Place
from .fold import WORTH_TRYING, Folding
from .graph import Graph
from .sketch import Sketch

COMFORTABLE = 18  # Pixels. A picture with text of this size is not cut.
WORTH_CUTTING = 1.25  # The least gain in size for which it is.
USUAL_TRIES = 3  # Ways to cut one diagram. Graphviz is slow, so more are laid out only
NEAR_MISS = 0.75  # if the best so far is too small, but has this share of the size that is needed.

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
    sketch = Sketch(diagram)

    def measured(places: list[Place]) -> float:
        """Graphviz is asked where the estimate leaves a doubt."""
        diagram.places, guess = places, sketch.text_size(places)
        is_close = folding.least_text / 1.6 < guess < 2.5 * folding.least_text
        is_cut = guess > folding.least_text and any(place.band for place in places)
        if not ((is_close or is_cut) and render.is_available()):
            return guess
        dot = source(diagram)
        return 0 if render.outlines_overlap(dot) else render.text_size(dot)

    best = sketch.places([0])
    size = measured(best)
    if folding.wraps and size < COMFORTABLE:
        least = WORTH_CUTTING * sketch.text_size(best)
        cuts = [places for places in sketch.cuts() if sketch.text_size(places) > least]
        for tried, places in enumerate(cuts, start=1):
            if (wrapped := measured(places)) > size:
                best, size = places, wrapped
            if size >= max(folding.least_text, COMFORTABLE):
                break
            is_near_miss = NEAR_MISS * folding.least_text <= size < folding.least_text
            if tried >= USUAL_TRIES and not is_near_miss:
                break
    diagram.places = best
    return size
