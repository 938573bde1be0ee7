"""sgd: gradient descent on any loss, on any engine. The loop itself reads best in plain.py."""

from __future__ import annotations

import functools
import math
import random
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from ..compiler import engines
from ..compiler.backend import Epochs, Job, Loop
from ..compiler.trace import Program, trace_faithfully
from ..ops import Rule
from ..support import checks, threads
from ..support.progress import Progress
from ..transforms.tape import Tape, TraceError
from ..value import Value
from . import plain
from .freshness import Freshness
from .optimizers import Optimizer, Schedule, Update, checked_lr, rate
from .parameters import Parameters
from .rows import Rows, as_rows
from .rowwise import Loss

MAX_EPOCHS = 10_000_000  # Each keeps a number in the history.
MOST_DRAWS = 1_000_000  # Random numbers held at once, when an epoch needs fewer.


class Settings(NamedTuple):
    """The keyword arguments of `sgd`."""

    lr: float | Schedule
    epochs: int
    batch_size: int | None = None
    seed: int = 0
    engine: str | None = None
    optimizer: Rule | None = None
    weight_decay: float = 0.0

    def checked(self) -> Settings:
        engines.check(self.engine)
        if checks.integer("epochs", self.epochs, least=0) > MAX_EPOCHS:
            raise ValueError(f"epochs is {self.epochs:,}, and the limit is {MAX_EPOCHS:,}")
        size = self.batch_size
        return Settings(
            lr=checked_lr(self.lr),
            engine=self.engine,
            optimizer=self.optimizer,
            epochs=int(self.epochs),
            batch_size=None if size is None else checks.integer("batch_size", size, least=1),
            seed=checks.integer("seed", self.seed),
            weight_decay=Update(self.optimizer, self.weight_decay).weight_decay,
        )


class Fit(NamedTuple):
    """The result of `sgd`."""

    params: Any
    loss: float  # The mean over all rows, after the last step.
    history: list[float]  # Each epoch's loss, before its step.

    def __repr__(self) -> str:
        params = repr(self.params)
        shown = params if len(params) <= 200 else f"{params[:200]}..."
        return f"Fit(params={shown}, loss={self.loss}, epochs={len(self.history)})"


def sgd(
    loss: Callable[[Any, Any], Any],
    params: Any,
    rows: Any,
    *,
    lr: float | Schedule,
    epochs: int,
    batch_size: int | None = None,
    seed: int = 0,
    engine: str | None = None,
    optimizer: Rule | None = None,
    weight_decay: float = 0.0,
) -> Fit:
    """Descend on the mean of `loss(params, row)` over the rows. `params` is left as it is.

    `params` holds numbers in lists, tuples, dicts and arrays, or objects with `parameters()`.
    Each step uses all rows, or `batch_size` of them in an order that is shuffled from `seed`.

    >>> def squared_error(params, row):
    ...     return (params["slope"] * row[0] - row[1]) ** 2
    >>> fit = sgd(squared_error, {"slope": 0.0}, [[1, 2], [2, 4]], lr=0.1, epochs=100)
    >>> round(fit.params["slope"], 9)
    2.0
    """
    checks.function("loss", loss)
    table = as_rows("rows", rows)
    settings = Settings(
        lr, epochs, batch_size, seed, engine=engine, optimizer=optimizer, weight_decay=weight_decay
    ).checked()
    function = Loss(loss, params, len(table.columns), engine, as_arrays=checks.is_array(rows))
    fit = Descent(function, table, settings).fit(function.parameters.numbers)
    trained = Parameters(function.latest_copy()) if engine == "eager" else function.parameters
    return fit._replace(params=trained.with_numbers(fit.params))


