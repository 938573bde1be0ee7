"""Gradient descent in plain Python, for the "eager" and "python" engines."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable, Sequence

from ..support import checks
from ..value import Scalar, Value
from .rows import Rows

RowFunction = Callable[[list[Value], list[Value]], Scalar]
# From the parameters and some rows: each parameter's gradient and then the loss, summed over rows.
Sums = Callable[[list[float], Iterable[Sequence[float]]], list[float]]


def eager_sums(
    loss: RowFunction, values: list[float], rows: Iterable[Sequence[float]]
) -> list[float]:
    """Forward and backward, row by row. Each `backward()` adds to the parameters' `.grad`."""
    params = [Value(x) for x in values]
    total = 0.0
    for row in rows:
        result = checks.one_value("loss", loss(list(params), [Value(x) for x in row]))
        result.backward()
        total += result.data
    return [*(p.grad for p in params), total]


class Loop:
    """Epochs of gradient descent on one table."""

    def __init__(self, sums: Sums, table: Rows, batch: int, chunk: int) -> None:
        self.sums, self.table, self.batch = sums, table, batch
        self.chunk = chunk  # How many epochs to run between looks at the progress bar.
        self.order = list(range(len(table))) if batch < len(table) else []

    def epochs(
        self, values: list[float], lr: float, count: int, draws: array[int] | None
    ) -> array[float]:
        """Move `values` in place, and return each epoch's loss, or NaN if a parameter broke."""
        rows, history = len(self.table), array("d")
        for epoch in range(count):
            table = (
                self._shuffled(draws[epoch * rows : (epoch + 1) * rows]) if draws else self.table
            )
            mean = 0.0
            for start in range(0, rows, self.batch):
                *grads, total = self.sums(values, table.rows(start, start + self.batch))
                rate = lr / min(self.batch, rows - start)
                values[:] = [value - rate * grad for value, grad in zip(values, grads, strict=True)]
                mean += total / rows
            history.append(mean if all(map(math.isfinite, values)) else math.nan)
            if not math.isfinite(history[-1]):
                break
        return history

    def loss(self, values: list[float]) -> float:
        """The mean loss over all rows."""
        return self.sums(values, self.table)[-1] / len(self.table)

    def _shuffled(self, draws: array[int]) -> Rows:
        """The Fisher-Yates shuffle, from one 32-bit draw for each row."""
        order = self.order
        for i, draw in enumerate(draws):
            j = draw * (i + 1) >> 32
            order[i], order[j] = order[j], order[i]
        return self.table.take(order)
