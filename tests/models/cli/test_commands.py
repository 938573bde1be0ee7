import csv
import importlib.util
import json
import os
import statistics
import subprocess
import sys

import pytest
from helpers import close

from tinygrad_lite import __version__, adam, momentum
from tinygrad_lite.models import MLP, ring_data, train, train_network, training


def exams():
    with open("exams.csv") as file:
        rows = list(csv.DictReader(file))
    mean = statistics.mean(float(row["sleep"]) for row in rows if row["sleep"])
    return [row | {"sleep": row["sleep"] or mean} for row in rows]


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
    flag = "" if standardise else "--no-standardize"
    out, err = command(f"train exams.csv --features hours,sleep --json --epochs 20 {flag}")
    columns = [[float(row[name]) for row in exams()] for name in ("hours", "sleep")]
    if standardise:
        known = columns[0], [x for x in columns[1] if x == round(x, 1)]  # Not the filled gap.
        scales = [
            (c, statistics.mean(k), statistics.pstdev(k))
            for c, k in zip(columns, known, strict=True)
        ]
        columns = [[(x - mean) / deviation for x in c] for c, mean, deviation in scales]
    Y = [row["passed"] == "yes" for row in exams()]
    loss, outputs = train_network(list(zip(*columns, strict=True)), Y, 3, 0, 0.5, 20)
    assert json.loads(out)["loss"] == close(loss, 1e-9)
    assert json.loads(out)["accuracy"] == statistics.mean(
        (p > 0.5) == y for p, y in zip(outputs, Y, strict=True)
    )
    assert "Left out: group" in err and "yes counts as 1" in err and "sleep (1)" in err


def test_predict_matches_columns_by_name_and_keeps_every_row(command, folder):
    outputs = json.loads(command("train exams.csv --save m.json --json").out)["outputs"]
    lines = [f"{row['sleep']};x;{row['hours']};{row['group']}" for row in exams()]
    (folder / "new.csv").write_text("\n".join(["SLEEP;note;Hours;group", ";;;", *lines]))
    header, gap, *rows = csv.reader(command("predict m.json new.csv").out.splitlines())
    assert (header, gap) == (["line", "probability", "class"], ["2", "", ""])
    assert [float(p) for _, p, _ in rows] == close(outputs)
    assert [name for _, _, name in rows] == ["yes" if p > 0.5 else "no" for p in outputs]
    (folder / "new.csv").write_text("group,hours,slept\nA,1,2\n")
    assert 'no column "sleep"' in command("predict m.json new.csv", 1).err


@pytest.mark.parametrize("name", ["=A1", "+A1", "-A1", "@A1"])
def test_predict_without_a_header_goes_by_position_and_keeps_classes_text(name, command, folder):
    (folder / "f.csv").write_text(f"{name},1,5\nb,2,3\n{name},0,6\nb,3,1\n")
    (folder / "bare.csv").write_text("1,5\n2,3\n0,6\n3,1\n")
    command("train f.csv --target 1 --save m.json")
    command("predict m.json bare.csv -o out.csv")
    assert (folder / "out.csv").read_text() == command("predict m.json f.csv").out
    assert (folder / "out.csv").read_text().count(f",'{name}\n") == 2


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
        ("train .", ".: "),
        ("train exams.csv --target age", 'no column "age"'),
        ("train exams.csv --positive maybe", 'no class "maybe"'),
        ("train exams.csv --features passed", "is the label"),
        ("train exams.csv --lr 0", "lr must be above 0"),
        ("train exams.csv --save exams.csv", "would be overwritten"),
        ("train exams.csv --task regress", 'line 2, column "passed": "no" is not a number'),
        ("train exams.csv --task regress --positive 1", "cannot go with"),
        ("train xor --weight-decay -1", "weight_decay"),
        ("train xor --holdout 0.01", "--holdout must be"),
        ("train xor --target a", "for CSV files"),
        ("train xor --plot p.txt", "must end in"),
        ("train xor --save no/m.json", "cannot be written"),
        ("sweep xor --seeds 0", "--seeds must be at least 1"),
        ("predict exams.csv xor", "not a saved model"),
        ("draw x^2 x=1", "**"),
        ("draw x+y x=1", "y has no value"),
        ("draw x x=1 y=2", "y is given a value, but"),
        ("draw cot(x) x=1", "no function cot"),
        ("draw clip(x) x=1", "clip takes 3"),
        ("draw x x=1 --quiz", "-o quiz.html"),
        ("draw x x=1 --blank grad -o f.html", "use --quiz"),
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
    assert command("--version").out == f"tinygrad-lite {__version__}\n"


def test_without_matplotlib_it_says_so_before_training(command, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    monkeypatch.setattr(training, "train_on", None)
    assert "[plot]" in command("train xor --plot p.png", status=1).err


def test_predict_reads_numbers_as_the_models_file_did_and_keeps_empty_rows(command, folder):
    (folder / "f.csv").write_text("a;b;y\n950;1,5;0\n980;2,5;0\n1.020;1,5;1\n1.100;2,5;1\n")
    (folder / "new.csv").write_text("a;b\n1.100;2\n;\n1100;2\n")
    command("train f.csv --save m.json")
    _, first, empty, last = csv.reader(command("predict m.json new.csv").out.splitlines())
    assert first[1:] == last[1:] and empty == ["3", "", ""]


def test_values_may_follow_the_output(command):
    command("draw x*y -o f.dot x=1 y=2")
    assert "f.dot" in os.listdir()


def test_a_read_only_file_is_refused_before_training(command, folder, monkeypatch):
    (folder / "m.json").touch(0o444)
    monkeypatch.setattr(training, "train_on", None)
    assert "m.json: cannot be written: it is read-only" in command("train xor --save m.json", 1).err


@pytest.mark.parametrize(("name", "rule"), [("adam", adam()), ("momentum", momentum())])
def test_the_optimiser_and_the_decay_reach_train_and_sweep(command, name, rule):
    flags = f"ring --optimizer {name} --weight-decay 0.1 --epochs 20 --json"
    run = train(MLP(2, 3), *ring_data(100, 0), epochs=20, optimizer=rule, weight_decay=0.1)
    assert json.loads(command(f"train {flags}").out)["loss"] == run.loss
    assert json.loads(command(f"sweep {flags} --seeds 1").out)["losses"] == [run.loss]


def test_a_formula_knows_the_rest_of_math(command):
    out = command('draw "atan2(y, 1) + log2(clip(x, 1, 9)) + log1p(0 * x)" x=8 y=1').out
    assert out.split()[-2] == "3.7854"  # pi / 4 + 3


def test_a_worksheet_hides_the_gradients_and_a_quiz_is_another_page(command, folder):
    assert "14" in command("draw x*x x=7").out
    assert "14" not in command("draw --blank grad x*x x=7").out
    command("draw x*x x=7 -o plain.html")
    command("draw x*x x=7 -o quiz.html --quiz")
    assert (folder / "plain.html").read_bytes() != (folder / "quiz.html").read_bytes()