class Descent:
    """A loss that is compiled for one table, ready to descend from any start.

    Its settings must have been `checked`.
    """

    def __init__(self, loss: Loss, rows: Rows, settings: Settings, cores: int = 0) -> None:
        self.loss, self.rows, self.settings = loss, rows, settings
        self.batch = min(len(rows), self.settings.batch_size or len(rows))
        self.batches = math.ceil(len(rows) / self.batch)  # In each epoch.
        self.cores = cores or threads.cores()
        self.update = Update(settings.optimizer, settings.weight_decay)
        if loss.engine != "eager":
            gradient, self.is_exact = loss.first_gradient
            self.loop = self._compile(gradient)

    def _compile(self, gradient: Program) -> Loop:
        plain_rule = self.settings.optimizer is None and not self.update.weight_decay
        update = _plain_update() if plain_rule else _traced(self.update)
        back_end, (gradient, update) = engines.choose(self.loss.engine, gradient, update)
        sizes = {"batch": self.batch, "threads": self.cores}
        job = Job(gradient, update, self.rows, takes_steps=self.settings.epochs > 0, **sizes)
        return back_end.loop(job)

    @functools.cached_property
    def exact_loop(self) -> Loop:
        return self._compile(self.loss.exact_gradient)

    def fit(self, start: Sequence[float]) -> Fit:
        """Descend from a flat list of numbers, with a progress bar."""
        unit = "epoch" if self.batches == 1 else "step"
        with Progress(self.settings.epochs * self.batches, unit) as progress:
            numbers, loss, history = self.run(start, self.settings.seed, progress.advance)
        return Fit(numbers, loss, history.tolist())

    def run(
        self, start: Sequence[float], seed: int, advance: Callable[[int], None] = lambda steps: None
    ) -> tuple[list[float], float, array[float]]:
        """Return the last numbers, their loss, and the history. `advance` hears of the steps."""
        rng = random.Random(seed) if self.batches > 1 else None
        descend = self._eagerly if self.loss.engine == "eager" else self._compiled
        numbers, loss, history = descend(start, rng, advance)
        if not (math.isfinite(loss) and all(map(math.isfinite, numbers))):
            self._diverged(numbers, "after", self.settings.epochs)
        return numbers, loss, history

    def _draws(self, rng: random.Random, epochs: int) -> array[int]:
        return array("I", rng.randbytes(4 * len(self.rows) * epochs))

    def _eagerly(
        self, start: Sequence[float], rng: random.Random | None, advance: Callable[[int], None]
    ) -> tuple[list[float], float, array[float]]:
        from ..compiler.python import shuffle

        settings, rows, history = self.settings, list(self.rows), array("d")
        leaves, call = self.loss.on_values(start)
        optimizer = Optimizer(
            leaves or [Value(0)], settings.lr, settings.optimizer, settings.weight_decay
        )
        order, check = array("I", range(len(rows))), Freshness(self.loss.parameters.found, leaves)

        def row_loss(row: plain.Row) -> Value:
            return check.of(lambda: call(row)[0]) if check.rows_to_check else call(row)[0]

        def batches() -> Iterator[list[tuple[float, ...]]]:
            picks = shuffle(order, self._draws(rng, 1)) if rng else order
            for first in range(0, len(rows), self.batch):
                yield [rows[i] for i in picks[first : first + self.batch]]
                advance(1)

        for epoch in range(1, settings.epochs + 1):
            history.append(plain.epoch(row_loss, batches(), optimizer) / len(rows))
            if epoch == 1:  # It has met every row.
                check.callers_untouched()
            if not (math.isfinite(history[-1]) and all(math.isfinite(p.data) for p in leaves)):
                self._diverged([], "in", epoch)
        loss = sum(row_loss(row).data for row in rows) / len(rows)
        return [p.data for p in leaves], loss, history

    def _compiled(
        self, start: Sequence[float], rng: random.Random | None, advance: Callable[[int], None]
    ) -> tuple[list[float], float, array[float]]:
        loop, lr, history = self.loop, self.settings.lr, array("d")
        state = [array("d", start), *[array("d", [x]) * len(start) for x in self.update.start]]
        order = array("I", range(len(self.rows)) if rng else ())
        at_once = max(1, min(loop.steps_at_once // self.batches, MOST_DRAWS // max(1, len(order))))
        for done in range(0, self.settings.epochs, at_once):
            count = min(at_once, self.settings.epochs - done)
            steps = range(done * self.batches, (done + count) * self.batches)
            epochs = Epochs(
                picks=loop.shuffle(order, self._draws(rng, count)) if rng else None,
                rates=array("d", [rate(lr, step) for step in steps] if callable(lr) else [lr]),
                history=array("d", [0.0]) * count,
            )
            if callable(lr) and not self.loss.outside.is_unchanged():
                raise TraceError(
                    'the schedule changes something that the loss reads: use engine="eager"'
                )
            step = 0
            while step < len(steps):
                wanted = range(step, min(step + loop.steps_at_once, len(steps)))
                step, loss = loop.run(state, epochs, wanted)
                advance(step - wanted.start)
                if step < wanted.stop:
                    if self.is_exact or loop is not self.loop or not math.isfinite(loss):
                        self._diverged(state[0], "in", done + step // self.batches + 1)
                    loop = self.exact_loop  # The NaN may come from a branch that was not taken.
            history += epochs.history
        return state[0].tolist(), loop.loss(state[0]), history

    def _diverged(self, numbers: Sequence[float], when: str, epoch: int) -> NoReturn:
        if self.loss.engine != "eager" and self.loss.program.index_errors:
            self.loss.columns(numbers, self.rows)  # A bad index shows as NaN. This names it.
        lr = self.settings.lr
        smaller = "a smaller lr" if callable(lr) else f"an lr below {lr:g}"
        advice = f"try {smaller}, or " if epoch > 1 or self.batches > 1 else ""
        raise FloatingPointError(
            f"the loss or a parameter stopped being finite {when} epoch {epoch}: "
            f"{advice}look at one row's loss with find_nonfinite"
        )


def _traced(update: Update) -> Program:
    """See `Job.update`."""
    tape = Tape(4 + len(update.start))
    lr, scale, p, total, *state = tape.inputs
    program, _ = trace_faithfully(tape, lambda: update(p, total * scale, lr, state), [update.rule])
    if program.index_errors:
        raise ValueError('an optimiser that uses pick needs engine="eager"')
    return program._replace(parameters=2)


@functools.cache
def _plain_update() -> Program:
    return _traced(Update(None, 0.0))
