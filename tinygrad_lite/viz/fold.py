"""The ways to fold a graph that are worth trying, from the most detail to the least."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..support import checks
from .graph import Graph
from .groups import Group
from .plan import LONGEST_CHAIN, Detail, Plan, Unit

MOST_BOXES = 400  # Graphviz's time grows much faster than its graph.
MOST_EDGES = 1200
WORTH_TRYING = 90  # More boxes than this are never legible on a slide.
TIDY = 18  # By default, scopes open only while they leave this few boxes,
TIDY_EDGES = 45  # and this few edges.
MOST_REPEATS = 3  # A parameter that more like boxes use has an edge to the first of them only.
SEVERAL = 4  # Blocks in the outline of a model.
SMALL = 60  # A graph of this many Values is squeezed before any of it is hidden.
TABLE, SMALL_TABLE = 8, 3  # The most rows or columns of Values in a box.
SUMMARY = Detail(longest_open=2, longest_line=3, merge=True, tidy=True)


class Folding(NamedTuple):
    """One way to show the group `top`."""

    top: Group
    units: list[Unit]
    table_size: int = TABLE
    least_text: float = 0  # In pixels on a slide. With smaller text, the next folding is tried.
    most_edges: int = 3 * WORTH_TRYING  # And so it is with more edges.
    wraps: bool = True  # Whether a long picture may be cut into bands.
    shared: frozenset[int] = frozenset()  # Leaves that are named in the titles of their users.
    flat: bool = False  # Whether a single Value is written on one line.


class Request(NamedTuple):
    """What the caller asked for."""

    depth: int | None
    opened: Group | None


def request(graph: Graph, depth: int | None, path: str | None) -> Request:
    return Request(
        None if depth is None else checks.integer("depth", depth, least=0),
        None if path is None else graph.find(path),
    )


def foldings(graph: Graph, top: Group, asked: Request, may_hide: bool) -> Iterator[Folding]:
    """Ways to show `top`, from the most detail to the least. The last needs no least text size."""
    pinned = set(asked.opened.path if asked.opened else [])
    if asked.depth is not None:
        summary = Detail(asked.depth, longest_line=TIDY, merge=True, tidy=True)
        detail = summary if asked.depth < top.height else Detail()
        yield _within_limit(Plan(graph, top, detail, pinned))
        return
    outermost = top  # A scope around everything is always open.
    while inner := [g for g in outermost.children if 0 < g.operations == top.operations]:
        outermost = inner[0]
    pinned.update(outermost.path)
    whole = Plan(graph, top, Detail(), pinned) if len(top.members) <= MOST_BOXES else None
    if whole and top.height and whole.count <= 2 * TIDY:
        yield Folding(top, whole.units(TABLE), least_text=20, wraps=False)
    if whole and not outermost.height:
        yield from _in_full(whole)
    least = Plan(graph, top, SUMMARY._replace(depth=0), pinned)
    if top.children:
        yield from _summaries(least)
    if whole and outermost.height:
        yield from _in_full(whole)
    if asked.opened or not may_hide:
        yield _within_limit(least)
        return
    if top.children and not top.height:  # Single operations say more than whole statements.
        least = Plan(graph, top, Detail(), pinned)
    for count in (40, 28, 20, 14, 11, 9, 8, 5, 3):
        units = least.near_root(count, 3 * count)
        yield Folding(top, units, SMALL_TABLE, least_text=18 if count > 8 else 12, wraps=False)
    yield Folding(top, least.near_root(1, 1), SMALL_TABLE)


def _summaries(least: Plan) -> Iterator[Folding]:
    """The foldings that fold scopes. Heat maps take the place of tables before a picture wraps."""
    top, most_clutter = least.top, min(max(TIDY, least.clutter() + 6), WORTH_TRYING)
    for plan in _outlines(least):
        if plan.clutter() <= most_clutter:
            most_edges = min(2 * plan.count + 2, TIDY_EDGES)  # More look like a mass of wires.
            legible = Folding(top, plan.units(TABLE), least_text=16, most_edges=most_edges)
            yield legible._replace(wraps=False)
            yield legible._replace(units=plan.units(SMALL_TABLE), table_size=SMALL_TABLE)
    for longest_chain in (LONGEST_CHAIN, 0):
        detail = least.detail._replace(longest_chain=longest_chain)
        plan = Plan(least.graph, top, detail, least.pinned)
        if plan.count <= WORTH_TRYING:
            yield Folding(top, plan.units(TABLE), least_text=16)
            yield Folding(top, plan.units(SMALL_TABLE), SMALL_TABLE, least_text=12)


def _in_full(whole: Plan) -> Iterator[Folding]:
    """The foldings that show every Value, and no outline of a scope."""
    graph, top, units = whole.graph, whole.top, whole.units(TABLE)
    if whole.count > WORTH_TRYING:
        return
    for unit in units:
        unit.frames = ()
    if whole.count > 2 * TIDY:  # Long sums are often all that makes such a graph large.
        yield Folding(top, units, least_text=18, most_edges=whole.count + 3)
        tidy = Plan(graph, top, Detail(tidy=True), whole.pinned)
        yield Folding(top, tidy.units(TABLE), least_text=18, wraps=False)
    leaves = [u.body[0] for u in units if u.kind == "node" and not graph.inputs[u.body[0]]]
    shared = frozenset(n for n in leaves if len({*graph.users[n]}) > MOST_REPEATS)
    if shared:  # Their edges would tangle with those between the bands.
        yield Folding(top, units, least_text=12, wraps=False)
    yield Folding(top, units, least_text=12, shared=shared)
    if whole.count <= SMALL:
        yield Folding(top, units, least_text=12, shared=shared, flat=True)


def _outlines(least: Plan) -> Iterator[Plan]:
    """Plans that open every scope, and then only larger and larger ones."""
    outline = Plan(least.graph, least.top, SUMMARY._replace(least_size=1), least.pinned)
    # If the outline of a model has several blocks, the single operations in them only distract.
    size = 1 if sum(unit.brief for unit in outline.folded) >= SEVERAL else 0
    while True:
        for longest_open in (2, 1):
            detail = SUMMARY._replace(least_size=size, longest_open=longest_open)
            plan = Plan(least.graph, least.top, detail, least.pinned)
            yield plan
            if not plan.sizes:
                return
        size = max(min(plan.sizes) + 1, size * 5 // 4) if size else 1


def refuse_over(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"this picture would have {count:,} {what}, and the limit is {limit:,}: fold it with a "
            "smaller depth or none, open a smaller scope, or group Values with `with scope(name):`"
        )


def _within_limit(plan: Plan) -> Folding:
    refuse_over(MOST_BOXES, plan.count, "boxes")
    units = plan.units(TABLE)
    refuse_over(MOST_BOXES, len(units), "boxes")
    return Folding(plan.top, units)
