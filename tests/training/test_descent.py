import io
import math
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers import COMPILED, ENGINES, close

from tinygrad_lite import Op, Value, sgd, sqrt, where
from tinygrad_lite.support import progress
from tinygrad_lite.training import descent

ROWS = [[x / 10, 3 * x / 10 - 1 + (-1) ** x / 10] for x in range(23)]


def squared_error(p, row):
    return (p[0] * row[0] + p[1] - row[1]) ** 2


@pytest.mark.parametrize("engine", ENGINES)
def test_one_step_by_hand(engine):
    params = [Value(1), 0]
    fit = sgd(squared_error, params, [[1, 3], [2, 2]], lr=0.1, epochs=1, engine=engine)
    assert (fit.params, fit.history, fit.loss) == (close([1.2, 0.2]), [2], close(1.46))
    assert (params[0].data, params[0].grad, params[1]) == (1, 0, 0)


def test_it_reaches_the_least_squares_line():
    fit = sgd(squared_error, np.zeros(2), np.array(ROWS), lr=0.2, epochs=2000)
    assert fit.params == close(np.polyfit(*np.array(ROWS).T, 1), 1e-9)


@pytest.mark.parametrize("batch_size", [1, 5, 16, 22, 23, 1000])
def test_mini_batches_are_alike_on_every_engine(batch_size):
    first, *others = [
        sgd(squared_error, [0, 0], ROWS, lr=0.05, epochs=7, batch_size=batch_size, seed=3, engine=e)
        for e in ENGINES
    ]
    for fit in others:
        assert [*fit.params, fit.loss, *fit.history] == close(
            [*first.params, first.loss, *first.history]
        )


def test_each_epoch_sees_every_row_once_in_a_new_order_from_the_seed():
    def orders(seed):
        seen = []

        def loss(p, row):
            seen.append(row[0].data)
            return row[0]

        fit = sgd(
            loss,
            [],
            [[i] for i in range(10)],
            lr=1,
            epochs=2,
            batch_size=3,
            seed=seed,
            engine="eager",
        )
        assert fit.history == close([4.5, 4.5])
        return seen[:10], seen[10:20]

    first, second = orders(0)
    assert sorted(first) == sorted(second) == list(range(10)) != first != second
    assert orders(0) == (first, second) != orders(1)


@pytest.mark.parametrize("engine", COMPILED)
def test_the_length_of_a_chunk_does_not_change_the_result(engine, monkeypatch):
    def fit():
        return sgd(squared_error, [0, 0], ROWS, lr=0.05, epochs=9, batch_size=4, engine=engine)

    whole = fit()
    monkeypatch.setattr(descent, "MOST_DRAWS", 30)
    assert fit() == whole


@pytest.mark.parametrize("engine", ENGINES)
def test_divergence_names_the_epoch(engine):
    # p doubles in each epoch, so p * p first overflows at p = 2**512.
    with pytest.raises(FloatingPointError, match="in epoch 513"):
        sgd(lambda p, row: p[0] * p[0], [1], [[0]], lr=1.5, epochs=600, engine=engine)
    with pytest.raises(FloatingPointError, match="after epoch 512"):
        sgd(lambda p, row: p[0] * p[0], [1], [[0]], lr=1.5, epochs=512, engine=engine)
    with pytest.raises(FloatingPointError, match="in epoch 1:"):  # The loss stays 0.
        sgd(
            lambda p, row: sqrt(where(p[0] < 0, 0, p[0])), [0], [[0]], lr=1, epochs=5, engine=engine
        )


@pytest.mark.parametrize("engine", ENGINES)
def test_lanes_past_the_last_row_do_not_poison_the_sum(engine):
    fit = sgd(lambda p, row: p[0] / row[0], [1], [[1], [2], [4]], lr=3, epochs=1, engine=engine)
    assert fit.params == close([-0.75])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_changed_global_is_seen_in_a_loss_and_in_a_rule(engine):
    settings = {}
    scaled = Op("scaled", lambda x: x, lambda out, x: settings["rule"])
    for f in (lambda p, row: settings["rule"] * p[0], lambda p, row: scaled(p[0])):
        for settings["rule"] in (2, 5):
            assert sgd(f, [0], [[0]], lr=1, epochs=1, engine=engine).params == [-settings["rule"]]


def test_only_the_eager_engine_may_branch():
    def hinge(p, row):
        return 1 - p[0] if p[0] < 1 else 0.0

    assert sgd(hinge, [0], [[0]], lr=0.5, epochs=9, engine="eager").params == [1]
    with pytest.raises(TypeError, match=r'where.*maximum.*engine="eager"'):
        sgd(hinge, [0], [[0]], lr=0.5, epochs=9)


