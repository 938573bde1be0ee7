"""A snapshot of a graph for drawing: its nodes by number, and the tree of their scopes."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from .. import ops
from ..support import checks
from ..value import Constant, Value, backpropagate, topological_order
from . import grouping, look
from .groups import Group
from .names import Names

# A longer row needs more of these to add up or compare its items, but is no deeper for that.
GATHERING = (ops.add, ops.sub, ops.maximum, ops.minimum, ops.where)

Roots = Value | Sequence[Value]


class Graph:
    """Nodes are numbered in the order they were made. Constants go in titles, not in nodes."""

    def __init__(self, root: Roots, names: object = None) -> None:
        roots = _checked(root)
        self.order = topological_order(*roots)
        ends = set(roots)
        self.values = values = [v for v in self.order if type(v) is not Constant or v in ends]
        self.index = index = {v: n for n, v in enumerate(values)}
        self.roots = {index[v] for v in roots}
        self.root = len(values) - 1  # The last of them.
        self.inputs = [[index.get(x) for x in v.inputs] for v in values]  # None is a constant.
        self.users: list[list[int]] = [[] for _ in values]
        self.data = [v.data for v in values]
        self.depth = [0] * len(values)  # The most operations on a path from a leaf, but for sums.
        for n, v in enumerate(values):
            if v.op:
                self._connect(n, v)
        # Without a gradient at a root, those further in are from some other graph's pass.
        self.grads = [v.grad for v in values] if any(v.grad != 0 for v in roots) else None
        self.names = Names(names)
        self.labels = [
            self.names.of(v) if v.label in ("", None) else look.printable(v.label) for v in values
        ]
        self.top = Group("", None)
        self.group_of = [self.top] * len(values)
        grouping.arrange(self)

    def _connect(self, n: int, value: Value) -> None:
        self.data[n], deepest = value.seen[0], 0
        for x, number in zip(self.inputs[n], value.seen[1:], strict=True):
            if x is not None:
                self.users[x].append(n)
                self.data[x] = number  # What the operation saw, even if `.data` was assigned since.
                deepest = max(deepest, self.depth[x])
        self.depth[n] = deepest + (value.op not in GATHERING)

    @functools.cached_property
    def derivatives(self) -> list[float]:
        """The gradients of the last root. They need no `backward()`, and change no `.grad`."""
        grads = backpropagate(self.order)
        return [grads.get(v, 0.0) for v in self.values]

    def passes(self, n: int, i: int) -> bool:
        """Whether the node `n` passes any gradient back to its input number `i`."""
        value = self.values[n]
        return not (value.op and value.op.used) or bool(value.op.used(*value.seen)[i])

    def path(self, n: int) -> str:
        """Where a node lies in the caller's lists, such as W[0][1], or else its label."""
        return self.names.paths.get(self.values[n]) or self.labels[n]

    def gather(self) -> None:
        """Tell each group of its nodes. Call it after a change to `group_of`."""
        groups = self.top.tree()
        for group in groups:
            group.nodes = []
        for n, group in enumerate(self.group_of):
            group.nodes.append(n)
        for group in reversed(groups):
            children = sorted((g for g in group.children if g.members), key=lambda g: g.members[0])
            own = group.nodes
            group.children = children
            group.members = sorted([*own, *[n for g in children for n in g.members]])
            group.operations = sum([g.operations for g in children])
            group.operations += sum([1 for n in own if self.inputs[n]])
            group.depth = max([0, *[self.depth[n] for n in own], *[g.depth for g in children]])
            group.height = max([g.height + 1 for g in children if g.is_scope], default=0)
        vars(self).pop("sums", None)

    @functools.cached_property
    def sums(self) -> dict[int, int]:
        """For each addition in the middle of a chain of additions, the last of the chain."""

        def is_addition(n: int) -> bool:
            v = self.values[n]  # sum() starts from 0, but any other constant must be seen.
            return v.op is ops.add and not any(type(x) is Constant and x.data for x in v.inputs)

        last: dict[int, int] = {}
        for n in reversed(range(self.root)):
            is_seen = self.labels[n] or n in self.roots
            if len(self.users[n]) == 1 and not is_seen and is_addition(n):
                (user,) = self.users[n]
                if is_addition(user) and self.group_of[user] is self.group_of[n]:
                    last[n] = last.get(user, user)
        return last

    def find(self, path: str) -> Group:
        """The scope with this name, or whose path ends so: "row 3/hidden layer"."""
        if not isinstance(path, str):
            raise TypeError(f"open must be the name of a scope, but is {path!r:.40}")
        groups = [g for g in self.top.tree()[1:] if g.kind not in ("line", "part", "array")]
        ending = f"/{look.printable(path)}"
        found = [g for g in groups if any(text.endswith(ending) for text in _paths(g))]
        if not found:
            names = [*dict.fromkeys(f'"{g.name}"' for g in groups)]
            some = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
            raise ValueError(f'no scope is called "{path}": the graph has {some or "no scopes"}')
        return min(found, key=self.zeros)

    def is_broken(self, n: int) -> bool:
        """Whether the node's data or gradient is NaN or inf."""
        grad = self.grads[n] if self.grads else 0.0
        return not (math.isfinite(self.data[n]) and math.isfinite(grad))

    def strongest(self, nodes: Sequence[int]) -> int:
        """The node that stands for all of these: one with NaN or inf, or the largest gradient."""
        grads = self.grads or self.derivatives
        return max(nodes, key=lambda n: math.inf if self.is_broken(n) else abs(grads[n]))

    def outputs(self, nodes: Sequence[int]) -> list[int]:
        """The results among `nodes` that the rest of the graph uses."""
        inside = set(nodes)
        return [n for n in nodes if n in self.roots or not inside.issuperset(self.users[n])]

    def zeros(self, group: Group) -> int:
        """Zeros make a dull example, so of like scopes we open one that has few."""
        return sum(self.data[n] == 0 for n in group.members)


def _paths(group: Group) -> list[str]:
    """The ways to write the path of a group: the scopes that record() adds can be left out."""
    return [
        "/".join(outer.name for outer in group.path if outer.kind in kinds or outer is group)
        for kinds in (["scope"], ["scope", "call"], ["scope", "call", "loop"])
    ]


def _checked(root: Roots) -> list[Value]:
    if checks.is_sequence(root):
        items = checks.sequence("root", root)
        roots = [checks.value(f"root[{i}]", x) for i, x in enumerate(items)]
    else:
        roots = [checks.value("root", root)]
    if not roots:
        raise ValueError("root is an empty list: give a Value, or a list of Values")
    for value in roots:
        value.data  # noqa: B018 (a tracer has no number to draw, and says so)
    return roots
