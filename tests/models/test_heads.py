"""The three kinds of output, against their formulas in NumPy."""

import random

import numpy as np
import pytest
from helpers import ENGINES, close

from tinygrad_lite.models import MLP, train

X = np.array([[0.5, -1], [2, 0.25], [-1.5, 1], [0, 0.75]])


def reference(scores, Y, steps, lr):
    """Backpropagation by hand, from the documented start. It gives the loss and the outputs."""
    rng = random.Random(1)
    W, V = (
        np.array([[rng.uniform(-1, 1) for _ in range(m)] for _ in range(n)])
        for n, m in [(3, 2), (scores, 3)]
    )
    b, c = np.zeros(3), np.zeros(scores)
    for _ in range(steps + 1):
        h = np.tanh(X @ W.T + b)
        z = h @ V.T + c
        if scores == 1:
            out, dz = z[:, 0], 2 * (z - Y[:, None]) / 4
            loss = np.mean((out - Y) ** 2)
        else:
            out = np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)
            loss, dz = -np.mean(np.log(out[range(4), Y])), (out - np.eye(scores)[Y]) / 4
        dh = dz @ V * (1 - h * h)
        W, b, V, c = W - lr * dh.T @ X, b - lr * dh.sum(0), V - lr * dz.T @ h, c - lr * dz.sum(0)
    return loss, out


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("head", "scores", "Y"),
    [({"classes": 3}, 3, [0, 2, 1, 2]), ({"regression": True}, 1, [3.5, -2, 0, 1])],
)
def test_training_follows_the_formulas(head, scores, Y, engine):
    loss, outputs = reference(scores, np.array(Y), 20, 0.1)
    run = train(MLP(2, 3, 1, **head), X, Y, lr=0.1, epochs=20, engine=engine)
    assert [run.loss, run.model.loss(X, Y).data] == close([loss, loss], 1e-9)
    assert np.allclose(run.outputs, outputs, 1e-9) and run.model.predict(X, engine) == run.outputs


def test_a_run_shows_its_baseline():
    run = train(MLP(2, 3, classes=3), X, [0, 2, 1, 2])
    assert (run.accuracy, run.baseline) == (1, 0.5)
    run = train(MLP(2, 3, regression=True), X, [1, 1, 5, 5])
    assert run.baseline == close(2) and run.rmse == close(run.loss**0.5, 1e-6, 1e-9)
    with pytest.raises(AttributeError, match="rmse"):
        _ = run.accuracy


@pytest.mark.parametrize("hidden", [1, 3, 40])
def test_the_default_learning_rate_of_regression_is_stable(hidden):
    run = train(MLP(2, hidden, regression=True), X, [1, -1, 0.5, 0], epochs=200)
    assert run.loss < run.history[0] and max(run.history[100:]) <= run.history[100]


@pytest.mark.parametrize(
    ("head", "Y", "message"),
    [
        ({}, [0, 1, 2, 0], r"Y\[2\] is 2.*classes="),
        ({"classes": 3}, [0, 3, 2, 0], r"Y\[1\] is 3.*from 0 to 2"),
        ({"classes": 3}, [0.5, 1, 2, 0], r"Y\[0\] is 0.5.*whole number"),
        ({"classes": 1}, [], "classes must be at least 2"),
        ({"classes": 3, "regression": True}, [], "cannot have classes"),
    ],
)
def test_a_label_must_suit_the_head(head, Y, message):
    with pytest.raises(ValueError, match=message):
        train(MLP(2, 3, **head), X, Y)
