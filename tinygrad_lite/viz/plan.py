"""One choice of open and folded scopes, as a list of the nodes that share each box."""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from . import tables, titles
from .graph import Graph
from .groups import Group, classes, runs, side_by_side

LONGEST_RUN = 8  # More like scopes than this collapse into one box,
LONGEST_CHAIN = 30  # or than this, if each follows the one before.
SHORT_CHAIN = 4  # In a longer chain, no scope opens by default.
MOST_OUTSIDE = 12  # More inputs from outside a scope than this become tables.
MOST_TABLES = 3  # More than this are drawn inside the boxes that use them.
NEARLY_ALL = 0.9

Bundle = list[Group]  # One scope, or several that are drawn as one.


@dataclass(eq=False)
class Frame:
    """The outline around an open scope."""

    title: str


Frames = tuple[Frame, ...]  # The outermost is first.


@dataclass(eq=False)
class Unit:
    """Nodes that share a box. `kind` is node, sum, scope, merged, run, table, outside or hidden."""

    kind: str
    own: list[int]  # The nodes that are in none of its groups.
    within: Group
    groups: list[Group] = field(default_factory=list)
    frames: Frames = ()
    brief: bool = False  # It shows the size of its gradient, and lists no outputs.
    tables: list[Unit] = field(default_factory=list)  # Parameters that are drawn inside it.

    @functools.cached_property
    def body(self) -> list[int]:
        """Its nodes, without those of its tables."""
        return self.own or sorted(n for group in self.groups for n in group.members)

    @property
    def nodes(self) -> list[int]:
        return [n for table in self.tables for n in table.body] + self.body


class Detail(NamedTuple):
    """How much to show. By default it is everything."""

    depth: float = math.inf  # Levels of scopes that may open.
    least_size: int = 0  # If set, a scope opens only if it has as many operations, and scopes.
    longest_open: float = math.inf  # Of more like scopes than this, only one opens.
    longest_chain: int = LONGEST_CHAIN
    longest_line: float = math.inf  # A statement of more boxes than this is one box.
    merge: bool = False  # Whether like scopes that work side by side are drawn as one.
    tidy: bool = False  # Whether chains of additions, and arrays of leaves, are one box.


