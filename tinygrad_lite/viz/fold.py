"""What is shown: which scopes are open, and which nodes share one box."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ..support import checks
from .graph import Graph, Group

MOST_BOXES = 400  # Graphviz's time grows much faster than its graph.
MOST_EDGES = 1200
WORTH_TRYING = 90  # More boxes than this are never legible on a slide.
TIDY = 18  # By default, a level of scopes opens only if it leaves this few boxes.
LONGEST_RUN = 8  # More like scopes than this collapse into one box.
MOST_OUTSIDE = 12  # More inputs from outside a scope than this become tables.


class Unit:
    """Nodes that share a box. `kind` is node, sum, scope, run, table, outside or hidden."""

    def __init__(
        self, kind: str, nodes: list[int], within: Group, groups: list[Group] | None = None
    ) -> None:
        self.kind, self.nodes, self.within, self.groups = kind, nodes, within, groups or []


class Folding(NamedTuple):
    """One way to show the group `top`."""

    top: Group
    units: list[Unit]
    table_size: int = 8  # The most rows or columns of Values in a box.
    least_text: float = 0  # In pixels on a slide. With smaller text, the next folding is tried.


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
        yield _within_limit(_Plan(graph, top, asked.depth, pinned, sample=False))
        return
    outermost = top  # A scope around everything is always open.
    while inner := [g for g in outermost.children if 0 < g.operations == top.operations]:
        outermost = inner[0]
    pinned.update(outermost.path)
    height = top.height()
    whole = _Plan(graph, top, height, pinned, sample=False)
    if whole.count <= (TIDY * 2 if height else WORTH_TRYING):
        yield Folding(top, whole.units(), least_text=20 if height else 12)
    # Scopes that hold scopes give the outline, so they open before any that holds only operations.
    plans = [
        _Plan(graph, top, depth, pinned, sample=True, outline=depth < height)
        for depth in range(height, -1, -1)
    ]
    least = plans[-1]
    for size in (8, 3):
        for plan in plans[:-1]:
            if least.count < plan.count <= max(TIDY, least.count + 6) <= WORTH_TRYING:
                yield Folding(top, plan.units(), size, least_text=16)
        if least.count <= WORTH_TRYING and top.children:
            yield Folding(top, least.units(), size, least_text=12)
    if asked.opened or not may_hide:
        yield _within_limit(least)
        return
    for count in (40, 28, 20, 14, 11, 9, 8, 5, 3):
        yield Folding(top, least.near_root(count, 3 * count), 3, least_text=18 if count > 8 else 12)
    yield Folding(top, least.near_root(1, 1), 3)


def refuse_over(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"this picture would have {count:,} {what}, and the limit is {limit:,}: fold it with a "
            "smaller depth or none, open a smaller scope, or group Values with `with scope(name):`"
        )


def _within_limit(plan: _Plan) -> Folding:
    refuse_over(MOST_BOXES, plan.count, "boxes")
    return Folding(plan.top, plan.units())


def likeness(group: Group) -> str:
    """Scopes are alike if their names differ only in numbers."""
    return re.sub(r"\d+", "#", group.name)


class _Plan:
    """Opens `depth` levels of scopes, and the `pinned` ones.

    With `sample`, only one of each run of like scopes opens. With `outline`, only scopes that hold
    scopes do.
    """

    def __init__(
        self,
        graph: Graph,
        top: Group,
        depth: int,
        pinned: set[Group],
        sample: bool,
        outline: bool = False,
    ) -> None:
        self.graph, self.top, self.pinned = graph, top, pinned
        self.sample, self.outline = sample, outline
        self.loose: list[int] = []  # The own nodes of open groups.
        self.folded: list[Unit] = []
        self._open(top, depth)
        # A picture that is a summary anyway also folds chains of additions.
        self.sums = graph.sums if any(unit.kind != "table" for unit in self.folded) else {}
        self.count = len(self.folded) + sum(n not in self.sums for n in self.loose)

    def _open(self, group: Group, depth: int) -> None:
        self.loose += group.nodes
        runs: dict[tuple[str, bool], list[Group]] = {}
        for child in group.children:
            runs.setdefault((likeness(child), bool(child.operations)), []).append(child)
        for (_, computes), run in runs.items():
            opened = {g for g in run if g in self.pinned}
            sampled = self.sample and len(run) > 2
            opens = depth > 0 and computes and not (self.outline and run[0].height() == 0)
            if opens and not sampled:
                opened = set(run)
            elif opens and not opened:  # One from an end leaves the rest in one box.
                opened = {min(run[0], run[-1], key=self.graph.zeros)}
            collapse = len(run) > LONGEST_RUN or (sampled and opened and group is self.top)
            for is_open, neighbours in groupby(run, opened.__contains__):
                groups = list(neighbours)
                if is_open:
                    for child in groups:
                        self._open(child, depth - 1)
                elif collapse and len(groups) > 1:
                    members = [n for g in groups for n in g.members]
                    self.folded.append(Unit("run", members, group, groups))
                else:
                    kind = "scope" if computes else "table"
                    self.folded += [Unit(kind, g.members, group, [g]) for g in groups]

    def _loose_units(self, nodes: list[int]) -> list[Unit]:
        chains: dict[int, list[int]] = {}
        for n in nodes:
            chains.setdefault(self.sums.get(n, n), []).append(n)
        within = self.graph.group_of
        return [Unit("sum" if len(c) > 1 else "node", c, within[n]) for n, c in chains.items()]

    def units(self) -> list[Unit]:
        units = [*self._outside(), *self.folded, *self._loose_units(self.loose)]
        return sorted(units, key=lambda unit: unit.nodes[-1])

    def _outside(self) -> list[Unit]:
        """What `top` takes from the rest of the graph."""
        graph, top = self.graph, self.top
        if top is graph.top:
            return []
        inputs = {x for n in top.members for x in graph.inputs[n] if x is not None}
        nodes = sorted(inputs.difference(top.members))
        if len(nodes) <= MOST_OUTSIDE:
            return [Unit("outside", [n], top) for n in nodes]
        tables: dict[Group | None, list[int]] = {}
        for n in nodes:
            table = next((g for g in graph.group_of[n].path if not g.operations), None)
            tables.setdefault(table, []).append(n)
        return [Unit("outside", some, top, [g] if g else []) for g, some in tables.items()]

    def near_root(self, count: int, most: int) -> list[Unit]:
        """The `count` operations nearest the root, with leaves up to `most` boxes, and the rest."""
        graph, in_sums = self.graph, {*self.sums, *self.sums.values()}
        several = self.folded + self._loose_units([n for n in self.loose if n in in_sums])
        owner = {n: unit for unit in several for n in unit.nodes}

        def unit_of(n: int) -> Unit:
            return owner.setdefault(n, Unit("node", [n], graph.group_of[n]))

        kept, operations = [unit_of(graph.root)], 1
        for unit in kept:  # Breadth first: the list grows as we go.
            nodes = unit.nodes[-3:] if unit.kind == "sum" else unit.nodes  # A few terms will do.
            for x in (x for n in reversed(nodes) for x in graph.inputs[n] if x is not None):
                if len(kept) < most and (source := unit_of(x)) not in kept:
                    computes = source.kind in ("scope", "run") or bool(graph.inputs[x])
                    if operations + computes <= count:
                        kept.append(source)
                        operations += computes
        shown = {n for unit in kept for n in unit.nodes}
        hidden = [n for n in self.top.members if n not in shown]
        kept.sort(key=lambda unit: unit.nodes[-1])
        return [Unit("hidden", hidden, self.top), *kept] if hidden else kept
