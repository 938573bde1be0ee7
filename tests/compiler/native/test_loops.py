"""Large programs run as loops over a table. They must give what the eager engine gives."""

import random

import pytest
from helpers import close, evaluate, graphs
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_lite import (
    adam,
    cross_entropy,
    jit,
    pick,
    relu,
    sgd,
    sqrt,
    tanh,
    value_and_grad,
    where,
)
from tinygrad_lite.compiler.native import kernels


@pytest.fixture
def always_loops(monkeypatch, forget_code):
    monkeypatch.setattr(kernels, "LONGEST_STRAIGHT", 0)


def dot(a, b, start=0):
    return sum((x * y for x, y in zip(a, b, strict=False)), start)


def recurrent(p, row):
    h = p[0]
    for x in row[1:4]:
        h = [tanh(dot(w, [*h[1:], x], w[0])) for w in p]
    return cross_entropy(h, row[0]) + 0.01 * sum(dot(w, w) for w in p)


def convolution(p, row):
    maps = [relu(dot(w[:3], row[i:], 0.1)) for w in p for i in range(1, 5)]
    return (dot(maps, [*p[0], *p[1], 2.0, 3.0]) - row[0]) ** 2


def attention(p, row):
    x = pick(p, row[0])
    return dot([dot(x, w) for w in p], row[1:]) + dot(row, row[1:]) * p[0][0] - dot(x, x, row[2])


@pytest.mark.parametrize("batch_size", [1, 3, 21, None])
@pytest.mark.parametrize("loss", [recurrent, convolution, attention])
def test_models_of_odd_sizes_match_the_eager_engine(loss, batch_size, always_loops):
    rng = random.Random(0)
    params = [[rng.gauss(0, 0.5) for _ in range(5)] for _ in range(5)]
    rows = [[rng.randrange(5), *[rng.gauss(0, 1) for _ in range(7)]] for _ in range(43)]
    expected, found = (
        sgd(
            loss, params, rows, lr=0.01, epochs=2, batch_size=batch_size, optimizer=adam(), engine=e
        )
        for e in ("eager", "native")
    )
    assert [found.loss, *found.history] == close([expected.loss, *expected.history], 1e-10)
    assert found.params == [close(w, 1e-9) for w in expected.params]


@settings(max_examples=20)
@given(graphs("mul", inputs=4, most=8), st.randoms(use_true_random=True))
def test_random_graphs_with_sums_match_the_eager_engine(always_loops, steps, rng):
    picks = [[rng.randrange(4 + len(steps)) for _ in range(6)] for _ in range(5)]
    params, rows = [0.3, 0.6], [[rng.uniform(0.1, 0.9) for _ in range(2)] for _ in range(11)]

    def loss(p, row):
        nodes = [where(abs(x) < 1e3, x, 1.0) for x in evaluate(steps, [*p, *row])]
        nodes[:4] = [*p, *row]
        return sum(tanh(dot([nodes[i] for i in k[:3]], [nodes[i] for i in k[3:]])) for k in picks)

    def fit(engine):
        try:
            found = sgd(loss, params, rows, lr=0.01, epochs=1, engine=engine)
        except FloatingPointError:
            return []
        return [*found.params, *found.history]

    assert fit("native") == close(fit("eager"), 1e-9, 1e-9)
    value, slopes = value_and_grad(loss)(params, rows[0])
    expected = close(value, 1e-9, 1e-9), close(slopes, 1e-9, 1e-9)
    assert jit(value_and_grad(loss), "native")(params, rows[0]) == expected


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize("width", [1, 700])
def test_nan_in_an_untaken_branch_stays_there_when_it_first_appears_late(width, engine):
    def loss(p, row):
        x = dot(p, [row[0]] * width) / width
        return where(x > 0, sqrt(x) + x, x)

    expected, found = (
        sgd(loss, [1.0] * width, [[1], [2], [3]], lr=0.1 * width, epochs=3, batch_size=2, engine=e)
        for e in ("eager", engine)
    )
    assert found.history[0] > 0 > found.history[-1] and found.history == close(expected.history)


def test_the_machine_code_does_not_grow_with_the_model():
    def source(width):
        fast = jit(lambda W, x: [tanh(dot(w, x)) for w in W], "native")
        fast([[0.1] * width] * width, [0.2] * width)
        return fast.source

    assert source(100).count("\n") == source(40).count("\n")
