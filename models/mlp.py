"""The network: neurons, layers and a classifier, written once with Values, and its training."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from tinygrad_lite import Value, scope, sgd, sigmoid, softplus, tanh
from tinygrad_lite.support import checks
from tinygrad_lite.support.files import PathLike
from tinygrad_lite.training.descent import row_mapper
from tinygrad_lite.training.rows import Rows
from tinygrad_lite.value import Scalar

from .tables import dataset

if TYPE_CHECKING:
    from .tables.schema import Schema

MAX_PARAMETERS = 1_000_000

Activation = Callable[[Value], Value]
Seed = int | random.Random
# `sgd` runs the same network on other Values: each neuron takes its own from this iterator.
StandIns = Iterator[Value] | None


def _generator(seed: Seed) -> random.Random:
    return seed if isinstance(seed, random.Random) else random.Random(checks.integer("seed", seed))


class Neuron:
    """`activation(bias + weights · x)`. Weights start uniform in (-1, 1), and the bias at 0."""

    def __init__(self, inputs: int, seed: Seed = 0, activation: Activation | None = tanh) -> None:
        rng, inputs = _generator(seed), checks.integer("inputs", inputs, least=1)
        if not (activation is None or callable(activation)):
            raise TypeError(
                f"activation must be a function such as tanh, but is {activation!r:.40}"
            )
        self.weights = [Value(rng.uniform(-1, 1), f"w[{i}]") for i in range(inputs)]
        self.bias = Value(0.0, "b")
        self.activation = activation
        self.output_label = ""

    def __call__(self, x: Sequence[Scalar], params: StandIns = None) -> Value:
        if len(x) != len(self.weights):
            raise ValueError(f"expected {len(self.weights)} inputs, but got {len(x)}")
        if params is not None and iter(params) is not params:
            raise TypeError("params must be an iterator, for the neurons to share: iter(params)")
        *weights, bias = islice(params, len(x) + 1) if params else self.parameters()
        total = sum([w * xi for w, xi in zip(weights, x, strict=True)], bias)
        out = checks.one_value("activation", self.activation(total)) if self.activation else total
        out.label = self.output_label
        return out

    def parameters(self) -> list[Value]:
        return [*self.weights, self.bias]

    def name(self, weights: str, bias: str, output: str) -> None:
        """Set the labels that pictures show."""
        for i, weight in enumerate(self.weights):
            weight.label = f"{weights}[{i}]"
        self.bias.label, self.output_label = bias, output


class Layer:
    """Neurons side by side, all with the same inputs."""

    def __init__(
        self, inputs: int, outputs: int, seed: Seed = 0, activation: Activation | None = tanh
    ) -> None:
        rng = _generator(seed)
        self.neurons = []
        for j in range(checks.integer("outputs", outputs, least=1)):
            with scope(f"j = {j}"):
                self.neurons.append(Neuron(inputs, rng, activation))
            self.neurons[j].name(f"W[{j}]", f"b[{j}]", f"h[{j}]")

    def __call__(self, x: Sequence[Scalar], params: StandIns = None) -> list[Value]:
        outputs = []
        for j, neuron in enumerate(self.neurons):
            with scope(f"neuron {j}"):
                outputs.append(neuron(x, params))
        return outputs

    def parameters(self) -> list[Value]:
        return [p for neuron in self.neurons for p in neuron.parameters()]


class MLP:
    """A classifier: hidden layers, then one neuron whose score goes through a sigmoid.

    >>> model = MLP(inputs=2, hidden=3, seed=0)
    >>> len(model.parameters()), model([0, 0]).data
    (13, 0.5)
    """

    def __init__(
        self, inputs: int, hidden: int | Sequence[int], seed: int = 0, activation: Activation = tanh
    ) -> None:
        self.inputs, self.hidden = _sizes(inputs, hidden)
        self.seed, self.activation = checks.integer("seed", seed), activation
        self.schema: Schema | None = None  # How a CSV file becomes X and Y, if it came from one.
        rng, width = random.Random(self.seed), self.inputs
        self.layers = []
        for i, size in enumerate(self.hidden):
            with scope(self._title("hidden weights", i)):
                self.layers.append(Layer(width, size, rng, activation))
            width = size
        with scope("output weights"):
            self.output = Neuron(width, rng, activation=None)
        self.output.name("v", "c", "z")

    def _title(self, name: str, layer: int) -> str:
        return name if len(self.hidden) == 1 else f"{name} {layer + 1}"

    def features(self, x: Sequence[Scalar], params: StandIns = None) -> list[Value]:
        """The activations of the last hidden layer."""
        h: Any = x
        for i, layer in enumerate(self.layers):
            with scope(self._title("hidden layer", i)):
                h = layer(h, params)
        return list(h)

    def score(self, x: Sequence[Scalar], params: StandIns = None) -> Value:
        """The output before the sigmoid."""
        h = self.features(x, params)
        with scope("output"):
            return self.output(h, params)

    def __call__(self, x: Sequence[Scalar], params: StandIns = None) -> Value:
        """The probability that the row `x` has the label 1."""
        return sigmoid(self.score(checks.scalars("x", x), params))  # type: ignore[no-any-return]

    def row_loss(self, params: list[Value], row: Sequence[Value]) -> Value:
        """The log loss of one row, with its label last. This is the function that `sgd` gets."""
        *x, y = row
        z = self.score(x, iter(params))
        with scope("log loss"):
            loss: Value = softplus(z) - y * z  # From the score: log(sigmoid(z)) would round.
        loss.label = "loss"
        return loss

    def predictor(self, X: Rows, engine: str | None) -> Callable[[list[float]], list[float]]:
        """Compile a function from the parameters' numbers to the probability for each row."""
        count = len(self.parameters())
        columns = row_mapper(lambda params, x: [self(x, iter(params))], count, X, engine)
        return lambda numbers: columns(numbers)[0]

    def loss(self, X: Any, Y: Any) -> Value:
        """The graph of the average log loss."""
        params, losses = self.parameters(), []
        for n, (*x, y) in enumerate(dataset.labelled(X, Y, self.inputs)):
            with scope(f"row {n}"):
                with scope("inputs"):
                    row = [Value(xi, f"x[{i}]") for i, xi in enumerate(x)]
                losses.append(self.row_loss(params, [*row, Value(y, "y")]))
        mean = sum(losses[1:], losses[0]) / len(losses)
        mean.label = "loss"
        return mean

    def predict(self, X: Any, engine: str | None = None) -> list[float]:
        """The probability for each row, from compiled code and with no graph."""
        return self.predictor(dataset.features(X, self.inputs), engine)(self.numbers())

    def parameters(self) -> list[Value]:
        """The leaves: each neuron's weights and then its bias, layer by layer."""
        return [p for layer in self.layers for p in layer.parameters()] + self.output.parameters()

    def numbers(self) -> list[float]:
        """The data of the parameters."""
        return [p.data for p in self.parameters()]

    def assign(self, numbers: Sequence[float]) -> None:
        """Set the data of the parameters."""
        for p, x in list(zip(self.parameters(), numbers, strict=True)):
            p.data = x

    def zero_grad(self) -> None:
        for p in self.parameters():
            p.grad = 0.0

    def save(self, path: PathLike) -> None:
        """Write the model as JSON that restores every bit."""
        from .tables import storage

        storage.save(self, path)

    @staticmethod
    def load(path: PathLike) -> MLP:
        """Read a model that `save` wrote."""
        from .tables import storage

        return storage.load(path)

    def __repr__(self) -> str:
        return f"MLP(inputs={self.inputs}, hidden={self.hidden}, seed={self.seed})"


