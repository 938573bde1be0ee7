"""A snapshot of a graph for drawing: its nodes by number, and the tree of their scopes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from .. import ops
from ..context import Scope
from ..support import checks
from ..value import Constant, Value, topological_order
from . import look

DEEPEST = 20  # Scopes nested more deeply than this are drawn as part of their parent.
CROWDED, PART = 60, 12  # See Graph.split_crowded_groups.


class Group:
    """A scope, or at the top of the tree the whole graph."""

    def __init__(self, name: str, parent: Group | None) -> None:
        self.name, self.parent = name, parent
        self.path: list[Group] = [*parent.path, self] if parent else [self]
        self.children: list[Group] = []
        self.nodes: list[int] = []  # Its own.
        self.members: list[int] = []  # With those of its children.
        self.operations = 0  # Among its members.
        if parent:
            parent.children.append(self)

    def tree(self) -> list[Group]:
        """This group and all inside it, level by level."""
        groups = [self]
        for group in groups:
            groups += group.children
        return groups

    def height(self) -> int:
        """How many levels of scopes with operations there are inside this one."""
        return max((child.height() + 1 for child in self.children if child.operations), default=0)


class Graph:
    """Nodes are numbered in the order they were made. Constants go in titles, not in nodes."""

    def __init__(self, root: Value, names: Mapping[str, Any] | None = None) -> None:
        checks.value("root", root).data  # noqa: B018 (a tracer has no number to draw, and says so)
        if not (names is None or isinstance(names, Mapping)):
            raise TypeError(f"names must be a dict such as locals(), but is {names!r:.40}")
        self.order = topological_order(root)
        self.values = values = [v for v in self.order if type(v) is not Constant or v is root]
        self.index = index = {v: n for n, v in enumerate(values)}
        self.root = len(values) - 1
        self.inputs = [[index.get(x) for x in v.inputs] for v in values]  # None is a constant.
        self.users: list[list[int]] = [[] for _ in values]
        for n, inputs in enumerate(self.inputs):
            for x in inputs:
                if x is not None:
                    self.users[x].append(n)
        self.data = [v.data for v in values]
        # Without a gradient at the root, those further in are from some other graph's pass.
        self.grads = [v.grad for v in values] if root.grad != 0 else None
        self.labels = [look.printable(v.label) if v.label not in ("", None) else "" for v in values]
        for name, v in _variables(names or {}):
            if v in index and not self.labels[index[v]]:
                self.labels[index[v]] = look.printable(name)
        self.top = Group("", None)
        self.group_of = self._groups()
        self._gather()

    def _groups(self) -> list[Group]:
        known: dict[Scope | None, Group] = {None: self.top}
        for v in self.values:
            scope, new = v.scope, []
            while scope is not None and scope not in known:
                new.append(scope)
                scope = scope.parent
            for scope in reversed(new):
                parent = known[scope.parent]
                too_deep = len(parent.path) > DEEPEST
                known[scope] = parent if too_deep else Group(look.printable(scope.name), parent)
        return [known[v.scope] for v in self.values]

    def _gather(self) -> None:
        """Tell each group of its nodes, and find the chains of additions in them."""
        for group in self.top.tree():
            group.nodes, group.members, group.operations = [], [], 0
        for n, group in enumerate(self.group_of):
            group.nodes.append(n)
            for outer in group.path:
                outer.members.append(n)
                outer.operations += bool(self.inputs[n])
        self.sums = self._sums() if self.top.height() else {}

    def _sums(self) -> dict[int, int]:
        """For each addition in the middle of a chain of additions, the last of the chain."""

        def is_addition(n: int) -> bool:
            v = self.values[n]  # sum() starts from 0, but any other constant must be seen.
            return v.op is ops.add and not any(type(x) is Constant and x.data for x in v.inputs)

        last: dict[int, int] = {}
        for n in reversed(range(self.root)):
            if len(self.users[n]) == 1 and not self.labels[n] and is_addition(n):
                (user,) = self.users[n]
                if is_addition(user) and self.group_of[user] is self.group_of[n]:
                    last[n] = last.get(user, user)
        return last

    def split_crowded_groups(self) -> None:
        """Cut each group with too many nodes of its own into parts, so that all can be reached."""
        for group in dict.fromkeys(self.group_of):
            folded_sums = self.sums if group.height() else {}
            operations = [n for n in group.nodes if self.inputs[n]]
            if sum(n not in folded_sums for n in operations) > CROWDED:
                for start in range(0, len(operations), PART):
                    part = Group(f"part {start // PART + 1}", group)
                    for n in operations[start : start + PART]:
                        self.group_of[n] = part
            leaves = [n for n in group.nodes if not self.inputs[n]]
            if group.operations and len(leaves) > CROWDED / 2:
                table = Group("leaves", group)
                for n in leaves:
                    self.group_of[n] = table
        self._gather()

    def find(self, path: str) -> Group:
        """The scope with this name, or whose path ends so: "row 3/hidden layer"."""
        if not isinstance(path, str):
            raise TypeError(f"open must be the name of a scope, but is {path!r:.40}")
        groups = self.top.tree()[1:]
        ending = f"/{look.printable(path)}"
        found = [g for g in groups if "/".join(outer.name for outer in g.path).endswith(ending)]
        if not found:
            names = [*dict.fromkeys(f'"{g.name}"' for g in groups)]
            some = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
            raise ValueError(f'no scope is called "{path}": the graph has {some or "no scopes"}')
        return min(found, key=self.zeros)

    def is_broken(self, n: int) -> bool:
        return not (
            math.isfinite(self.data[n]) and math.isfinite(self.grads[n] if self.grads else 0)
        )

    def zeros(self, group: Group) -> int:
        """Zeros make a dull example, so of like scopes we open one that has few."""
        return sum(self.data[n] == 0 for n in group.members)


def _variables(names: Mapping[str, Any]) -> list[tuple[str, Value]]:
    """The Values among the caller's variables, and then those in their lists."""
    public = {str(name): x for name, x in names.items() if not str(name).startswith("_")}
    lists = {name: x for name, x in public.items() if isinstance(x, (list, tuple))}
    items = [
        (f"{name}[{i}]", v)
        for name, x in lists.items()
        for i, v in enumerate(x)
        if isinstance(v, Value)
    ]
    return [(name, v) for name, v in public.items() if isinstance(v, Value)] + items
