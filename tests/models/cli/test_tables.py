"""Learning from tables with the command: many classes, regression, text and gaps."""

import csv
import json
import random

import pytest


def results(command, line):
    return json.loads(command(f"train {line} --json").out)


def predictions(command, line):
    out, err = command(f"predict {line}")
    return list(csv.DictReader(out.splitlines())), err


def test_noise_that_is_sorted_by_class_is_not_learned_from_its_row_numbers(command, folder):
    rng = random.Random(0)
    rows = [f"{3 * i},{i},{rng.random()},{rng.random()},{i // 200}\n" for i in range(400)]
    (folder / "f.csv").write_text("".join(["id,n,a,b,y\n", *rows]))
    found = results(command, "f.csv --holdout 0.25")
    assert found["left_out"] == ["id", "n"] and 0.35 < found["holdout"]["accuracy"] < 0.65


def test_the_baseline_stands_beside_the_accuracy(command, folder):
    (folder / "f.csv").write_text("x,y\n" + "1,no\n" * 89 + "1,yes\n" * 11)
    assert "accuracy 89.0% on 100 rows (always guessing no: 89.0%)" in command("train f.csv").out


def test_three_classes_are_predicted_by_name(command, folder):
    (folder / "f.csv").write_text("x,size\n" + "1,small\n5,medium\n9,large\n" * 2)
    assert "with 3 classes: large, medium, small" in command("train f.csv --save m.json").err
    rows, _ = predictions(command, "m.json f.csv")
    assert [row["class"] for row in rows] == ["small", "medium", "large"] * 2
    assert all(0.99 < float(row["probability"]) < 1 for row in rows)


def test_regression_answers_in_the_labels_own_units(command, folder):
    prices = {area: 50_000 + 2000 * area for area in range(30, 150, 10)}
    (folder / "f.csv").write_text("area,price\n" + "".join(f"{a},{p}\n" for a, p in prices.items()))
    found = results(command, "f.csv --save m.json")
    rows, _ = predictions(command, "m.json f.csv")
    guesses = [float(row["prediction"]) for row in rows]
    assert guesses == found["outputs"] == pytest.approx(list(prices.values()), rel=0.05)
    squares = [(a - b) ** 2 for a, b in zip(guesses, prices.values(), strict=True)]
    assert found["rmse"] == pytest.approx((sum(squares) / 12) ** 0.5)
    assert found["baseline"] == pytest.approx(20_000 * (143 / 12) ** 0.5)
    assert len(results(command, "f.csv --task classify --epochs 1")["classes"]) == 12


def test_predict_fills_gaps_and_counts_new_values(command, folder):
    (folder / "f.csv").write_text("c,x,y\nred,1,a\nblue,5,b\nred,2,a\nblue,4,b\n")
    (folder / "new.csv").write_text("c,x\n,3\ngreen,3\nGreen,\nTotal,6\n")
    command("train f.csv --save m.json")
    (*rows, total), err = predictions(command, "m.json new.csv")
    assert len({row["probability"] for row in rows}) == 1 and total["class"] == ""
    assert "treats as a gap: 2 (green" in err and "c (1), x (1)" in err


def test_predict_refuses_the_numbers_that_train_would(command, folder):
    (folder / "f.csv").write_text("a;y\n0.5;0\n900;1\n")
    (folder / "new.csv").write_text("a;y\n500;0\n2.500;1\n")
    (folder / "plain.csv").write_text("a;y\n500;0\n2500;1\n")
    command("train f.csv --save m.json")
    assert command("predict m.json new.csv", 1).err == command("train new.csv", 1).err
    assert command("predict m.json new.csv --decimal comma") == command("predict m.json plain.csv")


def test_words_with_no_header_lose_no_row_in_predict(command, folder):
    (folder / "f.csv").write_text("red,round,a\nblue,flat,b\n" * 3)
    (folder / "new.csv").write_text("blue,flat\nred,round\n")
    command("train f.csv --save m.json")
    assert [row["class"] for row in predictions(command, "m.json new.csv")[0]] == ["b", "a"]


@pytest.mark.parametrize(
    ("name", "flags", "rows", "features", "classes", "accuracy"),
    [
        ("banknote_authentication", "", 1372, 4, 2, 0.98),
        ("breast-cancer-wisconsin", "", 699, 9, 2, 0.92),
        ("haberman", "", 306, 3, 2, 0.65),
        ("horse-colic", "--target 24", 300, 27, 2, 0.7),
        ("iris", "", 150, 4, 3, 0.9),
        ("iris", "--positive iris-setosa", 150, 4, 2, 1),
        ("mushrooms", "--target type", 8124, 21, 2, 0.997),
        ("penguins", "--target Species", 344, 7, 3, 0.97),
        ("titanic", "--target Survived", 891, 7, 2, 0.77),
        ("winequality-red", "", 1599, 11, 6, 0.55),
    ],
)
def test_published_files_work_as_they_are(
    command, public_data, name, flags, rows, features, classes, accuracy
):
    found = results(command, f"'{public_data / name}.csv' --holdout 0.25 {flags}")
    assert len(found["outputs"]) + found["holdout"]["rows"] == rows
    assert (len(found["features"]), len(found["classes"])) == (features, classes)
    assert found["holdout"]["accuracy"] >= accuracy


def test_the_titanic_keeps_its_words_and_loses_its_names(command, public_data):
    found = results(command, f"'{public_data}/titanic.csv' --target Survived --epochs 1")
    assert found["left_out"] == ["PassengerId", "Name", "Ticket", "Cabin"]
    assert found["gaps"] == {"Age": 177, "Embarked": 2} and "Sex" in found["features"]


def test_a_penguins_mass_is_regression(command, public_data):
    found = results(command, f"'{public_data}/penguins.csv' --target body_mass_g --holdout 0.25")
    assert (found["task"], found["skipped_rows"]) == ("regress", 2)
    assert 200 < found["holdout"]["rmse"] < 350 and found["holdout"]["baseline"] > 700
