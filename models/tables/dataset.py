"""Labelled rows: the checks on X and Y, and the two built-in data sets."""

from __future__ import annotations

import math
import random
from typing import Any

from tinygrad_lite.support import checks
from tinygrad_lite.training.rows import Rows, as_column, as_rows

XOR = ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
WRONG = 0.48  # An output further than this from its label counts as wrong.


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


def labelled(X: Any, Y: Any, inputs: int | None = None) -> Rows:
    """Check `X` and `Y`, and return them as one table, with the label last in each row."""
    table, labels = features(X, inputs), as_column("Y", Y)
    if len(labels) != len(table):
        raise ValueError(f"X has {len(table)} rows, but Y has {len(labels)} labels")
    if min(labels) < 0 or max(labels) > 1:
        i = next(i for i, y in enumerate(labels) if not 0 <= y <= 1)
        raise ValueError(f"Y[{i}] is {labels[i]:g}, but a label must lie between 0 and 1")
    return Rows([*table.columns, labels], len(table))


def split(rows: Rows) -> tuple[Rows, Any]:
    """Undo `labelled`."""
    return Rows(rows.columns[:-1], len(rows)), rows.columns[-1]


def wrong_rows(outputs: list[float], labels: Any) -> list[int]:
    """The rows that are wrong or undecided. At an output of 0.5, a cut at 0.5 would be chance."""
    return [i for i, (p, y) in enumerate(zip(outputs, labels, strict=True)) if abs(p - y) > WRONG]


def accuracy(outputs: list[float], labels: Any) -> float:
    """The share of outputs that are on their label's side of 0.5."""
    return sum((p > 0.5) == (y > 0.5) for p, y in zip(outputs, labels, strict=True)) / len(outputs)


def sample(count: int, most: int) -> list[int]:
    """The numbers of all rows or, of more than `most`, a choice that is always the same."""
    return sorted(random.Random(0).sample(range(count), min(count, most)))


def mean_and_deviation(column: Any) -> tuple[float, float]:
    """The mean and the population deviation. A constant column gets a deviation of 1."""
    if min(column) == max(column):
        return column[0], 1.0
    mean = math.fsum(x / len(column) for x in column)
    return mean, math.hypot(*[x - mean for x in column]) / math.sqrt(len(column))
