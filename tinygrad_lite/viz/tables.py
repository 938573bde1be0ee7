"""Leaves in rows and columns, and the blocks of a heat map."""

from __future__ import annotations

import math

from .graph import Graph
from .groups import Item, classes

HEAT_ROWS, HEAT_COLUMNS = 8, 16  # In a larger matrix, each square stands for a block.


def matrix(graph: Graph, nodes: list[int]) -> list[list[int]]:
    """Rows of one length, by the nodes' scopes or else by their names. Failing that, one row."""
    rows = classes(nodes, graph.group_of.__getitem__)
    if len(rows) == 1:
        rows = classes(nodes, lambda n: graph.path(n).rpartition("[")[0])
    return rows if len({*map(len, rows)}) == 1 and len(rows[0]) > 1 else [nodes]


def is_large(graph: Graph, nodes: list[int], size: int) -> bool:
    rows = matrix(graph, nodes)
    return max(len(rows), len(rows[0])) > size


def heat_map(graph: Graph, nodes: list[int]) -> list[list[int]]:
    """For each square, the node whose gradient colours it."""
    rows = matrix(graph, nodes)
    if len(rows) == 1:  # A long list is folded into lines.
        rows = _pieces(nodes, min(math.ceil(len(nodes) / HEAT_COLUMNS), HEAT_ROWS))
    return [
        [
            graph.strongest([n for block in blocks for n in block])
            for blocks in zip(*[_pieces(row, HEAT_COLUMNS) for row in band], strict=True)
        ]
        for band in _pieces(rows, HEAT_ROWS)
    ]


def _pieces(items: list[Item], most: int) -> list[list[Item]]:
    count = min(most, len(items))
    return [items[i * len(items) // count : (i + 1) * len(items) // count] for i in range(count)]
