"""The network: neurons, layers and a classifier, written once with Values, and its training."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tinygrad_lite import Scalar, Value, scope, sigmoid, softplus, tanh
from tinygrad_lite.support import checks
from tinygrad_lite.support.files import PathLike
from tinygrad_lite.training import Descent, Loss, RowFunction, Rows, Settings

from .tables import dataset

if TYPE_CHECKING:
    from .tables.schema import Schema

MAX_PARAMETERS = 1_000_000
NAMES_ITS_SCOPES = True  # So record() adds none for the calls and loops in this file.

Activation = Callable[[Value], Value]
Seed = int | random.Random | None  # With None, the weights come from the module `random`.


def _generator(seed: Seed) -> Any:
    if seed is None or isinstance(seed, random.Random):
        return seed or random
    return random.Random(checks.integer("seed", seed))


class Module:
    """Anything with parameters."""

    def parameters(self) -> list[Value]:
        raise NotImplementedError

    def zero_grad(self) -> None:
        for p in self.parameters():
            p.grad = 0.0


class Neuron(Module):
    """`activation(bias + weights · x)`. Weights start uniform in (-1, 1), and the bias at 0."""

    def __init__(
        self, inputs: int, seed: Seed = None, activation: Activation | None = tanh
    ) -> None:
        rng, inputs = _generator(seed), checks.integer("inputs", inputs, least=1)
        if activation is not None:
            checks.function("activation", activation)
        self.weights = [Value(rng.uniform(-1, 1), f"w[{i}]") for i in range(inputs)]
        self.bias = Value(0.0, "b")
        self.activation = activation
        self.output_label = ""

    def __call__(self, x: Sequence[Scalar]) -> Value:
        if len(x) != len(self.weights):
            raise ValueError(f"expected {len(self.weights)} inputs, but got {len(x)}")
        total = sum([w * xi for w, xi in zip(self.weights, x, strict=True)], self.bias)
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


class Layer(Module):
    """Neurons side by side, all with the same inputs. Pictures show it under its `name`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        seed: Seed = None,
        activation: Activation | None = tanh,
        *,
        name: str = "layer",
    ) -> None:
        shared = None if seed is None else _generator(seed)
        self.name, self.neurons = name, list[Neuron]()
        with scope(name.replace("layer", "weights")):
            for j in range(checks.integer("outputs", outputs, least=1)):
                with scope(f"j = {j}"):
                    self.neurons.append(Neuron(inputs, shared, activation))
                self.neurons[j].name(f"W[{j}]", f"b[{j}]", f"h[{j}]")

    def __call__(self, x: Sequence[Scalar]) -> list[Value]:
        outputs = []
        with scope(self.name):
            for j, neuron in enumerate(self.neurons):
                with scope(f"neuron {j}"):
                    outputs.append(neuron(x))
        return outputs

    def parameters(self) -> list[Value]:
        return [p for neuron in self.neurons for p in neuron.parameters()]


class MLP(Module):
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
        for i, size in enumerate(self.hidden, 1):
            name = "hidden layer" if len(self.hidden) == 1 else f"hidden layer {i}"
            self.layers.append(Layer(width, size, rng, activation, name=name))
            width = size
        with scope("output weights"):
            self.output = Neuron(width, rng, activation=None)
        self.output.name("v", "c", "z")

    def features(self, x: Sequence[Scalar]) -> list[Value]:
        """The activations of the last hidden layer."""
        h: Any = x
        for layer in self.layers:
            h = layer(h)
        return list(h)

    def score(self, x: Sequence[Scalar]) -> Value:
        """The output before the sigmoid."""
        h = self.features(x)
        with scope("output"):
            return self.output(h)

    def __call__(self, x: Sequence[Scalar]) -> Value:
        """The probability that the row `x` has the label 1."""
        return sigmoid(self.score(checks.scalars("x", x)))

    def row_loss(self, row: Sequence[Scalar]) -> Value:
        """The log loss of one row, with its label last."""
        *x, y = row
        z = self.score(x)
        with scope("log loss"):
            loss = softplus(z) - y * z  # From the score: log(sigmoid(z)) would round.
        loss.label = "loss"
        return loss

    def loss(self, X: Any, Y: Any) -> Value:
        """The graph of the average log loss."""
        losses = []
        for n, (*x, y) in enumerate(dataset.labelled(X, Y, self.inputs)):
            with scope(f"row {n}"):
                with scope("inputs"):
                    row = [Value(xi, f"x[{i}]") for i, xi in enumerate(x)]
                losses.append(self.row_loss([*row, Value(y, "y")]))
        mean = sum(losses[1:], losses[0]) / len(losses)
        mean.label = "loss"
        return mean

    def traced_loss(self, engine: str | None) -> Loss:
        """`row_loss`, for any numbers in the place of the parameters."""
        return Loss(type(self).row_loss, self, self.inputs + 1, engine)

    def predictor(self, X: Rows, engine: str | None) -> Callable[[list[float]], list[float]]:
        """Compile a function from the parameters' numbers to the probability for each row."""
        outputs = RowFunction(type(self).__call__, self, self.inputs, engine)
        return lambda numbers: outputs.columns(numbers, X)[0]

    def predict(self, X: Any, engine: str | None = None) -> list[float]:
        """The probability for each row, from compiled code and with no graph."""
        return self.predictor(dataset.features(X, self.inputs), engine)(self.numbers())

    def parameters(self) -> list[Value]:
        """The leaves, each once: each neuron's weights and then its bias, layer by layer."""
        found = [p for part in [*self.layers, self.output] for p in part.parameters()]
        return list({id(p): p for p in found}.values())

    def numbers(self) -> list[float]:
        """The data of the parameters."""
        return [p.data for p in self.parameters()]

    def assign(self, numbers: Sequence[float]) -> None:
        """Set the data of the parameters."""
        for p, x in list(zip(self.parameters(), numbers, strict=True)):
            p.data = x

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
    settings: Settings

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
    settings = Settings(lr, epochs, batch_size, model.seed, engine=engine).checked()
    fit = Descent(model.traced_loss(engine), rows, settings).fit(start)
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
