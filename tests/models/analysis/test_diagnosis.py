import math
import random
from itertools import pairwise

import pytest
from helpers import XOR, cases

from tinygrad_lite import adam, relu, sigmoid, tanh
from tinygrad_lite.models import MLP, diagnose, ring_data, train

RING = ring_data(100, 0)


def kinds(model, X, Y, **options):
    return [finding.kind for finding in diagnose(train(model, X, Y, **options))]


def test_seed_7_collides_with_gradients_that_cancel():
    run = train(MLP(2, 2, 7), *XOR)
    before = run.model.numbers()
    collision, saturated = diagnose(run)
    assert (collision.kind, collision.rows, saturated.kind) == ("collision", (1, 3), "saturated")
    assert "-0.13 and +0.13, cancel" in str(collision) and run.model.numbers() == before


@pytest.mark.parametrize("hidden", [2, 3])
def test_stuck_runs_have_a_finding_and_learned_ones_have_none(hidden):
    for seed in range(100):
        run = train(MLP(2, hidden, seed), *XOR)
        assert bool(diagnose(run)) == (run.loss > 0.1)


def test_the_rules_hold_on_ring_data():
    data = ring_data(100, 0)
    assert kinds(MLP(2, 4), *data) == []
    assert "collision" in kinds(MLP(2, 1), *data)
    assert kinds(MLP(2, 4), *data, epochs=100) == ["unfinished"]
    assert "unfinished" in kinds(MLP(2, 4), *data, lr=1e-5)
    assert "oscillating" in kinds(MLP(2, 2), *data, lr=20, epochs=300)
    assert "saturated" in kinds(MLP(2, 2), [[1e4 * a, 1e4 * b] for a, b in data[0]], data[1])


def changed(model, weight=None, bias=None):
    """The model with all its weights, or all its hidden biases, set to one number."""
    for p in model.parameters() if weight is not None else []:
        p.data = weight
    for neuron in model.layers[0].neurons if bias is not None else []:
        neuron.bias.data = bias
    return model


WIDE = [[1e4 * a, 1e4 * b] for a, b in RING[0]], RING[1]
# For each finding: a run that has it, and the same after each piece of its advice.
ADVICE = {
    "collision": lambda: [
        train(MLP(2, 2, 7), *XOR),
        train(MLP(2, 2, 0), *XOR),
        train(MLP(2, 4, 7), *XOR),
    ],
    "saturated": lambda: [train(MLP(2, 4), *WIDE), train(MLP(2, 4), *RING)],
    "oscillating": lambda: [
        train(MLP(2, 4), *RING, lr=20, epochs=300),
        train(MLP(2, 4), *RING, lr=5, epochs=300),
    ],
    "unfinished": lambda: [
        train(MLP(2, 4), *RING, epochs=100),
        train(MLP(2, 4), *RING, epochs=1000),
        train(MLP(2, 4), *RING, epochs=100, lr=2),
    ],
    "vanishing": lambda: [
        train(MLP(2, [4] * 10, activation=sigmoid), *RING),
        train(MLP(2, 4, activation=sigmoid), *RING),
        train(MLP(2, [4] * 10, activation=tanh), *RING),
    ],
    "symmetric": lambda: [train(changed(MLP(2, 4), weight=0.5), *RING), train(MLP(2, 4), *RING)],
    "dead": lambda: [
        train(changed(MLP(2, 4, activation=relu), bias=-9), *RING),
        train(MLP(2, 4, 1, activation=relu), *RING),
        train(MLP(2, 4), *RING),
    ],
}


@pytest.mark.parametrize("kind", ADVICE)
def test_following_the_advice_halves_the_loss(kind):
    sick, *advised = ADVICE[kind]()
    found = [finding.kind for finding in diagnose(sick)]
    assert kind in found and all(run.loss < sick.loss / 2 for run in advised)
    if kind in ("vanishing", "symmetric", "dead", "oscillating"):
        assert found[0] == kind


@pytest.mark.parametrize("activation", [tanh, relu])
def test_a_start_of_zeros_is_symmetric_and_its_symptoms_are_left_out(activation):
    assert kinds(changed(MLP(2, 3, activation=activation), weight=0), *XOR) == ["symmetric"]


def test_a_smaller_lr_ends_the_chaos():
    case = cases("chaotic")[0]
    model = MLP(len(case["X"][0]), case["hidden"], case["seed"])
    options = {"lr": case["lr"] / 10, "epochs": case["epochs"]}
    assert "sensitive" not in kinds(model, case["X"], case["Y"], **options)


def noisy(rows, seed, regression):
    """Eight inputs, of which only the first says anything about the label."""
    rng = random.Random(seed)
    X = [[rng.gauss(0, 1) for _ in range(8)] for _ in range(rows)]
    Y = [x[0] + rng.gauss(0, 0.8) for x in X]
    return X, Y if regression else [y > 0 for y in Y]


