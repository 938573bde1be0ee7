import csv
import importlib.util
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys

import pytest
from helpers import ROOT, close

from tinygrad_lite.models import MLP, cli, mlp, ring_data, train_network


@pytest.fixture
def command(folder, capsys):
    """Runs a command that must end with `status`, and returns its stdout and stderr."""
    shutil.copy(ROOT / "docs" / "exams.csv", folder)

    def command(line, status=0):
        try:
            found = cli.main(shlex.split(line))
        except SystemExit as end:
            found = end.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return command


def exams():
    with open("exams.csv") as file:
        return [row for row in csv.DictReader(file) if row["sleep"]]


def test_the_module_runs_as_the_command():
    done = subprocess.run(
        [sys.executable, "-m", "tinygrad_lite.models", "train", "xor"],
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("loss 0.00327718, accuracy 100.0%") and not done.stderr


def test_built_in_data_is_never_rescaled(command):
    found = json.loads(command("train ring --json --hidden 4 --seed 2 --lr 0.3 --epochs 50").out)
    assert (found["loss"], found["outputs"]) == train_network(*ring_data(100, 0), 4, 2, 0.3, 50)


@pytest.mark.parametrize("standardise", [True, False])
def test_a_file_trains_as_its_columns_would(command, standardise):
    out, err = command(
        "train exams.csv --json --epochs 20" + " --no-standardize" * (not standardise)
    )
    columns = [[float(row[name]) for row in exams()] for name in ("hours", "sleep")]
    if standardise:
        columns = [[(x - statistics.mean(c)) / statistics.pstdev(c) for x in c] for c in columns]
    Y = [row["passed"] == "yes" for row in exams()]
    loss, outputs = train_network(list(zip(*columns, strict=True)), Y, 3, 0, 0.5, 20)
    assert json.loads(out)["loss"] == close(loss, 1e-9)
    assert json.loads(out)["accuracy"] == statistics.mean(
        (p > 0.5) == y for p, y in zip(outputs, Y, strict=True)
    )
    assert "Left out: group" in err and "yes counts as 1" in err and "missing cells: 1 of 60" in err


def test_holdout_fits_the_scaling_on_the_training_rows_only(command, folder):
    (folder / "f.csv").write_text("x,y\n" + "".join(f"{2**i},{i % 2}\n" for i in range(8)))
    found = json.loads(command("train f.csv --holdout 0.25 --save m.json --json --epochs 5").out)
    model = MLP.load("m.json")
    held = [i for i in range(8) if not round(6 * model.schema.means[0]) >> i & 1]
    X = [[(2**i - model.schema.means[0]) / model.schema.deviations[0]] for i in held]
    assert len(held) == found["holdout"]["rows"] == 2 and len(found["outputs"]) == 6
    assert found["holdout"]["loss"] == close(model.loss(X, [i % 2 for i in held]).data)


def test_predict_matches_columns_by_name_and_keeps_every_row(command, folder):
    outputs = json.loads(command("train exams.csv --save m.json --json").out)["outputs"]
    lines = [f"{row['sleep']};x;{row['hours']}" for row in exams()]
    (folder / "new.csv").write_text("\n".join(["SLEEP;note;Hours", "?;x;1", *lines]))
    header, gap, *rows = csv.reader(command("predict m.json new.csv").out.splitlines())
    assert (header, gap) == (["line", "probability", "class"], ["2", "", ""])
    assert [(float(p), name) for _, p, name in rows] == [
        (p, ["no", "yes"][p > 0.5]) for p in outputs
    ]
    (folder / "new.csv").write_text("hours,slept\n1,2\n")
    assert 'no column "sleep"' in command("predict m.json new.csv", 1).err


def test_predict_without_a_header_goes_by_position_and_keeps_classes_text(command, folder):
    (folder / "f.csv").write_text("=A1,1,5\nb,2,3\n=A1,0,6\nb,3,1\n")
    (folder / "bare.csv").write_text("1,5\n2,3\n0,6\n3,1\n")
    command("train f.csv --target 1 --save m.json")
    command("predict m.json bare.csv -o out.csv")
    assert (folder / "out.csv").read_text() == command("predict m.json f.csv").out
    assert (folder / "out.csv").read_text().count(",'=A1\n") == 2


def test_train_explains_a_stuck_run_and_writes_its_files(command):
    out = command("train xor --hidden 2 --seed 7 --graph g.html --plot p.png").out
    assert "collision:" in out and "0.4994" in out and {"g.html", "p.png"} <= set(os.listdir())


def test_sweep_prints_a_table_or_json(command):
    assert "  63   0.00349      0  none" in command("sweep xor --hidden 2 --plot s.svg").out
    found = json.loads(command("sweep xor --hidden 2 --seeds 8 --json").out)
    assert (
        found["losses"][7] == close(0.3481144860, 1e-9)
        and sum(m["count"] for m in found["minima"]) == 8
    )


def test_draw_lists_a_formula_with_its_gradients(command):
    lines = command('draw "-x**2 + where(x > 0, pi, e)" x=3').out.splitlines()
    assert lines[1].split() == ["x", "3", "-6"] and lines[-1].split()[-2] == "-5.85841"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train nowhere.csv", "nowhere.csv: No such file"),
        ("train .", "Is a directory"),
        ("train exams.csv --target age", 'no column "age"'),
        ("train exams.csv --positive maybe", 'no class "maybe"'),
        ("train exams.csv --features passed", "is the label"),
        ("train exams.csv --lr 0", "lr must be above 0"),
        ("train exams.csv --save exams.csv", "would be overwritten"),
        ("train xor --holdout 0.01", "--holdout must be"),
        ("train xor --target a", "for CSV files"),
        ("train xor --plot p.txt", "must end in"),
        ("train xor --save no/m.json", "cannot be written"),
        ("sweep xor --seeds 0", "--seeds must be at least 1"),
        ("predict exams.csv xor", "not a saved model"),
        ("draw x^2 x=1", "**"),
        ("draw x+y x=1", "y has no value"),
        ("draw x x=1 y=2", "y is given a value, but"),
        ("draw tan(x) x=1", "no function tan"),
        ("draw maximum(x) x=1", "takes 2"),
        ("draw 2x x=1", "cannot be read"),
        ("draw x x=one", "must be a name and a number"),
        ("draw x.real x=1", "but not x.real"),
        ("draw \"__import__('os')\"", "no function __import__"),
        (f"draw {'x+' * 300}x x=1", "limit"),
        (f"draw {'x' * 3000}", "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_an_error_is_one_line(command, line, message):
    out, err = command(line, status=1)
    assert not out and err.count("\n") == 1 and message in err


def test_a_bad_flag_is_one_line_and_help_has_examples(command):
    assert command("train xor --epochs 1.5", status=2).err.count("\n") == 1
    assert "tinygrad-lite train xor" in command("train --help").out
    assert command("--version").out == "tinygrad-lite 0.1.0\n"


def test_without_matplotlib_it_says_so_before_training(command, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    monkeypatch.setattr(mlp, "train", None)
    assert "[plot]" in command("train xor --plot p.png", status=1).err


@pytest.mark.parametrize(
    ("name", "flags", "rows", "features", "accuracy"),
    [
        ("banknote_authentication", "", 1372, 4, 0.99),
        ("breast-cancer-wisconsin", "", 683, 9, 0.97),
        ("haberman", "", 306, 3, 0.74),
        ("iris", "--positive iris-setosa", 150, 4, 1),
        ("penguins", "--target Species --positive gentoo", 342, 5, 1),
        ("winequality-red", "--positive 5", 1599, 11, 0.7),
    ],
)
def test_published_files_work_as_they_are(
    command, public_data, name, flags, rows, features, accuracy
):
    found = json.loads(command(f"train '{public_data / name}.csv' --json {flags}").out)
    assert (len(found["outputs"]), len(found["features"])) == (rows, features)
    assert found["accuracy"] >= accuracy and bool(found["findings"]) >= (found["loss"] > 0.1)


def test_predict_reads_numbers_as_the_models_file_did_and_keeps_empty_rows(command, folder):
    (folder / "f.csv").write_text("a;b;y\n950;1,5;0\n980;2,5;0\n1.020;1,5;1\n1.100;2,5;1\n")
    (folder / "new.csv").write_text("a;b\n1.100;2\n;\n1100;2\n")
    command("train f.csv --save m.json")
    _, first, empty, last = csv.reader(command("predict m.json new.csv").out.splitlines())
    assert first[1:] == last[1:] and empty == ["3", "", ""]


def test_values_may_follow_the_output(command):
    command("draw x*y -o f.dot x=1 y=2")
    assert "f.dot" in os.listdir()
