import pytest
from helpers import XOR, cases

from tinygrad_lite import relu
from tinygrad_lite.models import MLP, diagnose, ring_data, train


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
        assert bool(diagnose(run)) == (run.loss > 0.1) or 0.01 <= run.loss <= 0.1


def test_the_rules_hold_on_ring_data():
    data = ring_data(100, 0)
    assert kinds(MLP(2, 4), *data) == []
    assert "collision" in kinds(MLP(2, 1), *data)
    assert kinds(MLP(2, 4), *data, epochs=100) == ["unfinished"]
    assert "unfinished" in kinds(MLP(2, 4), *data, lr=1e-5)
    assert "oscillating" in kinds(MLP(2, 2), *data, lr=20, epochs=300)
    assert "saturated" in kinds(MLP(2, 2), [[1e4 * a, 1e4 * b] for a, b in data[0]], data[1])


def test_dead_relus_are_flat_too():
    model = MLP(2, 2, 0, activation=relu)
    for neuron in model.layers[0].neurons:
        neuron.bias.data = -9
    assert "saturated" in kinds(model, *XOR)


def test_twin_rows_are_not_blamed_on_the_network():
    findings = diagnose(train(MLP(1, 2), [[0], [1], [1]], [0, 0, 1]))
    assert "same inputs" in str(findings[0])


@pytest.mark.parametrize(("name", "chaotic"), [("chaotic", True), ("training", False)])
def test_just_the_chaotic_runs_are_sensitive(name, chaotic):
    for case in cases(name):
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