def test_an_operation_on_plain_floats_falls_back_to_python():
    erf = Op("erf", math.erf, lambda out, x: 2 / math.sqrt(math.pi) * math.exp(-x * x))
    fit = sgd(lambda p, row: (erf(p[0]) - row[0]) ** 2, [0], [[0.5]], lr=0.5, epochs=200)
    assert math.erf(fit.params[0]) == close(0.5)
    with pytest.raises(ValueError, match="cannot compile erf"):
        sgd(lambda p, row: erf(p[0]), [0], [[0]], lr=1, epochs=1, engine="native")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"engine": "gpu"}, "engine must be"),
        ({"params": [0, "a"]}, r"params\[1\]"),
        ({"rows": [1, 2]}, r"rows\[0\] must be a list"),
        ({"loss": lambda p, row: p}, "result of loss must be a number"),
    ],
)
def test_bad_arguments_are_named(change, message):
    arguments = {"loss": squared_error, "params": [0, 0], "rows": ROWS, "lr": 0.1, "epochs": 1}
    with pytest.raises((ValueError, TypeError), match=message):
        sgd(**arguments | change)


def test_calls_from_several_threads_do_not_interfere():
    def fit(k):
        return sgd(lambda p, r: (p[0] - k % 3 - r[1]) ** 2, [k], ROWS, lr=0.001, epochs=500).params

    found = {}
    threads = [threading.Thread(target=lambda k=k: found.update({k: fit(k)})) for k in range(9)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == {k: fit(k) for k in range(9)}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_run_shows_a_bar_on_a_terminal_only(engine, terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "PATIENCE", -1)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    sgd(squared_error, [0, 0], ROWS, lr=0.1, epochs=3, engine=engine)
    assert ("/3 " in screen.getvalue()) == terminal


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("rows", [4, 20_000])
def test_ctrl_c_ends_a_run_and_leaves_the_model_whole(rows):
    script = f"""
import signal
from tinygrad_lite.models import MLP, ring_data, train
signal.signal(signal.SIGINT, signal.default_int_handler)
model, data = MLP(2, 30), ring_data({rows}, 0)
train(MLP(2, 30), *data, epochs=1)
try:
    print(flush=True)
    train(model, *data, epochs=10**7)
except KeyboardInterrupt:
    print(model.numbers() == MLP(2, 30).numbers())
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        child.stdout.readline()
        threading.Timer(0.1, child.send_signal, [signal.SIGINT]).start()
        assert child.stdout.read() == "True\n"


@pytest.mark.parametrize("engine", ENGINES)
def test_only_a_step_that_is_taken_can_diverge(engine):
    def fit(loss, lr):
        return sgd(loss, [1], [[0]], lr=lr, epochs=2, engine=engine)

    assert fit(lambda p, row: sqrt(p[0] ** 2), 0.5).loss == 0
    assert fit(lambda p, row: 1e308 + p[0], 10).params == [-19]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_loss_that_ignores_its_parameters_for_the_callers_is_refused(engine):
    w = Value(1)
    with pytest.raises(TypeError, match="from outside"):
        sgd(lambda p, row: w * w, [w], [[0]], lr=0.1, epochs=1, engine=engine)
    assert w.grad == 0


def test_more_epochs_than_the_history_should_hold_are_refused_at_once():
    with pytest.raises(ValueError, match="limit is 10,000,000"):
        sgd(lambda p, row: 1 / 0, 0, [[0]], lr=1, epochs=10**9)


@pytest.mark.parametrize("engine", COMPILED)
def test_a_schedule_goes_on_from_one_chunk_of_epochs_to_the_next(engine, monkeypatch):
    monkeypatch.setattr(descent, "MOST_DRAWS", 4)
    fit = sgd(
        lambda p, row: -p, 0, [[0]] * 2, lr=lambda step: step, epochs=5, batch_size=1, engine=engine
    )
    assert fit.params == sum(range(10))


def test_a_rule_is_not_called_on_floats_in_a_branch_that_is_not_taken():
    slope = Op("slope", lambda x: 0.5 / math.sqrt(x), lambda out, x: 0)
    root = Op("root", sqrt, lambda out, x: slope(x))
    gate = Op("gate", lambda x: x, lambda out, x: 1.0 if x > 0 else math.log(x))
    for op in (gate, root):
        fit = sgd(lambda p, row, op=op: where(p > 0, op(p), p), -1, [[0]], lr=1, epochs=1)
        assert fit.params == -2
