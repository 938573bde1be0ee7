"""sgd: one training loop, for any loss, on any engine. The plain loop itself is in loops.py."""

from __future__ import annotations

import functools
import math
import random
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

from ..compiler import engines
from ..compiler.trace import Program, trace, with_gradient
from ..support import checks
from ..support.progress import Progress
from ..value import Value, topological_order
from . import plain
from .plain import RowFunction
from .rows import Rows, as_rows

RowOutputs = Callable[[list[Value], list[Value]], list[Value]]

MOST_DRAWS = 1_000_000  # Random numbers held at once, when an epoch needs fewer.


class Fit(NamedTuple):
    """The result of `sgd`."""

    params: list[float]
    loss: float  # The mean over all rows, after the last step.
    history: list[float]  # Each epoch's loss, before its step.

    def __repr__(self) -> str:
        return f"Fit(params={self.params}, loss={self.loss}, epochs={len(self.history)})"


def sgd(
    loss: RowFunction,
    params: Any,
    rows: Any,
    *,
    lr: float,
    epochs: int,
    batch_size: int | None = None,
    seed: int = 0,
    engine: str | None = None,
) -> Fit:
    """Descend on the mean of `loss(params, row)` over the rows. `params` is left as it is.

    Each step uses all rows, or `batch_size` of them in an order that is shuffled from `seed`.

    >>> def squared_error(params, row):
    ...     return (params[0] * row[0] - row[1]) ** 2
    >>> fit = sgd(squared_error, [0.0], [[1, 2], [2, 4]], lr=0.1, epochs=100)
    >>> round(fit.params[0], 9)
    2.0
    """
    checks.function("loss", loss)
    params, table = checks.sequence("params", params), as_rows("rows", rows)
    values = [
        checks.finite(f"params[{i}]", p.data if isinstance(p, Value) else p)
        for i, p in enumerate(params)
    ]
    lr, epochs = checks.positive("lr", lr), checks.integer("epochs", epochs, least=0)
    if engine == "eager":  # The compiled engines refuse any Value from outside.
        _check_uses_its_own(loss, params, values, table)
    descent = Descent(loss, len(values), table, batch_size, engine)
    history: list[float] = []

    def note(losses: array[float]) -> None:
        history.extend(losses.tolist())
        progress.advance(len(losses))

    with Progress(epochs, "epoch") as progress:
        final = descent.run(values, lr, epochs, checks.integer("seed", seed), note)
    return Fit(values, final, history)


def _check_uses_its_own(
    loss: RowFunction, params: list[Any], values: list[float], table: Rows
) -> None:
    """A loss that reads the caller's Values, not its first argument, would train nothing."""
    if callers := {p for p in params if isinstance(p, Value)}:
        result = loss([Value(x) for x in values], [Value(x) for x in table[0]])
        if callers.intersection(topological_order(checks.one_value("loss", result))):
            raise TypeError(
                "loss closes over a Value of params, which sgd never changes: compute with the "
                "list that loss gets as its first argument"
            )


class Descent:
    """A loss that is traced and compiled for one table, ready to descend from any start."""

    def __init__(
        self,
        loss: RowFunction,
        parameters: int,
        table: Rows,
        batch_size: int | None = None,
        engine: str | None = None,
        threads: int = 0,  # At most; 0 is one for each core.
    ) -> None:
        engines.check(engine)
        self.rows = rows = len(table)
        self.batch = (
            rows if batch_size is None else min(rows, checks.integer("batch_size", batch_size, 1))
        )
        self.new_loop = _loop_maker(loss, parameters, table, self.batch, engine, threads)
        self.loop = self.new_loop() if self.batch == rows else None  # Shuffling would change it.

    def run(
        self,
        values: list[float],
        lr: float,
        epochs: int,
        seed: int = 0,
        note: Callable[[array[float]], None] = lambda losses: None,
    ) -> float:
        """Move `values` in place, and return the final loss. `note` gets the history, in pieces."""
        rng = random.Random(seed) if self.batch < self.rows else None
        loop = self.loop or self.new_loop()
        chunk = min(loop.chunk, 1 + MOST_DRAWS // self.rows) if rng else loop.chunk
        for done in range(0, epochs, chunk):
            count = min(chunk, epochs - done)
            draws = array("I", rng.randbytes(4 * self.rows * count)) if rng else None
            losses = loop.epochs(values, lr, count, draws)
            if not math.isfinite(sum(losses)):
                for epoch, loss in enumerate(losses, done + 1):
                    _check_finite(loss, "in", epoch, lr)
            note(losses)
        final: float = loop.loss(values)
        _check_finite(final, "after", epochs, lr)
        return final


def _loop_maker(
    loss: RowFunction, parameters: int, table: Rows, batch: int, engine: str | None, threads: int
) -> Callable[[], Any]:
    if engine == "eager":
        return lambda: plain.Loop(functools.partial(plain.eager_sums, loss), table, batch, chunk=1)
    program = _trace(lambda p, row: [checks.one_value("loss", loss(p, row))], parameters, table)
    # The rules of a custom operation may read a global that has changed, so run them anew.
    differentiate = with_gradient if program.custom_ops() else _known_gradients
    engine, program = engines.choose(engine, differentiate(program, parameters))
    back_end = engines.back_end(engine)
    if engine == "native":
        return lambda: back_end.Loop(program, parameters, table, batch, threads)
    sums = back_end.summer(program, parameters)
    chunk = 1 + 1_000_000 // (len(table) * (len(program.code) + 1))
    return lambda: plain.Loop(sums, table, batch, chunk)


def row_mapper(
    f: RowOutputs, parameters: int, table: Rows, engine: str | None = None
) -> Callable[[list[float]], list[list[float]]]:
    """Compile `f(params, row)`. The result gives, for some parameters, a column for each output."""

    def eagerly(values: list[float]) -> list[list[float]]:
        params = [Value(x) for x in values]
        rows = [[y.data for y in f(params, [Value(x) for x in row])] for row in table]
        return [list(column) for column in zip(*rows, strict=True)]

    engines.check(engine)
    if engine == "eager":
        return eagerly
    engine, program = engines.choose(engine, _trace(f, parameters, table))
    return engines.back_end(engine).mapper(program, parameters, table)  # type: ignore[no-any-return]


_known_gradients = functools.lru_cache(maxsize=32)(with_gradient)


def _trace(f: RowOutputs, parameters: int, table: Rows) -> Program:
    def on_one_row(inputs: list[Any]) -> list[Value]:
        return f(inputs[:parameters], inputs[parameters:])

    return trace(on_one_row, parameters + len(table.columns))


def _check_finite(loss: float, when: str, epoch: int, lr: float) -> None:
    if not math.isfinite(loss):
        advice = f"try an lr below {lr:g}, or " if epoch > 1 else ""
        raise FloatingPointError(
            f"the loss or a parameter stopped being finite {when} epoch {epoch}: "
            f"{advice}look at one row's loss with find_nonfinite"
        )