class Plan:
    """Shows `top` in the given detail, with the `pinned` scopes open."""

    def __init__(self, graph: Graph, top: Group, detail: Detail, pinned: Collection[Group]) -> None:
        self.graph, self.top, self.detail, self.pinned = graph, top, detail, pinned
        self.sums = graph.sums if detail.tidy else {}
        self.loose: dict[int, Frames] = {}  # The own nodes of open groups.
        self.folded: list[Unit] = []
        self.tables: list[Unit] = []
        self.sizes: list[int] = []  # Of the scopes that opened by choice.
        self._open([top], detail.depth, ())
        self.count = len(self.folded) + sum(n not in self.sums for n in self.loose)
        self.count += min(len(self.tables), MOST_TABLES)

    def clutter(self) -> float:
        """The number of boxes, in which a brief one counts as half."""
        return self.count - sum(unit.brief for unit in self.folded) / 2

    def _open(self, bundle: Bundle, depth: float, frames: Frames) -> None:
        merged = len(bundle) > 1
        own = sorted(n for group in bundle for n in group.nodes)
        if merged:
            if operations := [n for n in own if self.graph.inputs[n]]:
                unit = Unit("merged", operations, bundle[0], bundle, frames=frames, brief=True)
                self.folded.append(unit)
            if leaves := [n for n in own if not self.graph.inputs[n]]:
                self.tables.append(Unit("table", leaves, bundle[0], frames=frames))
        else:
            self.loose.update(dict.fromkeys(own, frames))
        for run in runs(bundle):
            if not run[0].operations:
                self._add_tables(run, merged, frames)
            elif run[0].kind == "line":
                self._add_lines(run, merged, frames)
            else:
                self._add_scopes(self._bundles(run, merged), depth, frames)

    def _add_tables(self, run: list[Group], merged: bool, frames: Frames) -> None:
        for bundle in [run] if merged else [[group] for group in run]:
            if bundle[0].kind == "array" and not (merged or self.detail.tidy):
                self.loose.update(dict.fromkeys(bundle[0].members, frames))
            else:
                self.tables.append(Unit("table", [], _parent(bundle), bundle, frames=frames))

    def _add_lines(self, run: list[Group], merged: bool, frames: Frames) -> None:
        for bundle in side_by_side(run):
            boxes = sum(n not in self.sums for n in bundle[0].members)
            if not merged and boxes <= self.detail.longest_line:
                self._open(bundle, 0, frames)
            else:
                self._fold(bundle, frames, brief=True)

    def _bundles(self, run: list[Group], merged: bool) -> list[Bundle]:
        """Numbered scopes, such as rows, stay apart if any one is a fair sample of them all."""
        bundles = []
        for alike in side_by_side(run):
            is_numbered = alike[0].kind == "scope" and alike[0].name != alike[-1].name
            apart = alike[0].kind == "part" or (is_numbered and not self._interact(alike))
            joins = merged or (self.detail.merge and not apart)
            bundles += [alike] if joins else [[group] for group in alike]
        return sorted(bundles, key=lambda bundle: bundle[0].members[0])

    def _interact(self, alike: list[Group]) -> bool:
        """Whether the second takes something from the first, as a transformer's positions do."""
        first = set(alike[0].members)
        return any(x in first for n in alike[1].members for x in self.graph.inputs[n])

    def _add_scopes(self, run: list[Bundle], depth: float, frames: Frames) -> None:
        is_chain = len({bundle[0].depth for bundle in run}) == len(run) > 1
        is_long = is_chain and len(run) > SHORT_CHAIN
        in_full = is_chain and len(run) <= self.detail.longest_chain
        sampled = len(run) > self.detail.longest_open and len({b[0].uses for b in run}) == 1
        opened = {i for i, bundle in enumerate(run) if any(g in self.pinned for g in bundle)}
        if depth > 0 and not (sampled and (opened or (is_long and in_full))):
            among = [0, len(run) - 1] if sampled else range(len(run))
            willing = self._willing(run, among, is_chain)
            if sampled and willing:  # One from an end leaves the rest in one box.
                willing = [min(willing, key=lambda i: self.graph.zeros(run[i][0]))]
            opened.update(willing)
        is_sample = sampled and opened and not frames and len(run) > 2
        collapse = not in_full and (len(run) > LONGEST_RUN or is_sample)
        for is_open, indices in groupby(range(len(run)), opened.__contains__):
            bundles = [run[i] for i in indices]
            if is_open:
                for bundle in bundles:
                    self._open(bundle, depth - 1, frames + self._frame(bundle, len(run) == 1))
            elif collapse and len(bundles) > 1:
                groups = [group for bundle in bundles for group in bundle]
                self.folded.append(Unit("run", [], _parent(groups), groups, frames=frames))
            else:
                for bundle in bundles:
                    self._fold(bundle, frames, brief=is_long or bundle[0].kind != "scope")

    def _willing(self, run: list[Bundle], among: Iterable[int], is_chain: bool) -> list[int]:
        """Which of a run are worth opening."""
        if len(run) == 1 and run[0][0].kind == "loop":
            return [0]  # Folded, it would say nothing.
        size = max(sum(group.operations for group in bundle) for bundle in run)
        inner = [like for like in runs(run[0]) if like[0].operations]
        # A stack of layers is clearer than their neurons, whose outputs a layer's box lists anyway.
        is_stack = is_chain and len(inner) == 1 and self.detail.longest_open < math.inf
        if size < self.detail.least_size or is_stack:
            return []
        willing = [i for i in among if self._may_open(run[i])]
        self.sizes += [size] if willing else []
        return willing

    def _may_open(self, bundle: Bundle) -> bool:
        """In an outline, a scope opens only if that shows several other scopes."""
        if not self.detail.least_size:
            return len(bundle) == 1 or any(g.children for g in bundle)
        inner = [run for run in runs(bundle) if run[0].is_scope]
        parts = [part for run in inner for part in self._bundles(run, len(bundle) > 1)]
        return len(parts) > 1 or any(map(self._may_open, parts))

    def _frame(self, bundle: Bundle, alone: bool) -> Frames:
        """A loop that is drawn as one round needs no outline, nor does a call around it all."""
        kind = bundle[0].kind
        is_all = sum(g.operations for g in bundle) > NEARLY_ALL * self.top.operations
        if alone and (kind == "loop" or (kind != "scope" and is_all)):
            return ()
        return (Frame(titles.merged(self.graph, bundle)),)

    def _fold(self, bundle: Bundle, frames: Frames, brief: bool) -> None:
        kind = "merged" if len(bundle) > 1 else "scope"
        brief = brief or kind == "merged"
        self.folded.append(Unit(kind, [], _parent(bundle), bundle, frames=frames, brief=brief))

    def units(self, table_size: int) -> list[Unit]:
        """The boxes, in the order in which they were finished."""
        units = [*self._outside(), *self._with_tables(table_size), *self._loose_units(self.loose)]
        return sorted(units, key=lambda unit: unit.body[-1])

    def _with_tables(self, size: int) -> list[Unit]:
        """The folded boxes and the tables. One that is large, or one of many, joins its user."""
        folded = [replace(unit, tables=[]) for unit in self.folded]
        owner = {n: unit for unit in folded for n in unit.body} if self.tables else {}
        apart, are_many = [], len(self.tables) > MOST_TABLES
        for table in self.tables:
            users = {owner.get(user) for n in table.body for user in self.graph.users[n]}
            user, *others = [u for u in users if not u or u.kind != "run"] or [None]
            in_the_way = are_many or tables.is_large(self.graph, table.body, size)
            if user and not others and in_the_way:
                user.tables.append(table)
            else:
                apart.append(table)
        for like in classes(apart, lambda u: (u.frames, u.groups[0].likeness) if u.groups else u):
            if len(like) > LONGEST_RUN:
                groups = [group for table in like for group in table.groups]
                like = [Unit("table", [], like[0].within, groups, frames=like[0].frames)]
            folded += like
        return folded

    def _loose_units(self, nodes: Collection[int]) -> list[Unit]:
        chains = classes(sorted(nodes), lambda n: self.sums.get(n, n))
        within = self.graph.group_of
        return [
            Unit("sum" if len(c) > 1 else "node", c, within[c[0]], frames=self.loose[c[0]])
            for c in chains
        ]

    def _outside(self) -> list[Unit]:
        """What `top` takes from the rest of the graph."""
        graph, top = self.graph, self.top
        if top is graph.top:
            return []
        inputs = {x for n in top.members for x in graph.inputs[n] if x is not None}
        nodes = sorted(inputs.difference(top.members))
        if len(nodes) <= MOST_OUTSIDE:
            return [Unit("outside", [n], top) for n in nodes]

        def table(n: int) -> tuple[Group, ...]:
            return tuple(g for g in graph.group_of[n].path if not g.operations)[:1]

        return [Unit("outside", some, top, [*table(some[0])]) for some in classes(nodes, table)]

    def near_root(self, count: int, most: int) -> list[Unit]:
        """The `count` operations nearest the root, with leaves up to `most` boxes, and the rest."""
        graph, in_sums = self.graph, {*self.sums, *self.sums.values()}
        sums = self._loose_units([n for n in self.loose if n in in_sums])
        owner = {n: unit for unit in [*self.folded, *self.tables, *sums] for n in unit.body}

        def unit_of(n: int) -> Unit:
            if n not in owner:
                (owner[n],) = self._loose_units([n])
            return owner[n]

        kept = [*dict.fromkeys(map(unit_of, sorted(graph.roots)[-count:]))]
        operations = len(kept)
        for unit in kept:  # Breadth first: the list grows as we go.
            nodes = unit.body[-3:] if unit.kind == "sum" else unit.body  # A few terms will do.
            for x in (x for n in reversed(nodes) for x in graph.inputs[n] if x is not None):
                if len(kept) >= most:
                    break
                if (source := unit_of(x)) not in kept:
                    computes = source.kind != "table" and bool(source.groups or graph.inputs[x])
                    if operations + computes <= count:
                        kept.append(source)
                        operations += computes
        shown = {n for unit in kept for n in unit.body}
        hidden = [n for n in self.top.members if n not in shown]
        kept.sort(key=lambda unit: unit.body[-1])
        return [Unit("hidden", hidden, self.top), *kept] if hidden else kept


def _parent(bundle: Bundle) -> Group:
    return bundle[0].path[-2]
