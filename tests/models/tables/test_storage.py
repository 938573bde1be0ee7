import json
import math

import pytest
from helpers import ROOT, XOR, close

from tinygrad_lite import Op, Value, relu, sigmoid
from tinygrad_lite.models import MLP, Layer, Neuron, train

VERSION_1 = ROOT / "tests" / "data" / "model-v1.json"
VERSION_2 = ROOT / "tests" / "data" / "model-v2.json"


@pytest.mark.parametrize("head", [{}, {"classes": 3}, {"regression": True}])
def test_every_bit_comes_back(head, folder):
    model = train(MLP(2, [3, 2], 4, activation=relu, **head), *XOR, epochs=50).model
    model.parameters()[-1].data, model.parameters()[-2].data = -0.0, 5e-324
    model.save("m.json")
    loaded = MLP.load("m.json")
    assert [x.hex() for x in loaded.numbers()] == [x.hex() for x in model.numbers()]
    assert (loaded.hidden, loaded.seed, loaded.activation) == ([3, 2], 4, relu)
    assert loaded.predict(XOR[0]) == model.predict(XOR[0])


def test_a_version_1_file_opens_whole(folder):
    model, old = MLP.load(VERSION_1), json.loads(VERSION_1.read_text())
    for name in ("features", "target", "classes", "positions", "width", "header", "decimal"):
        assert getattr(model.schema, name) == old["columns"][name]
    scales = zip([0.5, -0.5], old["columns"]["means"], old["columns"]["deviations"], strict=True)
    row = [mean + x * deviation for x, mean, deviation in scales]
    assert model.predict([row]) == close([0.9987065953053765], 1e-9)
    model.save("again.json")
    assert MLP.load("again.json").schema == model.schema


def test_a_version_1_file_with_no_means_fills_no_gap(command, folder):
    old = json.loads(VERSION_1.read_text())
    old["columns"] |= {"means": [0.0, 0.0], "deviations": [1.0, 1.0]}
    (folder / "m.json").write_text(json.dumps(old))
    (folder / "f.csv").write_text("hours,sleep\n0.5,-0.5\n1,\n")
    _, whole, gap = command("predict m.json f.csv").out.split()
    assert whole.startswith("2,0.99870659") and gap == "3,,"
    with pytest.raises(ValueError, match="no mean to fill it with"):
        MLP.load("m.json").predict([[1, None]])


def test_a_version_2_file_means_what_the_manual_says(folder):
    saved = json.loads(VERSION_2.read_text())
    (group, sleep, passed), label = saved["schema"]["columns"], saved["schema"]["label"]
    assert (group["values"], passed["values"]) == (["A", "B"], ["no", "yes"])
    x = [0, 1, (7 - sleep["mean"]) / sleep["deviation"], *passed["shares"], 1]
    *hidden, output = (saved["parameters"][i : i + 6] for i in (0, 6, 12))
    h = [math.tanh(sum(a * b for a, b in zip(unit, x, strict=True))) for unit in hidden]
    z = output[0] * h[0] + output[1] * h[1] + output[2]
    model = MLP.load(VERSION_2)
    assert model.predict([["B", 7, None]]) == close([label["mean"] + z * label["deviation"]])
    model.save("again.json")
    assert json.loads((folder / "again.json").read_text()) == saved


class Named(MLP):
    def describe(self):
        return "only adds a method"


class Doubled(MLP):
    def __call__(self, x):
        return 2 * super().__call__(x)


class Shifted(Neuron):
    def __call__(self, x):
        return super().__call__(x) + 1


def first(model):
    return model.layers[0].neurons[0]


