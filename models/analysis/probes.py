"""What goes on inside a trained network: its activations, slopes and gradients, row by row."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from tinygrad_lite import Value, grad
from tinygrad_lite.training import RowFunction

from .. import training
from ..mlp import MLP, Layer, Neuron
from ..training import Run

Column = list[float]  # One number for each of the rows.
Layers = list[list[Column]]  # A column for each unit of each hidden layer.


def activations(run: Run, rows: list[int], params: list[float]) -> list[tuple[float, ...]]:
    """For each row, the activations of the last hidden layer."""
    columns = _columns(run, rows, params, lambda model, row: model.features(row[:-1]))
    return list(zip(*columns, strict=True))


def slopes(run: Run, rows: list[int]) -> tuple[Layers, Layers]:
    """Each unit's activation, and its slope, which is its derivative with respect to the bias."""

    def both(model: MLP, row: list[Value]) -> list[Value]:
        h, found, slopes = row[:-1], [], []
        for layer in model.layers:
            slopes += _bias_gradients(layer.neurons, partial(_total, layer, h))
            h = layer(h)
            found += h
        return found + slopes

    columns = _columns(run, rows, run.params, both)
    return _by_layer(run, columns), _by_layer(run, columns[len(columns) // 2 :])


def gradients(run: Run, rows: list[int]) -> Layers:
    """The gradient of each row's loss with respect to each unit's bias."""

    def of_row(model: MLP, row: list[Value]) -> list[Value]:
        neurons = [neuron for layer in model.layers for neuron in layer.neurons]
        return _bias_gradients(neurons, lambda: model.row_loss(row))

    return _by_layer(run, _columns(run, rows, run.params, of_row))


def _total(layer: Layer, x: list[Value]) -> Value:
    return sum(layer(x), Value(0.0))


def _bias_gradients(neurons: list[Neuron], f: Callable[[], Any]) -> list[Value]:
    def assign(biases: list[Value]) -> None:
        for neuron, bias in zip(neurons, biases, strict=True):
            neuron.bias = bias

    def with_biases(biases: list[Value]) -> Any:
        assign(biases)
        return f()

    own = [neuron.bias for neuron in neurons]
    found: list[Value] = grad(with_biases)(own)
    assign(own)
    return found


def _columns(
    run: Run, rows: list[int], params: list[float], f: Callable[[MLP, list[Value]], list[Value]]
) -> list[Column]:
    width, engine = len(run.rows.columns), run.settings.engine
    function = RowFunction(f, training.network(run.model), width, engine)
    return function.columns(params, run.rows.take(rows))


def _by_layer(run: Run, columns: list[Column]) -> Layers:
    rest = iter(columns)
    return [list(islice(rest, size)) for size in run.model.hidden]
