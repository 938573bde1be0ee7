"""Memory that machine code may read and write. Whoever hands out an address keeps its owner."""

from __future__ import annotations

from array import array
from typing import Any

from ..backend import Data

CACHE_LINE = 8  # Floats.


def padded(count: int) -> int:
    """Room for `count` floats and at least one more, in whole cache lines."""
    return (count // CACHE_LINE + 1) * CACHE_LINE


class Memory:
    """Zeroed pieces of floats, each of which starts on a cache line."""

    def __init__(self, *sizes: int) -> None:
        self.floats = array("d", [0.0]) * (sum(sizes) + CACHE_LINE * (len(sizes) + 1))
        base = self.floats.buffer_info()[0]
        start = -(base // 8) % CACHE_LINE
        self.starts, self.addresses = [], []
        for size in sizes:
            self.starts.append(start)
            self.addresses.append(base + 8 * start)
            start += padded(size)


def address(numbers: array[Any] | None) -> int:
    return numbers.buffer_info()[0] if numbers else 0


def column_addresses(data: Data, count: int) -> array[int]:
    """Machine code checks no bounds, so they are checked here."""
    if [len(column) for column in data.columns] != [data.length] * count:
        raise ValueError(f"the function was compiled for rows of {count} numbers")
    return array("q", map(address, data.columns))
