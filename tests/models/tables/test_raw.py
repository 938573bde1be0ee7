"""A model from a file takes raw rows in Python, and gives what the command gives."""

import csv
import json
import math

import pytest
from helpers import close

from tinygrad_lite import grad
from tinygrad_lite.models import MLP, train

FEATURES = ["group", "hours", "sleep"]


@pytest.fixture
def trained(command):
    """The model, what the command printed of its training, and the file as a DataFrame."""
    import pandas as pd

    found = json.loads(command("train exams.csv --epochs 50 --save m.json --json").out)
    return MLP.load("m.json"), found, pd.read_csv("exams.csv")


def test_rows_of_any_kind_give_what_the_command_gave(trained):
    model, found, frame = trained
    with open("exams.csv") as file:
        dicts = list(csv.DictReader(file))
    lists = frame[FEATURES].to_numpy().tolist()
    for X in (lists, dicts, frame, frame.iloc[:, ::-1], frame.convert_dtypes(), frame.to_numpy()):
        assert model.predict(X) == found["outputs"]
    for x in (lists[0], dicts[0], frame.iloc[0, ::-1]):
        assert model(x).data == close(found["outputs"][0])
        assert 1 / (1 + math.exp(-model.score(x).data)) == close(found["outputs"][0])


def test_loss_and_train_take_labels_as_in_the_file_or_as_numbers(trained, command):
    model, found, frame = trained
    for Y in (frame.passed, frame.passed == "yes"):
        assert model.loss(frame, Y).data == close(found["loss"])
    longer = json.loads(command("train exams.csv --epochs 80 --json").out)
    assert train(model, frame, frame.passed, epochs=30).loss == close(longer["loss"])


def test_classes_that_are_numbers_are_never_taken_for_codes(command, folder):
    (folder / "f.csv").write_text("x,y\n0,1\n5,2\n")
    command("train f.csv --save m.json")
    assert MLP.load("m.json").loss([[0], [5]], [1, 2]).data < 0.01
    with pytest.raises(ValueError, match=r"Y\[0\] is 0, but the model's classes are 1, 2"):
        MLP.load("m.json").loss([[0], [5]], [0, 1])


def test_regression_takes_and_gives_the_labels_own_units(command):
    import pandas as pd

    found = json.loads(command("train exams.csv --target hours --save m.json --json").out)
    model, frame = MLP.load("m.json"), pd.read_csv("exams.csv")
    assert model(frame.iloc[0]).data == close(found["outputs"][0])
    assert train(model, frame, frame.hours, epochs=0).rmse == close(found["rmse"])


def test_a_gradient_is_with_respect_to_the_raw_number(trained):
    model = trained[0]
    low, high = model.predict([["A", 6 - 1e-5, 7], ["A", 6 + 1e-5, 7]])
    assert grad(lambda hours: model(["A", hours, 7]))(6.0) == close((high - low) / 2e-5, 1e-6)


@pytest.mark.parametrize("name", ["scaled", "means", "deviations"])
def test_scaling_by_hand_fails_loudly(trained, name):
    with pytest.raises(AttributeError, match="give it raw ones"):
        getattr(trained[0].schema, name)


def test_a_new_word_is_a_gap_and_is_counted(trained):
    with pytest.warns(UserWarning, match=r"group .*: 1 \(Z\)"):
        new, gap = trained[0].predict([["Z", 6, 7], [None, 6, 7]])
    assert new == gap


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2]], r"X\[0\] has 2 values, but the model takes 3.*group, hours, sleep"),
        ([["A", 1, 2], ["A", "six", 2]], r'X\[1\], "hours": "six" is not a number'),
        ([["A", 1, math.inf]], r'X\[0\], "sleep": the cell is inf'),
        ([{"group": "A", "hours": 1}], r'X\[0\] has no column "sleep"'),
        ([], "X is empty"),
    ],
)
def test_a_bad_row_is_named(trained, X, message):
    with pytest.raises(ValueError, match=message):
        trained[0].predict(X)


def test_a_model_keeps_the_names_of_the_frame_that_it_was_trained_on(command):
    import pandas as pd

    frame = pd.read_csv("exams.csv").dropna()
    run = train(MLP(2, 2), frame[["sleep", "hours"]], frame.passed == "yes", epochs=5)
    run.model.save("m.json")
    assert MLP.load("m.json").predict(frame[["hours", "sleep"]]) == run.outputs
    assert command("predict m.json exams.csv").out.split()[1].split(",")[1] == str(run.outputs[0])
    with pytest.raises(ValueError, match='X has no column "sleep"'):
        run.model.predict(frame[["hours", "group"]])
