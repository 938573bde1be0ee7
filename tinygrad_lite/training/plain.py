"""The training loop, as the "eager" engine runs it. The compiled engines do the same, faster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ..value import Value
from .optimizers import Optimizer

Row = Sequence[float]


def epoch(
    loss: Callable[[Row], Value], batches: Iterable[Sequence[Row]], optimizer: Optimizer
) -> float:
    """Take one step for each batch, and return the sum of the rows' losses."""
    total = 0.0
    for batch in batches:
        optimizer.zero_grad()
        for row in batch:
            row_loss = loss(row)  # The forward pass.
            row_loss.backward()  # This adds to each parameter's .grad.
            total += row_loss.data
        for p in optimizer.params:
            p.grad /= len(batch)  # The batch's loss is the mean of its rows' losses.
        optimizer.step()  # In plain descent, this is p.data -= lr * p.grad for each parameter.
    return total
