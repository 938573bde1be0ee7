"""Training an MLP and applying it, with compiled code."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tinygrad_lite import momentum, ops
from tinygrad_lite.training import Descent, Loss, RowFunction, Rows, Settings

from . import heads, measures
from .blueprint import Blueprint
from .heads import Output
from .tables import dataset, raw

if TYPE_CHECKING:
    from .mlp import MLP

LR, REGRESSION_LR, OPTIMIZER_LR = 0.5, 0.25, 0.01


class Score(NamedTuple):
    """How well a trained model does on some rows."""

    rows: int
    loss: float
    quality: float  # The accuracy or, for regression, the rmse.
    baseline: float  # The same for the commonest class of the training rows, or their mean.


class Run(NamedTuple):
    """The result of `train`, with all that it takes to repeat the run."""

    loss: float
    outputs: list[Output]
    history: list[float]
    model: MLP
    rows: Rows  # The network's inputs, with the number to learn as the last column.
    start: list[float]
    params: list[float]
    settings: Settings

    @property
    def accuracy(self) -> float:
        """The share of rows whose likeliest class is the right one."""
        if not self.model.head.classes:
            raise AttributeError("regression has no accuracy: look at .rmse")
        return self.score().quality

    @property
    def rmse(self) -> float:
        """The root of the mean squared error, in the label's own units."""
        if self.model.head.classes:
            raise AttributeError("only regression has an rmse: look at .accuracy")
        return self.score().quality

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the commonest class, or the rmse of the mean."""
        return self.score().baseline

    @property
    def labels(self) -> Sequence[float]:
        """What `outputs` should be."""
        return labels_of(self.model, self.rows)

    def score(self, rows: Rows | None = None) -> Score:
        """The result on the training rows, or on others that are prepared as they are."""
        model, head, engine = self.model, self.model.head, self.settings.engine
        loss, outputs, labels = self.loss, self.outputs, self.labels
        blind_guess = measures.blind_guess(head, labels)
        if rows is not None:
            loss = sum(traced_loss(model, engine).columns(self.params, rows)[0]) / len(rows)
            outputs = predictor(model, dataset.split(rows)[0], engine)(self.params)
            labels = labels_of(model, rows)
        quality = measures.quality(head, list(map(head.guess, outputs)), labels)
        baseline = measures.quality(head, [blind_guess] * len(labels), labels)
        return Score(len(labels), loss, quality, baseline)

    def __repr__(self) -> str:
        return f"Run({self.model}, loss={self.loss}, epochs={len(self.history)})"


def train(
    model: MLP,
    X: Any,
    Y: Any,
    lr: float | Callable[[int], float] | None = None,
    epochs: int = 2000,
    *,
    batch_size: int | None = None,
    optimizer: Callable[..., Any] | None = None,
    weight_decay: float = 0.0,
    engine: str | None = None,
) -> Run:
    """Train `model` in place, by gradient descent. A run that fails leaves it as it was.

    `lr` is 0.5 for classes, unless it is given, and less for regression or with an optimiser.
    Mini-batches are shuffled from the model's seed. With `engine="eager"`, `sgd` runs the plain
    loop of forward, `backward()` and update that is in tinygrad_lite/training/plain.py.
    """
    settings = settings_for(
        model,
        lr=lr,
        epochs=epochs,
        batch_size=batch_size,
        optimizer=optimizer,
        weight_decay=weight_decay,
        engine=engine,
    )
    run = train_on(model, raw.labelled(model, X, Y), settings)
    if not (model.schema or model.names):
        model.names = raw.names_of(X)
    return run


def settings_for(model: MLP, lr: Any, **others: Any) -> Settings:
    """The keyword arguments of `sgd`, with the model's seed and a learning rate that suits it."""
    lr = _default_lr(model, others["optimizer"]) if lr is None else lr
    return Settings(lr, seed=model.seed, **others).checked()


def _default_lr(model: MLP, optimizer: Any) -> float:
    # The squared error curves more steeply with each unit that feeds the output.
    plain = LR if model.head.classes else REGRESSION_LR / (model.hidden[-1] + 1)
    if isinstance(optimizer, momentum):  # Its velocity adds up 1 / (1 - beta) gradients.
        return plain * (1 - optimizer.beta)
    return plain if optimizer is None else OPTIMIZER_LR


def train_on(model: MLP, rows: Rows, settings: Settings) -> Run:
    """`train`, for rows that are prepared already."""
    start, traced = model.numbers(), _traced(model, settings.engine)
    fit = Descent(traced.loss, rows, settings).fit(start)
    outputs = _predictor(model, traced.output, dataset.split(rows)[0])(fit.params)
    model.assign(fit.params)
    return Run(
        fit.loss, outputs, fit.history, model, rows=rows, start=start, params=fit.params,
        settings=settings,
    )  # fmt: skip


def network(model: MLP) -> MLP:
    """A model with the same parameters, which takes prepared inputs in place of raw rows."""
    bare = copy.copy(model)
    bare.schema = bare.names = None
    return bare


def traced_loss(model: MLP, engine: str | None) -> Loss:
    """The loss of one prepared row, for any numbers in the place of the parameters."""
    return _traced(model, engine).loss


class Traced:
    """A model's two functions of a row. Each is traced when it is first needed."""

    def __init__(self, model: MLP, engine: str | None) -> None:
        kind, self.model = type(model), network(model)
        self.loss = Loss(kind.row_loss, self.model, model.inputs + 1, engine)
        self.output = RowFunction(kind.__call__, self.model, model.inputs, engine)


@functools.lru_cache(maxsize=8)
def traced_plain(plan: Blueprint, engine: str | None) -> Traced:
    head = heads.arguments(plan.head.classes)
    return Traced(plan.build(plan.inputs, plan.hidden, 0, plan.activation, **head), engine)


def _traced(model: MLP, engine: str | None) -> Traced:
    """Plain models of one shape share their traces, which take longer than a small run does."""
    plan = model.blueprint()
    if plan and plan.activation in ops.TABLE.values():
        return traced_plain(plan, engine)
    return Traced(model, engine)


def predictor(model: MLP, X: Rows, engine: str | None) -> Callable[[list[float]], list[Output]]:
    """Compile a function from the parameters' numbers to the output for each prepared row."""
    return _predictor(model, _traced(model, engine).output, X)


def _predictor(model: MLP, function: RowFunction, X: Rows) -> Callable[[list[float]], list[Output]]:
    def outputs(numbers: list[float]) -> list[Output]:
        columns = function.columns(numbers, X)
        if len(columns) > 1:
            return list(map(list, zip(*columns, strict=True)))
        return _in_label_units(model, columns[0])  # type: ignore[return-value]

    return outputs


def labels_of(model: MLP, rows: Rows) -> Sequence[float]:
    """The labels of prepared rows, in the units of the model's outputs."""
    return _in_label_units(model, rows.columns[-1])


def _in_label_units(model: MLP, numbers: Sequence[float]) -> Sequence[float]:
    return list(map(model.schema.label.unscaled, numbers)) if model.schema else numbers