KEPT = {
    "the activation": lambda m: setattr(m, "activation", relu),
    "another layer of the same size": lambda m: m.layers.__setitem__(0, Layer(2, 3, seed=9)),
    "one more layer": lambda m: m.layers.append(Layer(3, 3, seed=9)),
    "a new bias": lambda m: setattr(first(m), "bias", Value(2)),
    "a subclass that only adds": lambda m: setattr(m, "__class__", Named),
    "a note": lambda m: setattr(m, "note", "mine"),
}
REFUSED = {
    "a custom activation": lambda m: setattr(m, "activation", Op("tanh", abs, max)),
    "one neuron's activation": lambda m: setattr(first(m), "activation", relu),
    "a layer with another one": lambda m: m.layers.append(Layer(3, 3, 9, relu)),
    "the output's activation": lambda m: setattr(m.output, "activation", sigmoid),
    "a neuron less": lambda m: m.layers[0].neurons.pop(),
    "no hidden layer": lambda m: m.layers.clear(),
    "a shared weight": lambda m: setattr(m.output, "bias", first(m).bias),
    "a shared layer": lambda m: m.layers.extend([Layer(3, 3, seed=9)] * 2),
    "a computed weight": lambda m: setattr(m.output, "bias", 2 * first(m).bias),
    "a NaN": lambda m: setattr(first(m).bias, "data", math.nan),
    "a subclass": lambda m: setattr(m, "__class__", Doubled),
    "a neuron's subclass": lambda m: setattr(first(m), "__class__", Shifted),
    "a replaced method": lambda m: setattr(m, "features", lambda x: [*x, 1]),
}


@pytest.mark.parametrize("change", KEPT)
def test_a_changed_model_loads_as_it_is_in_memory(change, folder):
    model = MLP(2, 3)
    KEPT[change](model)
    model.save("m.json")
    assert MLP.load("m.json")([1, -2]).data == model([1, -2]).data


@pytest.mark.parametrize("change", REFUSED)
def test_a_model_that_would_load_as_another_is_refused(change, folder):
    model = MLP(2, 3)
    REFUSED[change](model)
    with pytest.raises(ValueError, match="cannot be saved"):
        model.save("m.json")
    assert not (folder / "m.json").exists()


def test_setting_the_activation_changes_the_network():
    model = MLP(2, 3)
    model.activation = relu
    assert model([1, -2]).data == MLP(2, 3, activation=relu)([1, -2]).data


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format version 3.*upgrade"),
        ({"format": "other"}, "not a saved model"),
        ({"parameters": [1]}, "damaged: there are 1 parameters"),
        ({"parameters": [float("nan")] * 13}, r"damaged: parameters\[0\] is nan"),
        ({"activation": "eval"}, "damaged: there is no activation"),
        ({"hidden": [10**9]}, "damaged: .*limit"),
        ({"columns": {}}, "damaged: it has no 'features'"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, folder):
    (folder / "m.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(ValueError, match=f"m.json.*{message}"):
        MLP.load("m.json")


def damaged(item):
    """Copies in which one field, at any depth, is lost or garbled."""
    if isinstance(item, dict):
        for key, value in item.items():
            yield {other: item[other] for other in item if other != key}
            yield from (item | {key: bad} for bad in [[[]], *damaged(value)])
    elif isinstance(item, list) and item:
        yield item[1:]
        yield from ([bad, *item[1:]] for bad in [None, *damaged(item[0])])


@pytest.mark.parametrize("path", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_no_field_can_be_lost_or_garbled_in_silence(path, folder):
    text = path.read_text()
    twins, flat = text.replace('"no"', '"yes"'), text.replace('"width": 4', '"width": 2')
    for bad in [*map(json.dumps, damaged(json.loads(text))), twins, flat, text[:200], "[]"]:
        (folder / "m.json").write_text(bad)
        with pytest.raises(ValueError, match=r"m\.json"):
            MLP.load("m.json")


def test_two_columns_cannot_have_one_position(folder):
    saved = json.loads(VERSION_2.read_text("utf-8"))
    saved["schema"]["positions"][0] = saved["schema"]["positions"][1]
    (folder / "m.json").write_text(json.dumps(saved), "utf-8")
    with pytest.raises(ValueError, match="damaged: the positions must all differ"):
        MLP.load("m.json")
