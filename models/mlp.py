"""The network: neurons, layers and a multilayer perceptron, written once with Values."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from tinygrad_lite import Scalar, Value, scope, tanh
from tinygrad_lite.support import checks, files
from tinygrad_lite.training import Descent, Settings

from . import heads, training
from .blueprint import Blueprint, changes
from .tables import dataset, raw, storage
from .tables.schema import Schema
from .training import train as train

MAX_PARAMETERS = 1_000_000
NAMES_ITS_SCOPES = True  # So record() adds none for the calls and loops in this file.

Activation = Callable[[Value], Value]
Seed = int | random.Random | None  # With None, the weights come from the module `random`.


def _generator(seed: Seed) -> Any:
    if seed is None or isinstance(seed, random.Random):
        return seed or random
    return random.Random(checks.integer("seed", seed))


def _start(inputs: int, rng: random.Random) -> list[float]:
    """A neuron's first weights, and its bias."""
    return [*[rng.uniform(-1, 1) for _ in range(inputs)], 0.0]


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
        *weights, bias = _start(inputs, rng)
        self.weights = [Value(w, f"w[{i}]") for i, w in enumerate(weights)]
        self.bias = Value(bias, "b")
        self.activation = activation
        self.output_label = ""

    def __call__(self, x: Sequence[Scalar]) -> Value:
        if len(x) != len(self.weights):
            raise ValueError(f"expected {len(self.weights)} inputs, but got {len(x)}")
        total = sum([w * xi for w, xi in zip(self.weights, x)], self.bias)  # noqa: B905 (checked)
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
    """Hidden layers, then an output whose score a head turns into the answer: see heads.py.

    >>> model = MLP(inputs=2, hidden=3, seed=0)
    >>> len(model.parameters()), model([0, 0]).data
    (13, 0.5)
    >>> [p.data for p in MLP(2, 3, classes=4)([0, 0])]
    [0.25, 0.25, 0.25, 0.25]
    """

    def __init__(
        self,
        inputs: int,
        hidden: int | Sequence[int],
        seed: int = 0,
        activation: Activation = tanh,
        *,
        classes: int = 2,
        regression: bool = False,
    ) -> None:
        self.head, self.seed = heads.choose(classes, regression), checks.integer("seed", seed)
        self.schema: Schema | None = None  # How to read raw rows, if it was trained on a file.
        self.names: list[str] | None = None  # The columns, if it was trained on a DataFrame.
        rng, (width, *sizes) = random.Random(self.seed), _sizes(inputs, hidden, self.head.size)
        self.layers = []
        for i, size in enumerate(sizes, 1):
            name = "hidden layer" if len(sizes) == 1 else f"hidden layer {i}"
            self.layers.append(Layer(width, size, rng, activation, name=name))
            width = size
        self.output = _output(width, self.head.size, rng)

    def features(self, x: Any) -> list[Value]:
        """The activations of the last hidden layer."""
        h: Any = raw.one_row(self, x)
        for layer in self.layers:
            h = layer(h)
        return list(h)

    def score(self, x: Any) -> Any:
        """What the head gets: one Value, or one for each of several classes."""
        h = self.features(x)
        if isinstance(self.output, Layer):
            return self.output(h)
        with scope("output"):
            return self.output(h)

    def __call__(self, x: Any) -> Any:
        """The probability of the label 1, a list with that of each class, or the prediction."""
        output = self.head.output(self.score(x))
        return self.schema.label.unscaled(output) if self.schema else output

    def row_loss(self, row: Sequence[Scalar]) -> Value:
        """The loss of one row, with the number to learn last."""
        *x, y = row
        loss = self.head.loss(self.score(x), y)
        loss.label = "loss"
        return loss

    def mean_loss(self, rows: Iterable[Sequence[float]]) -> Value:
        """`loss`, for rows that hold the network's inputs, and then the number to learn."""
        network, losses = training.network(self), []
        for n, (*x, y) in enumerate(rows):
            with scope(f"row {n}"):
                with scope("inputs"):
                    row = [Value(xi, f"x[{i}]") for i, xi in enumerate(x)]
                losses.append(network.row_loss([*row, Value(y, "y")]))
        mean = sum(losses[1:], losses[0]) / len(losses)
        mean.label = "loss"
        return mean

    def loss(self, X: Any, Y: Any) -> Value:
        """The graph of the average loss."""
        return self.mean_loss(raw.labelled(self, X, Y))

    def predict(self, X: Any, engine: str | None = None) -> list[heads.Output]:
        """`model(x)` for each row, as floats, from compiled code and with no graph."""
        return training.predictor(self, raw.inputs(self, X), engine)(self.numbers())

    def parameters(self) -> list[Value]:
        """The leaves, each once: each neuron's weights and then its bias, layer by layer."""
        found = [p for part in [*self.layers, self.output] for p in part.parameters()]
        return list({id(p): p for p in found}.values())

    def numbers(self) -> list[float]:
        """The data of the parameters."""
        return [p.data for p in self.parameters()]

    def start(self, seed: int) -> list[float]:
        """The numbers that a new model of this shape would have."""
        rng, sizes = random.Random(seed), pairwise([self.inputs, *self.hidden, self.head.size])
        return [x for inputs, units in sizes for _ in range(units) for x in _start(inputs, rng)]

    def assign(self, numbers: Sequence[float]) -> None:
        """Set the data of the parameters."""
        for p, x in list(zip(self.parameters(), numbers, strict=True)):
            p.data = x

    @property
    def inputs(self) -> int:
        return len(self.layers[0].neurons[0].weights)

    @property
    def hidden(self) -> list[int]:
        return [len(layer.neurons) for layer in self.layers]

    @property
    def activation(self) -> Activation | None:
        """That of the hidden neurons. Setting it changes them all."""
        return self.layers[0].neurons[0].activation

    @activation.setter
    def activation(self, activation: Activation) -> None:
        checks.function("activation", activation)
        for layer in self.layers:
            for neuron in layer.neurons:
                neuron.activation = activation

    def change(self) -> str | None:
        """What was done to this model that no arguments of `MLP` could do, if anything."""
        return next(changes(self, (MLP, Layer, Neuron)), None)

    def blueprint(self) -> Blueprint | None:
        """All that the model's function depends on besides its numbers, if it is a plain one."""
        if self.change():
            return None
        return _blueprint([self.inputs, *self.hidden], self.activation, self.head)

    def save(self, path: files.PathLike) -> None:
        """Write the model as JSON that restores every bit, or refuse."""
        storage.save(self, path, build=MLP)

    @staticmethod
    def load(path: files.PathLike) -> MLP:
        """Read a model that `save` wrote."""
        return storage.load(path, build=MLP)

    def __repr__(self) -> str:
        head = {0: ", regression=True", 2: ""}.get(self.head.classes, f", classes={self.head.size}")
        return f"MLP(inputs={self.inputs}, hidden={self.hidden}, seed={self.seed}{head})"


