"""`sgd` on a user's own objects."""

import random

import pytest
from helpers import ENGINES, close

from tinygrad_lite import Value, sgd
from tinygrad_lite.models import Layer, Neuron

ROWS = [[0.5, -1.0, 0.3], [1.5, 0.2, -0.7], [-0.4, 0.9, 0.1]]


class Network:
    """It lists its layers backwards, calls one twice, shares a weight and freezes another."""

    def __init__(self):
        self.first, self.second = Layer(2, 2, seed=0), Layer(2, 1, seed=1, activation=None)
        self.first.neurons[1].bias = self.first.neurons[0].bias
        self.frozen = Value(2)

    def parameters(self):
        yield from self.second.parameters() + self.first.parameters()

    def loss(self, row):
        return (self.frozen * self.second(self.first(self.first(row[:2])))[0] - row[2]) ** 2


@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_trains_as_in_a_loop_by_hand(engine):
    model = Network()
    before = [p.data for p in model.parameters()]
    fit = sgd(Network.loss, model, ROWS, lr=0.05, epochs=5, engine=engine)
    assert [p.data for p in model.parameters()] == before and model.frozen.grad == 0
    for _ in range(5):
        model.first.zero_grad()
        model.second.zero_grad()
        (sum(map(model.loss, ROWS)) / 3).backward()
        for p in set(model.parameters()):
            p.data -= 0.05 * p.grad
    trained = fit.params
    assert [p.data for p in trained.parameters()] == close([p.data for p in model.parameters()])
    assert fit.loss == close((sum(map(trained.loss, ROWS)) / 3).data)
    assert trained.first.neurons[1].bias is trained.first.neurons[0].bias
    assert (trained.frozen.data, trained.second.neurons[0].bias.label) == (2, "b[0]")


@pytest.mark.parametrize("engine", ENGINES)
def test_models_numbers_and_values_mix_and_a_value_is_one_parameter(engine):
    neuron = Neuron(1, seed=0, activation=None)
    params = {"model": [neuron], "again": neuron.bias, "k": 1}
    fit = sgd(
        lambda p, row: p["model"][0]([0]) + p["again"] + 5 * p["k"],
        params,
        [[0]],
        lr=1,
        epochs=1,
        engine=engine,
    )
    assert (fit.params["model"][0].bias.data, fit.params["again"], fit.params["k"]) == (-2, -2, -4)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_loss_that_reads_the_callers_model_is_refused(engine):
    model = Network()
    with pytest.raises(TypeError, match="from outside"):
        sgd(lambda copy, row: model.loss(row), model, ROWS, lr=1, epochs=1, engine=engine)


def test_a_model_that_cannot_be_copied_or_holds_no_values_is_refused():
    w = Value(1)
    for found, message in [
        ([w], "parameters of its own"),
        ([w, 2.0], r"parameters\(\)\[1\] must be a Value"),
    ]:
        model = type("Model", (), {"parameters": lambda self, found=found: found})()
        with pytest.raises(TypeError, match=message):
            sgd(lambda m, row: m.parameters()[0], model, [[0]], lr=1, epochs=1, engine="eager")


def test_neurons_with_no_seed_draw_from_random():
    random.seed(3)
    weights = [w.data for part in (Neuron(2), *Layer(2, 2).neurons) for w in part.weights]
    rng = random.Random(3)
    assert weights == [rng.uniform(-1, 1) for _ in range(6)]


class Stateful:
    def __init__(self):
        self.w, self.calls = Value(1), 0
        self.double = 2 * self.w

    def parameters(self):
        return list({self.w})


def test_the_eager_engine_returns_the_copy_that_it_trained():
    def loss(model, row):
        model.calls += 1
        act = model.w
        act += row[0]
        return act

    fit = sgd(loss, Stateful(), [[0], [1]], lr=1, epochs=2, engine="eager")
    assert (fit.params.w.data, fit.params.calls) == (-1, 6)  # The last pass finds the final loss.


@pytest.mark.parametrize("engine", ENGINES)
def test_a_value_that_was_derived_before_the_run_is_refused(engine):
    assert sgd(lambda m, row: m.w, Stateful(), [[0]], lr=1, epochs=1, engine=engine).loss == 0
    with pytest.raises(TypeError, match="__init__"):
        sgd(lambda m, row: m.double, Stateful(), [[0]], lr=1, epochs=1, engine=engine)


def test_the_callers_model_is_noticed_in_a_late_row_too():
    w = Value(1)
    with pytest.raises(TypeError, match="from outside"):
        sgd(lambda p, row: w if row[0] else p, w, [[0], [0], [1]], lr=1, epochs=1, engine="eager")
