"""Cuts crowded scopes into parts, so that every Value is in some view of a legible size."""

from __future__ import annotations

from ..graph import Graph
from ..groups import Group

MOST_OPERATIONS = 60  # Of a scope's own. Additions that are drawn as one sum count as one.
MOST_LEAVES = 30  # More than this become one table.
SMALLEST, LARGEST = 8, 16  # Operations in a part.


def split_crowded_groups(graph: Graph) -> None:
    in_sums = {*graph.sums, *graph.sums.values()}

    def move(nodes: list[int], group: Group) -> None:
        for n in nodes:
            graph.group_of[n] = group

    for group in dict.fromkeys(graph.group_of):
        operations = [n for n in group.nodes if graph.inputs[n]]
        if sum(n not in graph.sums for n in operations) > MOST_OPERATIONS:
            for number, nodes in enumerate(_parts(graph, operations, in_sums), start=1):
                move(nodes, Group(f"part {number}", group, "part"))
        leaves = [n for n in group.nodes if not graph.inputs[n]]
        if group.operations and len(leaves) > MOST_LEAVES:
            move(leaves, Group("leaves", group, "array"))
    graph.gather()


def _parts(graph: Graph, operations: list[int], in_sums: set[int]) -> list[list[int]]:
    """A part ends at an output of its scope if it can, so a matrix product is cut by rows."""
    outputs = set(graph.outputs(operations))
    parts: list[list[int]] = [[]]
    size = 0
    for n in operations:
        is_complete = size >= SMALLEST and parts[-1][-1] in outputs
        if is_complete or (size >= LARGEST and n not in in_sums):
            parts.append([])
            size = 0
        parts[-1].append(n)
        size += n not in graph.sums
    return parts
