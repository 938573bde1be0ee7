"""Cuts crowded scopes into parts, so that every Value is in some view of a legible size."""

from __future__ import annotations

from ..graph import Graph
from ..groups import Group

CROWDED = 60  # Operations, not counting those that are drawn as one sum.
SMALLEST, LARGEST = 8, 16  # Of those, in a part.


def split_crowded_groups(graph: Graph) -> None:
    """A part ends at an output of its scope if it can, so a matrix product is cut by rows."""
    in_sums = {*graph.sums, *graph.sums.values()}
    for group in dict.fromkeys(graph.group_of):
        operations = [n for n in group.nodes if graph.inputs[n]]
        if sum(n not in graph.sums for n in operations) <= CROWDED:
            continue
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
        for number, nodes in enumerate(parts, start=1):
            part = Group(f"part {number}", group, "part")
            for n in nodes:
                graph.group_of[n] = part
    graph.gather()
