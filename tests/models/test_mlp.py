import copy
import math
import pickle
import random

import numpy as np
import pytest
from helpers import ENGINES, XOR, cases, close, optional

from tinygrad_lite import relu
from tinygrad_lite.models import MLP, Layer, Neuron, ring_data, train, train_network

pd = optional("pandas")
X, Y = XOR


@pytest.mark.parametrize("engine", ENGINES)
def test_xor_is_learned_from_one_seed_and_not_from_another(engine):
    loss, outputs = train_network(X, Y, 3, 0, 0.5, 2000, engine)
    learned = [0.004469458324989402, 0.9978836632326161, 0.997883675636623, 0.004382457319989833]
    assert [loss, *outputs] == close([0.0032771777411800046, *learned], 1e-9)
    loss, outputs = train_network(X, Y, 2, 7, 0.5, 2000, engine)
    stuck = [0.3481144860, 0.001415022, 0.499440237, 0.998083811, 0.500853959]
    assert [loss, *outputs] == close(stuck, 0, 1e-9)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "case", cases("training"), ids=lambda case: f"{case['data']}-{case['seed']}"
)
def test_reference_run(case, engine, request):
    if (
        engine == "eager"
        and len(case["X"]) * case["epochs"] > 2000
        and not request.config.option.slow
    ):
        pytest.skip("needs --slow")
    arguments = [case[name] for name in ("X", "Y", "hidden", "seed", "lr", "epochs")]
    loss, outputs = train_network(*arguments, engine)
    assert [loss, *outputs] == close([case["loss"], *case["outputs"]], 0, 1e-9)


def test_the_start_is_drawn_layer_by_layer_and_leaves_the_global_state_alone():
    rng, state = random.Random(5), random.getstate()
    expected = [x for n in (2, 2, 2, 1) for x in [*(rng.uniform(-1, 1) for _ in range(n)), 0]]
    assert MLP(2, [2, 1], np.int64(5)).numbers() == expected and random.getstate() == state


def test_a_loop_written_by_hand_matches_train():
    model = MLP(2, [3, 1, 2], 1, activation=relu)
    run = train(copy.deepcopy(model), X, Y, lr=0.3, epochs=20)
    for before in run.history:
        loss = model.loss(X, Y)
        assert loss.data == close(before)
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.3 * p.grad
    assert model.numbers() == close(run.model.numbers(), 1e-9)
    assert [model(x).data for x in X] == close(run.outputs) == model.predict(X)


def test_the_loss_comes_from_the_score():
    model = MLP(1, 1)
    model.output.bias.data = 30
    assert model.loss([[0]], [0]).data == close(30 + math.exp(-30), 1e-15)


def test_neurons_and_layers_work_alone():
    neuron = Neuron(2, seed=1, activation=None)
    assert neuron([1, 0]).data == random.Random(1).uniform(-1, 1)
    assert len(Layer(2, 1)([1, 2])) == 1


@pytest.mark.parametrize("count", [1, 3])
def test_a_wrong_number_of_inputs_gives_both_counts(count):
    with pytest.raises(ValueError, match=f"2 inputs, but got {count}"):
        MLP(2, 3)([0] * count)
    with pytest.raises(ValueError, match=f"2 inputs, but the rows of X have {count}"):
        train(MLP(2, 3), [[0] * count], [0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_model_trains_on_its_own(clone):
    model = MLP(2, 3)
    twin, before = clone(model), model.predict(X)
    assert twin.predict(X) == before and train(twin, X, Y).loss == close(
        0.0032771777411800046, 1e-9
    )
    assert model.predict(X) == before


def test_a_run_that_fails_leaves_the_model_as_it_was():
    model = MLP(1, 2, 0, activation=lambda x: x * x)
    before = model.numbers()
    with pytest.raises(FloatingPointError, match="epoch"):
        train(model, [[100], [-100]], [0, 1], lr=1e6)
    assert model.numbers() == before


CONTAINERS = [
    (tuple(map(tuple, X)), tuple(Y)),
    (np.array(X, bool), np.array(Y, np.uint8)),
    (np.asfortranarray(X, ">f4"), np.array(Y)[:, None]),
    (list(np.array(X)), list(np.array(Y, bool))),
]
if pd:
    CONTAINERS += [
        (pd.DataFrame(X, index=[3, 2, 1, 0]), pd.Series(Y, index=[3, 2, 1, 0])),
        (pd.DataFrame(X).astype({0: bool, 1: "Int64"}), pd.DataFrame(Y)),
    ]


@pytest.mark.parametrize("data", CONTAINERS)
def test_every_container_gives_the_same_result(data):
    assert train_network(*data, 3, 0, 0.5, 10) == train_network(X, Y, 3, 0, 0.5, 10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": []}, "X is empty"),
        ({"X": [[], [], [], []]}, r"X\[0\] is empty"),
        ({"X": [0, 1, 2, 3]}, r"X\[0\] must be a list"),
        ({"X": [*X[:3], [1]]}, r"X\[3\] has 1 values, but X\[0\] has 2"),
        ({"X": [*X[:3], [1, "1"]]}, r"X\[3\]\[1\] must be a number"),
        ({"X": [*X[:3], "11"]}, r"X\[3\] must be a list"),
        ({"X": np.array([*X[:3], [math.nan, 1]])}, r"X\[3\]\[0\] is nan"),
        ({"X": np.ma.masked_equal(X, 1)}, r"X\[1\]\[1\] is nan"),
        ({"X": np.array(X, complex)}, r"X\[0\]\[0\] must be a number"),
        ({"Y": [0, 1]}, "X has 4 rows, but Y has 2"),
        ({"Y": [0, 1, 2, 0]}, r"Y\[2\] is 2"),
        ({"Y": [0, -1, 1, 0]}, r"Y\[1\] is -1"),
        ({"Y": [0, 1, None, 0]}, r"Y\[2\] must be a number"),
        ({"Y": [0, 1, math.nan, 0]}, r"Y\[2\] is nan"),
        ({"hidden": 0}, "hidden must be at least 1"),
        ({"hidden": []}, "hidden is empty"),
        ({"hidden": 10**9}, "limit is 1,000,000"),
        ({"lr": 0}, "lr must be above 0"),
        ({"lr": math.nan}, "lr is nan"),
        ({"epochs": -1}, "epochs must be at least 0"),
        ({"epochs": 2.5}, "epochs must be an integer"),
        ({"seed": None}, "seed must be an integer"),
    ],
)
def test_bad_arguments_are_named_with_their_row(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        train_network(**{"X": X, "Y": Y, "hidden": 2, "seed": 0, "lr": 1, "epochs": 1} | change)


def test_ring_data_follows_its_recipe():
    rng = random.Random(4)
    polar = [(rng.uniform(*span), rng.uniform(0, 2 * math.pi)) for span in [(0, 1), (1.5, 2.5)]]
    assert ring_data(2, 4) == ([[r * math.cos(a), r * math.sin(a)] for r, a in polar], [1, 0])


def test_an_activation_may_return_a_plain_number():
    assert MLP(1, 1, activation=lambda z: max(z, 0.0))([-1]).data == 0.5


def test_a_changed_method_is_trained_as_it_is_now(monkeypatch):
    def loss(engine):
        return train(MLP(2, 3), X, Y, epochs=3, engine=engine).loss

    before, plain = loss(None), Neuron.__call__
    monkeypatch.setattr(Neuron, "__call__", lambda self, x: 2 * plain(self, x))
    assert before != loss(None) == close(loss("eager"))
