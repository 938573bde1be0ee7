import pickle

import pytest
from helpers import ENGINES, cases, close

from tinygrad_lite import Optimizer, Value, adam, momentum, sgd, sqrt, tanh

ROWS = [[-1.0, 0.5], [0.3, -0.2], [2.0, 1.5]]
START = [0.7, -0.4, 0.1]
SETTINGS = {
    "momentum": {"lr": 0.05, "optimizer": momentum(0.9)},
    "adam": {"lr": 0.05, "optimizer": adam()},
    "adamw": {"lr": 0.05, "optimizer": adam(0.8, 0.99, 1e-3), "weight_decay": 0.1},
    "decay": {"lr": 0.05, "weight_decay": 0.1},
    "schedule": {"lr": lambda step: 0.1 * (1 - step / 40), "optimizer": adam()},
}


def loss(p, row):
    return (p[0] * tanh(p[1] * row[0]) + p[2] - row[1]) ** 2


@pytest.mark.parametrize("name", SETTINGS)
def test_every_engine_and_a_loop_by_hand_match_torch(name):
    """The expected numbers are those of torch.optim 2.13, in float64, after 40 steps."""
    expected, settings = close(cases("optimizers")[name], 1e-9), SETTINGS[name]
    for engine in ENGINES:
        assert sgd(loss, START, ROWS, epochs=40, engine=engine, **settings).params == expected
    params = [Value(x) for x in START]
    optimizer = Optimizer(
        params, settings["lr"], settings.get("optimizer"), settings.get("weight_decay", 0)
    )
    for _ in range(40):
        optimizer.zero_grad()
        (sum(loss(params, row) for row in ROWS) / len(ROWS)).backward()
        optimizer.step()
    assert [p.data for p in params] == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_a_users_rule_compiles_and_a_schedule_counts_batches(engine):
    def adagrad(p, grad, lr, total=9.0, *, power=1):
        total = total + grad * grad
        return p - lr * grad**power / sqrt(total), total

    fit = sgd(
        lambda p, row: 4 * p,
        0,
        [[0]] * 3,
        lr=lambda step: step,
        epochs=2,
        batch_size=2,
        optimizer=adagrad,
        engine=engine,
    )
    assert fit.params == close(-sum(step * 4 / (25 + 16 * step) ** 0.5 for step in range(4)))


def test_a_parameter_in_two_places_is_moved_once():
    w = Value(1)
    optimizer = Optimizer({"a": w, "b": [w]}, lr=0.25)
    w.grad = 1
    optimizer.step()
    assert w.data == 0.75


def test_a_rule_pickles():
    assert pickle.loads(pickle.dumps(momentum(0.5)))(1, 2, 0.25, 4) == (0, 4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: adam(beta2=1), "beta2 must be at least 0 and below 1"),
        (lambda: Optimizer([Value(1)], 0.1, adam), r"must be adam\(\)"),
        (lambda: Optimizer([Value(1)], 0.1, "adam"), r"must be adam\(\)"),
        (lambda: Optimizer([Value(1)], 0.1, lambda p, g, lr, v: p), "starting value"),
        (lambda: Optimizer([Value(1)], 0.1, lambda p, g, lr, b=0.9: p).step(), "takes after"),
        (lambda: Optimizer([Value(1)], lambda step: -1).step(), r"lr\(0\) must not be negative"),
        (lambda: Optimizer([Value(1)], 0.1, weight_decay=-1), "weight_decay"),
        (lambda: Optimizer([Value(1) * 2], 0.1), "make it a leaf"),
        (lambda: Optimizer([1.0], 0.1), "must be a Value"),
        (lambda: Optimizer([], 0.1), "empty"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