@pytest.mark.parametrize("regression", [False, True])
def test_overfitting_is_named_and_its_advice_helps_on_held_out_rows(regression):
    test = noisy(300, 1, regression)

    def fit(hidden=8, rows=80, **options):
        return train(MLP(8, hidden, regression=regression), *noisy(rows, 0, regression), **options)

    def held_out_loss(run):
        return train(run.model, *test, epochs=0).loss

    sick = fit()
    (finding,) = diagnose(sick, held_out=test)
    assert finding.kind == "overfit" and "weight_decay=0.01" in finding.sentence
    advised = [fit(weight_decay=0.01), fit(hidden=1), fit(rows=2000)]
    assert all(held_out_loss(run) < 0.9 * held_out_loss(sick) for run in advised)
    assert "overfit" not in [finding.kind for finding in diagnose(advised[-1], held_out=test)]


def test_many_classes_and_regression_are_diagnosed_too():
    X = [[i / 10] for i in range(-20, 21)]
    thirds, wave = [i * 3 // 41 for i in range(41)], [math.sin(x) for (x,) in X]
    assert kinds(MLP(1, 3, classes=3), X, thirds) == []
    assert kinds(MLP(1, 3, classes=3), X, thirds, epochs=10) == ["unfinished"]
    assert kinds(MLP(1, 3, regression=True), X, wave) == []
    assert "unfinished" in kinds(MLP(1, 3, regression=True), X, [y / 50 for y in wave], epochs=20)


def test_the_second_training_repeats_the_optimiser_the_decay_and_the_schedule():
    options = {
        "optimizer": adam(),
        "weight_decay": 0.01,
        "lr": lambda step: 0.05 / (1 + step / 100),
    }
    assert kinds(MLP(2, 4), *XOR, epochs=500, **options) == []


def test_twin_rows_are_not_blamed_on_the_network():
    findings = diagnose(train(MLP(1, 2), [[0], [1], [1]], [0, 0, 1]))
    assert "same inputs" in str(findings[0])


@pytest.mark.parametrize(("name", "chaotic"), [("chaotic", True), ("training", False)])
def test_just_the_chaotic_runs_are_sensitive(name, chaotic, request):
    for case in cases(name)[:: 1 if request.config.option.slow else 4]:
        model = MLP(len(case["X"][0]), case["hidden"], case["seed"])
        found = kinds(model, case["X"], case["Y"], lr=case["lr"], epochs=case["epochs"])
        assert ("sensitive" in found) == chaotic


def test_classes_that_only_touch_are_no_collision():
    X, Y = (
        [[i / 100] for i in range(-100, 100)],
        [(i > 0) != (abs(i) < 30 and i % 2) for i in range(-100, 100)],
    )
    run = train(MLP(1, 2), X, Y)
    assert run.loss > 0.1 and "collision" not in [finding.kind for finding in diagnose(run)]


def test_the_noise_of_mini_batches_is_not_taken_for_progress():
    X, Y = [[0], [0], [0], [0]] * 8, [0, 1, 1, 1] * 8
    assert "unfinished" not in kinds(MLP(1, 1), X, Y, lr=1, epochs=2000, batch_size=2)


@pytest.mark.parametrize("count", [1, 2])
def test_a_layer_is_dead_when_half_of_its_units_are_off(count):
    model = changed(MLP(2, 4, activation=relu), bias=1)
    for neuron in model.layers[0].neurons[:count]:
        neuron.bias.data = -9
    assert ("dead" in kinds(model, *XOR, epochs=1)) == (count == 2)


@pytest.mark.parametrize("originals", [2, 3])
def test_a_layer_is_symmetric_when_at_most_half_of_its_units_differ(originals):
    model = changed(MLP(2, 4), weight=0.5)
    for j, neuron in enumerate(model.layers[0].neurons):
        neuron.bias.data = j % originals
    assert ("symmetric" in kinds(model, *XOR, epochs=5)) == (originals == 2)


@pytest.mark.parametrize(("copies", "found"), [(1, []), (10, ["overfit"])])
def test_a_gap_that_chance_could_make_is_no_overfitting(copies, found):
    """All training rows are right, and three quarters of the held-out ones."""
    X, Y = XOR
    run = train(MLP(2, 3), X * copies, Y * copies)
    findings = diagnose(run, held_out=(X * copies, [0, 1, 1, 1] * copies))
    assert [finding.kind for finding in findings] == found


def test_the_noise_of_mini_batches_is_not_taken_for_oscillation():
    run = train(MLP(1, 1), [[0]] * 32, [0, 1, 1, 1] * 8, lr=0.1, epochs=100, batch_size=2)
    assert sum(b > 1.001 * a for a, b in pairwise(run.history[-20:])) >= 3
    assert "oscillating" not in [finding.kind for finding in diagnose(run)]
