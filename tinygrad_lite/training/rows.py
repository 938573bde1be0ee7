"""Rows: rows of numbers, checked once and stored as columns, as the engines read them."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from ..support import checks


class Rows:
    """Rows of finite floats, all of one length."""

    def __init__(self, columns: list[array[float]], length: int) -> None:
        self.columns, self.length = columns, length

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[tuple[float, ...]]:
        if not self.columns:
            return repeat((), self.length)
        return zip(*self.columns, strict=False)

    def __getitem__(self, i: int) -> list[float]:
        return [column[i] for column in self.columns]

    def take(self, indices: list[int]) -> Rows:
        """A new table of the rows at `indices`."""
        return Rows([array("d", map(c.__getitem__, indices)) for c in self.columns], len(indices))


def as_rows(name: str, rows: Any) -> Rows:
    """Read a list of rows, a NumPy array or a pandas frame."""
    if isinstance(rows, Rows):
        return rows
    rows = without_pandas(rows)
    if _is_numeric_array(rows, dimensions=2):
        rows = _as_floats(rows.T)
        table = Rows([array("d", column.tobytes()) for column in rows], rows.shape[1])
        summary = [rows.min(initial=0), rows.max(initial=0)]
    else:
        table = _from_lists(name, checks.sequence(name, rows))
        summary = list(map(sum, table.columns))
    if not table:
        raise ValueError(f"{name} is empty: there must be at least one row")
    if not all(map(math.isfinite, summary)):
        _check_each(name, table)
    return table


def as_column(name: str, items: Any) -> array[float]:
    """Read one number for each row. A table with one column will do."""
    items = without_pandas(items)
    if getattr(items, "shape", ())[1:] == (1,):
        items = items[:, 0]
    if _is_numeric_array(items, dimensions=1):
        items = column = array("d", _as_floats(items).tobytes())
    else:
        items = checks.sequence(name, items)
        column = _floats(items)
    if len(column) < len(items) or not math.isfinite(sum(column)):
        column = array("d", [checks.finite(f"{name}[{i}]", x) for i, x in enumerate(items)])
    return column


def without_pandas(x: Any) -> Any:
    return x.to_numpy() if hasattr(x, "to_numpy") else x


def _is_numeric_array(x: Any, dimensions: int) -> bool:
    kind = getattr(getattr(x, "dtype", None), "kind", None)
    return kind in ("b", "i", "u", "f") and x.ndim == dimensions


def _as_floats(numbers: Any) -> Any:
    """A NumPy array of float64, in which a masked item is NaN."""
    numbers = numbers.astype(float, order="C")
    return numbers.filled(math.nan) if hasattr(numbers, "filled") else numbers


def _floats(items: list[Any]) -> array[float]:
    """The items as floats, or nothing if one is not a number."""
    try:
        return array("d", items)
    except (TypeError, OverflowError):
        return array("d")


def _from_lists(name: str, rows: list[Any]) -> Rows:
    if not set(map(type, rows)) <= {list, tuple}:
        rows = [checks.sequence(f"{name}[{i}]", row) for i, row in enumerate(rows)]
    width = len(rows[0]) if rows else 0
    if len(set(map(len, rows))) > 1:
        i = next(i for i, row in enumerate(rows) if len(row) != width)
        raise ValueError(
            f"{name}[{i}] has {len(rows[i])} values, but {name}[0] has {width}: "
            "every row needs the same number"
        )
    flat = _floats(list(chain.from_iterable(rows)))
    if len(flat) < width * len(rows):
        _check_each(name, rows)
    return Rows([flat[j::width] for j in range(width)], len(rows))


def _check_each(name: str, rows: Any) -> None:
    """The slow way, taken once something is known to be wrong, to say where."""
    for i, row in enumerate(rows):
        for j, x in enumerate(row):
            checks.finite(f"{name}[{i}][{j}]", x)