def _sizes(inputs: int, hidden: Any) -> tuple[int, list[int]]:
    if checks.is_sequence(hidden):
        sizes = [checks.integer(f"hidden[{i}]", n, least=1) for i, n in enumerate(hidden)]
    else:
        sizes = [checks.integer("hidden", hidden, least=1)]
    if not sizes:
        raise ValueError("hidden is empty: there must be at least one layer")
    inputs = checks.integer("inputs", inputs, least=1)
    count = sum((a + 1) * b for a, b in zip([inputs, *sizes], [*sizes, 1], strict=True))
    if count > MAX_PARAMETERS:
        raise ValueError(
            f"hidden={hidden} makes {count:,} parameters: the limit is {MAX_PARAMETERS:,}"
        )
    return inputs, sizes


class Run(NamedTuple):
    """The result of `train`, with all that it takes to repeat the run."""

    loss: float
    outputs: list[float]
    history: list[float]
    model: MLP
    rows: Rows  # X, with Y as the last column.
    start: list[float]
    params: list[float]
    settings: dict[str, Any]  # The keyword arguments of `sgd`.

    @property
    def accuracy(self) -> float:
        return dataset.accuracy(self.outputs, self.rows.columns[-1])

    def __repr__(self) -> str:
        return f"Run({self.model}, loss={self.loss}, epochs={len(self.history)})"


def train(
    model: MLP,
    X: Any,
    Y: Any,
    lr: float = 0.5,
    epochs: int = 2000,
    *,
    batch_size: int | None = None,
    engine: str | None = None,
) -> Run:
    """Train `model` in place, by gradient descent. A run that fails leaves it as it was.

    Mini-batches are shuffled from the model's seed. With `engine="eager"`, `sgd` runs the plain
    loop of forward, `backward()` and update that is in tinygrad_lite/training/plain.py.
    """
    rows, start = dataset.labelled(X, Y, model.inputs), model.numbers()
    settings: dict[str, Any] = {
        "lr": lr, "epochs": epochs, "batch_size": batch_size, "seed": model.seed, "engine": engine,
    }  # fmt: skip
    fit = sgd(model.row_loss, start, rows, **settings)
    outputs = model.predictor(dataset.split(rows)[0], engine)(fit.params)
    model.assign(fit.params)
    return Run(fit.loss, outputs, fit.history, model, rows, start, fit.params, settings)


def train_network(
    X: Any,
    Y: Any,
    hidden: int | Sequence[int],
    seed: int,
    lr: float,
    epochs: int,
    engine: str | None = None,
) -> tuple[float, list[float]]:
    """Train a new network from `seed`, and return its loss and its output for each row.

    >>> X, Y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> loss, outputs = train_network(X, Y, hidden=3, seed=0, lr=0.5, epochs=2000)
    >>> round(loss, 6), [round(p) for p in outputs]
    (0.003277, [0, 1, 1, 0])
    """
    table = dataset.features(X)
    run = train(MLP(len(table.columns), hidden, seed), table, Y, lr, epochs, engine=engine)
    return run.loss, run.outputs
