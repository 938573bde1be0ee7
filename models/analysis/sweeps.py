"""sweep: train from many seeds, and group the runs by where they end."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from tinygrad_lite.support import checks, threads
from tinygrad_lite.support.progress import Progress
from tinygrad_lite.support.words import some
from tinygrad_lite.training import Descent, Rows, Settings

from .. import measures, training
from ..mlp import MLP
from ..tables import dataset

if TYPE_CHECKING:
    from concurrent.futures import Executor

MAX_SEEDS = 100_000
TASKS = 32  # At least this many, where there are seeds enough, so that no worker waits for long.
SEEDS_PER_TASK = 100
CURVE_POINTS = 120
# Two runs end in one minimum if their losses are this close, and they get the same rows wrong.
SAME_LOSS, SAME_LOSS_RELATIVE, SAME_ROWS = 0.02, 0.1, 0.02


class Ending(NamedTuple):
    """Where one seed ended. If it diverged, its loss is NaN."""

    seed: int
    loss: float
    wrong: list[int]
    params: list[float]
    curve: Sequence[float]  # The loss after each of Sweep.epochs.


class Minimum(NamedTuple):
    """Runs that ended alike. The loss and the wrong rows are those of `seed`."""

    seed: int
    loss: float
    wrong: list[int]
    seeds: list[int]

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.seeds)


class Sweep:
    """The result of `sweep`. It prints as a table."""

    def __init__(self, model: MLP, rows: Rows, epochs: list[int], endings: list[Ending]) -> None:
        self.model, self.rows, self.epochs, self.endings = model, rows, epochs, endings
        self.seeds = [ending.seed for ending in endings]
        self.losses = [ending.loss for ending in endings]
        self.diverged = [ending.seed for ending in endings if math.isnan(ending.loss)]
        unit = measures.spread(model.head, rows.columns[-1]) ** 2
        self.minima = _group([e for e in endings if not math.isnan(e.loss)], len(rows), unit)

    def commonest(self, count: int) -> list[Minimum]:
        """The minima that most runs ended in, from the lowest loss up."""
        chosen = sorted(self.minima, key=lambda m: -m.count)[:count]
        return [m for m in self.minima if m in chosen]

    def __repr__(self) -> str:
        lines = ["runs      loss   seed  rows wrong or undecided"]
        common = self.commonest(12)
        for m in common:
            lines.append(f"{m.count:4}  {m.loss:8.3g}  {m.seed:5}  {some(m.wrong) or 'none'}")
        if rest := [m for m in self.minima if m not in common]:
            span = f"losses from {rest[0].loss:.3g} to {rest[-1].loss:.3g}"
            runs = sum(m.count for m in rest)
            lines.append(f"{runs:4}  in {len(rest)} rarer minima, with {span}")
        if self.diverged:
            lines.append(f"{len(self.diverged):4}  diverged: seeds {some(self.diverged)}")
        return "\n".join(lines)


def sweep(
    X: Any,
    Y: Any,
    hidden: int | Sequence[int] = 3,
    seeds: Iterable[int] = range(100),
    lr: float | Callable[[int], float] | None = None,
    epochs: int = 2000,
    *,
    classes: int = 2,
    regression: bool = False,
    batch_size: int | None = None,
    optimizer: Callable[..., Any] | None = None,
    weight_decay: float = 0.0,
    engine: str | None = None,
    executor: Executor | None = None,
) -> Sweep:
    """Train a new `MLP` from each seed, on every core or else on `executor`.

    >>> result = sweep([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], hidden=2, seeds=range(100))
    >>> sum(loss > 0.1 for loss in result.losses)
    37
    """
    table = dataset.features(X)
    model = MLP(len(table.columns), hidden, classes=classes, regression=regression)
    settings = training.settings_for(
        model,
        lr=lr,
        epochs=epochs,
        batch_size=batch_size,
        optimizer=optimizer,
        weight_decay=weight_decay,
        engine=engine,
    )
    rows = dataset.labelled(table, Y, model.head)
    return sweep_on(model, rows, settings, seeds=seeds, executor=executor)


def sweep_on(
    model: MLP, rows: Rows, settings: Settings, *, seeds: Any, executor: Executor | None = None
) -> Sweep:
    """`sweep`, for rows that are prepared already, and networks of the shape of `model`."""
    seeds, trainer = _checked(seeds), _Trainer(model, rows, settings)
    with Progress(len(seeds), "seed") as progress:
        if executor:
            endings = _on_executor(trainer, seeds, executor, progress)
        else:
            endings = _on_threads(trainer, seeds, progress)
    return Sweep(model, rows, trainer.marks, endings)


class _Trainer:
    """The network is compiled once, and only its starting numbers change."""

    def __init__(self, model: MLP, rows: Rows, settings: Settings) -> None:
        self.model, self.rows, self.settings = model, rows, settings
        self.marks = spaced_epochs(settings.epochs, CURVE_POINTS)
        loss = training.traced_loss(model, settings.engine)
        self.descent = Descent(loss, rows, settings, cores=1)
        self.outputs = training.predictor(model, dataset.split(rows)[0], settings.engine)
        self.outputs(model.numbers())  # So it is compiled here, and not by each thread.
        self.stopped = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _Trainer, (self.model, self.rows, self.settings)

    def _check_stopped(self, steps: int) -> None:
        if self.stopped:
            raise InterruptedError

    def ending(self, seed: int) -> Ending:
        start = self.model.start(seed)
        try:
            params, loss, history = self.descent.run(start, seed, self._check_stopped)
        except FloatingPointError:
            return Ending(seed, math.nan, [], params=[], curve=[])
        wrong = measures.wrong_rows(self.model.head, self.outputs(params), self.rows.columns[-1])
        history.append(loss)
        return Ending(seed, loss, wrong, params=params, curve=[history[k] for k in self.marks])

    def endings(self, seeds: list[int]) -> list[Ending]:
        return [self.ending(seed) for seed in seeds]


def _on_threads(trainer: _Trainer, seeds: list[int], progress: Progress) -> list[Ending]:
    found: dict[int, Ending] = {}
    tasks, caller = enumerate(seeds), threading.current_thread()

    def work() -> None:
        for i, seed in tasks:
            found[i] = trainer.ending(seed)
            if threading.current_thread() is caller:
                progress.advance(len(found) - progress.done)

    try:  # Only machine code can run on several cores at once.
        in_python = trainer.settings.engine in ("eager", "python")
        threads.together(work, 1 if in_python else min(threads.cores(), len(seeds)), join_in=True)
    finally:
        trainer.stopped = True
    return [found[i] for i in range(len(seeds))]


def _on_executor(
    trainer: _Trainer, seeds: list[int], executor: Executor, progress: Progress
) -> list[Ending]:
    size = min(SEEDS_PER_TASK, math.ceil(len(seeds) / TASKS))
    futures, endings = [], []
    try:
        for start in range(0, len(seeds), size):
            futures.append(executor.submit(trainer.endings, seeds[start : start + size]))
        for future in futures:
            while not future.done():  # On Windows, a wait with no timeout does not hear Ctrl-C.
                time.sleep(0.01)
            endings += future.result()
            progress.advance(len(endings) - progress.done)
    finally:
        for future in futures:
            future.cancel()
    return endings


def _checked(seeds: Any) -> list[int]:
    if not checks.is_sequence(seeds):
        raise TypeError(f"seeds must be a sequence such as range(100), but is {seeds!r:.40}")
    found = [checks.integer(f"seeds[{i}]", s) for i, s in enumerate(islice(seeds, MAX_SEEDS + 1))]
    if not 0 < len(found) <= MAX_SEEDS:
        raise ValueError(f"seeds must hold from 1 to {MAX_SEEDS:,} seeds")
    return found


def spaced_epochs(epochs: int, steps: int) -> list[int]:
    """Epochs from 0 to the last, in even steps on a logarithmic axis."""
    return sorted({round((epochs + 1) ** (i / steps)) - 1 for i in range(steps + 1)})


def _group(endings: list[Ending], rows: int, unit: float) -> list[Minimum]:
    """From the lowest loss up, each run joins the first group whose best run it is like."""
    groups: list[tuple[float, set[int], list[Ending]]] = []
    first_in_reach = 0
    for ending in sorted(endings, key=lambda ending: ending.loss):
        while first_in_reach < len(groups) and groups[first_in_reach][0] < ending.loss:
            first_in_reach += 1
        for _, wrong, members in groups[first_in_reach:]:
            if len(wrong.symmetric_difference(ending.wrong)) <= SAME_ROWS * rows:
                members.append(ending)
                break
        else:
            reach = ending.loss + max(SAME_LOSS * unit, SAME_LOSS_RELATIVE * ending.loss)
            groups.append((reach, set(ending.wrong), [ending]))
    firsts = [(min(members), sorted(e.seed for e in members)) for _, _, members in groups]
    minima = [Minimum(first.seed, first.loss, first.wrong, seeds) for first, seeds in firsts]
    return sorted(minima, key=lambda minimum: minimum.loss)
