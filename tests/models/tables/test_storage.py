import json

import pytest
from helpers import ROOT, XOR, close

from tinygrad_lite import Op, relu
from tinygrad_lite.models import MLP, train

VERSION_1 = ROOT / "tests" / "data" / "model-v1.json"


def test_every_bit_comes_back(folder):
    model = train(MLP(2, [3, 2], 4, activation=relu), *XOR, epochs=50).model
    model.output.bias.data, model.output.weights[0].data = -0.0, 5e-324
    model.save("m.json")
    loaded = MLP.load("m.json")
    assert [x.hex() for x in loaded.numbers()] == [x.hex() for x in model.numbers()]
    assert (loaded.hidden, loaded.seed, loaded.activation) == ([3, 2], 4, relu)


def test_a_version_1_file_opens_whole(folder):
    model = MLP.load(VERSION_1)
    assert (model.schema.features, model.schema.classes) == (["hours", "sleep"], ["no", "yes"])
    assert model.predict([[0.5, -0.5]]) == close([0.9987065953053765], 1e-9)
    model.save("again.json")
    assert MLP.load("again.json").schema == model.schema


def test_what_could_not_be_loaded_is_not_saved(folder):
    with pytest.raises(ValueError, match="built-in activation"):
        MLP(1, 1, activation=Op("tanh", abs, max)).save("m.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2.*upgrade"),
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


def test_no_field_can_be_lost_or_garbled_in_silence(folder):
    whole = json.loads(VERSION_1.read_text())
    broken = [whole | {key: [[]]} for key in whole]
    broken += [whole | {"columns": whole["columns"] | {key: None}} for key in whole["columns"]]
    for change in [{"positions": [1, 1, 3]}, {"classes": ["a", "a"]}, {"deviations": [0, 1]}]:
        broken.append(whole | {"columns": whole["columns"] | change})
    for text in [*map(json.dumps, broken), VERSION_1.read_text()[:200], "[]"]:
        (folder / "m.json").write_text(text)
        with pytest.raises(ValueError, match=r"m\.json"):
            MLP.load("m.json")