def _blueprint(sizes: list[int], activation: Activation | None, head: heads.Head) -> Blueprint:
    classes = (MLP, Layer, Neuron, type(head))
    methods = tuple([f for kind in classes for f in vars(kind).values() if callable(f)])
    return Blueprint(sizes[0], tuple(sizes[1:]), activation, head, build=MLP, methods=methods)


def _output(inputs: int, scores: int, rng: random.Random) -> Neuron | Layer:
    """A neuron with no activation for each score."""
    if scores == 1:
        with scope("output weights"):
            neuron = Neuron(inputs, rng, activation=None)
        neuron.name("v", "c", "z")
        return neuron
    layer = Layer(inputs, scores, rng, activation=None, name="output layer")
    for k, neuron in enumerate(layer.neurons):
        neuron.name(f"V[{k}]", f"c[{k}]", f"z[{k}]")
    return layer


def _sizes(inputs: int, hidden: Any, outputs: int) -> list[int]:
    """The number of inputs, and then that of each hidden layer's units."""
    if checks.is_sequence(hidden):
        sizes = [checks.integer(f"hidden[{i}]", n, least=1) for i, n in enumerate(hidden)]
    else:
        sizes = [checks.integer("hidden", hidden, least=1)]
    if not sizes:
        raise ValueError("hidden is empty: there must be at least one layer")
    sizes.insert(0, checks.integer("inputs", inputs, least=1))
    count = sum((a + 1) * b for a, b in pairwise([*sizes, outputs]))
    if count > MAX_PARAMETERS:
        raise ValueError(
            f"hidden={hidden} makes {count:,} parameters: the limit is {MAX_PARAMETERS:,}"
        )
    return sizes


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
    plan = _blueprint(_sizes(len(table.columns), hidden, outputs=1), tanh, heads.TwoClasses())
    settings = Settings(lr, epochs, seed=seed, engine=engine).checked()
    traced = training.traced_plain(plan, engine)  # To build an MLP takes as long as to train XOR.
    rows, start = dataset.labelled(table, Y, plan.head), traced.model.start(settings.seed)
    fit = Descent(traced.loss, rows, settings).fit(start)
    return fit.loss, traced.output.columns(fit.params, table)[0]
