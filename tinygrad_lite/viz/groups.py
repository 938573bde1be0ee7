"""The tree of a graph's scopes, and which scopes in it are alike."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from ..context import Line

NUMBER = re.compile(r"\d+")

Item = TypeVar("Item")


class Group:
    """A scope, or at the top of the tree the whole graph. Its `kind` says where it came from:

    scope   `with scope(name)`
    call    a call of a function, under record()
    loop    one round of a loop, under record()
    line    the operations that one statement made itself
    array   leaves that belong together, such as a matrix of weights
    part    a piece of a group that is too large to show
    """

    def __init__(self, name: str, parent: Group | None, kind: str = "scope") -> None:
        self.name, self.parent, self.kind = name, parent, kind
        self.path: list[Group] = [*parent.path, self] if parent else [self]
        self.likeness: Hashable = NUMBER.sub("#", name)  # Groups that share it are alike.
        self.line: Line | None = None  # Where it was entered.
        self.children: list[Group] = []
        self.nodes: list[int] = []  # Its own.
        self.members: list[int] = []  # With those of its children.
        self.operations = 0  # Among its members.
        self.depth = 0  # Of its deepest member: see Graph.depth.
        self.height = 0  # How many levels of scopes with operations there are inside it.
        self.uses: frozenset[Hashable] = frozenset()  # The kinds of named arrays that it reads.
        self.shape: tuple[int, ...] = ()  # Of an array.
        if parent:
            parent.children.append(self)

    @property
    def is_scope(self) -> bool:
        """Whether it computes something, and is more than our own way to tidy loose operations."""
        return self.operations > 0 and self.kind not in ("line", "part")

    def tree(self) -> list[Group]:
        """This group and all inside it, level by level."""
        groups = [self]
        for group in groups:
            groups += group.children
        return groups


def classes(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Gather the items that have the same key, and keep their order."""
    found: dict[Hashable, list[Item]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return list(found.values())


def runs(parents: Iterable[Group]) -> list[list[Group]]:
    """The children of `parents`, with like ones together."""
    children = (child for parent in parents for child in parent.children)
    return classes(children, lambda group: (group.likeness, group.operations > 0))


def side_by_side(run: list[Group]) -> list[list[Group]]:
    """Those of a run that do the same work on other data, as the rows of a batch do.

    Layers and time steps are alike too, but each lies deeper in the graph than the one before.
    """
    return classes(run, lambda group: (group.depth, group.uses))
