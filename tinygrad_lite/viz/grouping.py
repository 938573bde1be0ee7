"""Puts each node of a graph in a group: by its scope, its statement, or the array that holds it."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING

from ..context import Line, Scope
from . import look
from .groups import Group, classes, runs
from .names import INDEX
from .statements import statements

if TYPE_CHECKING:
    from .graph import Graph

DEEPEST = 20  # Scopes nested more deeply than this are drawn as part of their parent.
LEAST_ARRAY = 2  # Leaves with names.
LEAST_UNNAMED_ARRAY = 4


def arrange(graph: Graph) -> None:
    _by_scope(graph)
    graph.gather()
    _by_statement(graph)
    _by_array(graph)
    graph.gather()
    arrays = [group for group in graph.top.tree() if group.kind == "array" and group.name]
    _note_users(graph, arrays)
    _shorten_names(arrays)
    _number_chains(graph)


def _by_scope(graph: Graph) -> None:
    children: dict[Scope | None, list[Scope]] = {None: []}
    for v in graph.values:
        scope, inner = v.scope, list[Scope]()
        while scope is not None and scope not in children:
            children[scope], inner = inner, [scope]
            scope = scope.parent
        children[scope] += inner
    computing = {v.scope for v in graph.values if v.op}
    known: dict[Scope | None, Group] = {None: graph.top}
    queue = list(children[None])
    for scope in queue:
        parent, inner = known[scope.parent], children[scope]
        queue += inner
        is_one_call = scope.kind == "loop" and len(inner) == 1 and scope not in computing
        if is_one_call or len(parent.path) > DEEPEST:  # Such a round needs no name of its own.
            known[scope] = parent
            continue
        known[scope] = group = Group(look.printable(scope.name), parent, scope.kind)
        group.line = scope.line
        if scope.kind != "scope":
            group.likeness = scope.line, scope.offset, scope.kind == "call" and scope.name
    graph.group_of = [known[v.scope] for v in graph.values]


def _by_statement(graph: Graph) -> None:
    """Where a scope holds more than one thing, group its loose operations by their statement."""
    read = functools.cache(statements)

    @functools.cache
    def statement(line: Line | None) -> tuple[Line | None, str]:
        found = line and read(line.file).get(line.number)
        return (Line(line.file, found.first), found.target) if line and found else (line, "")

    for group in graph.top.tree():
        own = [n for n in group.nodes if graph.inputs[n]]
        if not own or (not group.height and len({graph.values[n].line for n in own}) == 1):
            continue
        place = {n: statement(graph.values[n].line) for n in own}
        for child in group.children:
            if child.operations:
                place.update(dict.fromkeys(child.members, statement(child.line)))
        stage = _stages(graph, group, place) if group.height else {}
        key = {n: (place[n], stage.get(n, 0)) for n in own}
        lines = classes(own, key.__getitem__)
        if len(lines) > 1 or group.height:
            for nodes in lines:
                line = Group(look.printable(place[nodes[0]][1]), group, "line")
                line.likeness = key[nodes[0]]
                for n in nodes:
                    graph.group_of[n] = line


def _stages(
    graph: Graph, group: Group, place: dict[int, tuple[Line | None, str]]
) -> dict[int, int]:
    """In `f(a * b) + c`, the call comes between `*` and `+`, so they cannot share a box."""
    stage: dict[int, int] = {}
    own = set(group.nodes)
    for n in sorted(place):
        earlier = [x for x in graph.inputs[n] if x in stage and place[x] == place[n]]
        if graph.inputs[n]:
            stage[n] = max([stage[x] + (n in own and x not in own) for x in earlier], default=0)
    return stage


def _by_array(graph: Graph) -> None:
    """Group the leaves that are in no table yet: by their names, and by where they are used."""
    homes = {n: _home(graph.group_of[n]) for n, v in enumerate(graph.values) if not v.op}
    leaves = [n for n, home in homes.items() if home and graph.users[n]]
    paths = {n: graph.path(n) for n in leaves}

    def kind(n: int) -> Hashable:
        user = graph.group_of[graph.users[n][0]]
        if INDEX.search(paths[n]):
            return INDEX.sub("[]", paths[n])
        if graph.labels[n] or not graph.top.height:
            return n  # It stays alone.
        return homes[n], *[g.likeness for g in user.path if g.kind != "line"]

    for like in classes(leaves, kind):
        for nodes in _by_layer(graph, like):
            _make_array(graph, sorted(nodes), homes[nodes[0]] or graph.top)
    for n, home in homes.items():
        if home and graph.group_of[n].kind != "array":
            graph.group_of[n] = home


def _by_layer(graph: Graph, leaves: list[int]) -> list[list[int]]:
    """In b[i][j], i may count the rows of a matrix, or layers: only rows are used side by side."""

    def depth(nodes: list[int]) -> int:
        return min(graph.depth[graph.users[n][0]] for n in nodes)

    def outer(path: str) -> str:
        return path.rpartition("[")[0]

    rows, blocks = classes(leaves, lambda n: outer(graph.path(n)) or n), []
    for listed in classes(rows, lambda row: outer(outer(graph.path(row[0]))) or row[0]):
        is_indexed = graph.path(listed[0][0]).endswith("]")
        is_matrix = is_indexed and len({*map(depth, listed)}) < len(listed)
        blocks += [[n for row in listed for n in row]] if is_matrix else listed
    return [[n for block in same for n in block] for same in classes(blocks, depth)]


def _home(group: Group) -> Group | None:
    """The scope that a leaf is drawn in, or None if the user has put it in a table."""
    while group.parent and not group.operations:
        if group.kind == "scope":
            return None
        group = group.parent
    return group


def _make_array(graph: Graph, nodes: list[int], home: Group) -> None:
    """Name it after the paths of its leaves: W[0][0] to W[3][7] are "W", of shape (4, 8)."""
    pieces = [INDEX.split(graph.path(n)) for n in nodes]  # Texts and indices, in turn.
    if len(nodes) < (LEAST_ARRAY if len(pieces[0]) > 1 else LEAST_UNNAMED_ARRAY):
        return
    name, path, shape = pieces[0][0], pieces[0][0], []
    for k in range(1, len(pieces[0]), 2):
        indices = {int(p[k]) for p in pieces}
        fixed = f"[{pieces[0][k]}]"
        if len(indices) > 1:
            shape.append(graph.names.lengths.get(path, max(indices) + 1))
        name += (fixed if len(indices) == 1 else "") + pieces[0][k + 1]
        path += fixed + pieces[0][k + 1]
    array = Group(name, home, "array")
    array.likeness, array.shape = ("array", *pieces[0][::2]), tuple(shape)
    for n in nodes:
        graph.group_of[n] = array


def _note_users(graph: Graph, arrays: list[Group]) -> None:
    """Calls from one line that read different arrays, as for queries and keys, stay apart."""
    for array in arrays:
        users = {graph.group_of[user] for n in array.nodes for user in graph.users[n]}
        for group in {outer for user in users for outer in user.path}:
            group.uses |= {array.likeness}


def _shorten_names(arrays: list[Group]) -> None:
    """Keep as little as tells them apart: "model.layers[0].query" may become "query"."""

    def endings(name: str) -> list[str]:
        parts = name.split(".")
        return [".".join(parts[-count:]) for count in range(1, len(parts) + 1)]

    counts = Counter(ending for array in arrays for ending in endings(array.name))
    for array in arrays:
        array.name = next((e for e in endings(array.name) if counts[e] == 1), array.name)


def _number_chains(graph: Graph) -> None:
    """Scopes of one name that follow one another get numbers: "layer 0", "layer 1"."""
    for parent in graph.top.tree():
        for run in runs([parent]) if len(parent.children) > 1 else []:
            if run[0].kind in ("scope", "call") and len({g.name for g in run}) == 1:
                links = classes(run, lambda g: g.depth if g.operations else g)
                if len(links) > 1:
                    _number(sorted(links, key=lambda link: _first_use(graph, link[0])))


def _first_use(graph: Graph, group: Group) -> int:
    return min((user for n in group.members for user in graph.users[n]), default=graph.root)


def _number(links: list[list[Group]]) -> None:
    for i, link in enumerate(links):
        for group in link:
            group.name += f" {i}"
