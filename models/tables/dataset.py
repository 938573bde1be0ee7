"""Labelled rows: the checks on X and Y, and the two built-in data sets."""

from __future__ import annotations

import math
import random
from typing import Any

from tinygrad_lite.support import checks
from tinygrad_lite.training import Rows, as_column, as_rows

from ..heads import Head

XOR = ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def ring_data(n: int, seed: int) -> tuple[list[list[float]], list[int]]:
    """Return `(X, Y)`: a disc of 1s, of radius 1, inside a ring of 0s from radius 1.5 to 2.5."""
    rng = random.Random(checks.integer("seed", seed))
    X, Y = [], []
    for i in range(checks.integer("n", n, least=1)):
        inside = i % 2 == 0
        radius = rng.uniform(0, 1) if inside else rng.uniform(1.5, 2.5)
        angle = rng.uniform(0, 2 * math.pi)
        X.append([radius * math.cos(angle), radius * math.sin(angle)])
        Y.append(int(inside))
    return X, Y


def features(X: Any, inputs: int | None = None) -> Rows:
    """Check `X`, for a model with `inputs` inputs if that is given."""
    table = as_rows("X", X)
    width = len(table.columns)
    if width == 0:
        raise ValueError("X[0] is empty: a row needs at least one value")
    if inputs not in (None, width):
        raise ValueError(f"the model has {inputs} inputs, but the rows of X have {width} values")
    return table


def labelled(X: Any, Y: Any, head: Head) -> Rows:
    """Check `X` and `Y`, and return them as one table, with the label last in each row."""
    table = features(X)
    try:
        labels = as_column("Y", Y)
    except TypeError as error:
        raise TypeError(f"{error}: a class goes by its number, counting from 0") from None
    if len(labels) != len(table):
        raise ValueError(f"X has {len(table)} rows, but Y has {len(labels)} labels")
    if not all(map(head.allows, set(labels))):
        i = next(i for i, y in enumerate(labels) if not head.allows(y))
        raise ValueError(f"Y[{i}] is {labels[i]:g}, but {head.rule}")
    return Rows([*table.columns, labels], len(table))


def split(rows: Rows) -> tuple[Rows, Any]:
    """Undo `labelled`."""
    return Rows(rows.columns[:-1], len(rows)), rows.columns[-1]


def sample(count: int, most: int) -> list[int]:
    """The numbers of all rows or, of more than `most`, a choice that is always the same."""
    return sorted(random.Random(0).sample(range(count), min(count, most)))


def mean_and_deviation(column: Any) -> tuple[float, float]:
    """The mean and the population deviation. A constant column gets a deviation of 1."""
    if min(column) == max(column):
        return column[0], 1.0
    mean = math.fsum(x / len(column) for x in column)
    parts = (column[i : i + 10_000] for i in range(0, len(column), 10_000))  # To save memory.
    length = math.hypot(*[math.hypot(*[x - mean for x in part]) for part in parts])
    return mean, length / math.sqrt(len(column))
