"""Learning from published tables, beside scikit-learn, and the cost of reading a large one.

The tables are not part of this repository. PUBLIC_DATA names the folder that holds them.
"""

import json
import os
import random
import time
import warnings
from pathlib import Path
from statistics import mean

import numpy as np
from harness import at_most, duration, heading, line, python
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier

from tinygrad_lite.models.tables import csvfile, examples

CLASSES = {
    "banknote_authentication": "5", "breast-cancer-wisconsin": "10", "haberman": "4",
    "horse-colic": "24", "iris": "5", "mushrooms": "type", "penguins": "species", "pima": "9",
    "titanic": "Survived", "winequality-red": "quality",
}  # fmt: skip
AMOUNTS = {"penguins": "body_mass_g", "winequality-red": "alcohol"}
TUNED = ["--hidden", 8, "--weight-decay", 0.01]
SEEDS, HOLDOUT = range(5), 0.25
READ = """
import re, sys, time
import ftfy
from tinygrad_lite.models.tables import csvfile, examples
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before, start = peak(), time.process_time()
examples.read(csvfile.CsvFile(sys.argv[1]), examples.Choices())
print(peak() - before, time.process_time() - start)
"""


def ours(path, target, *options):
    """The command's held-out results for each seed, and its shortest time."""
    results, times = [], []
    for seed in SEEDS:
        words = ["train", path, "--target", target, "--holdout", HOLDOUT, "--seed", seed, *options]
        start = time.perf_counter()
        results.append(json.loads(python("-m", "tinygrad_lite.models", *words, "--json")))
        times.append(time.perf_counter() - start)
    return [result["holdout"] for result in results], min(times)


def prepared(path, target):
    """For each seed, the very columns and rows that the command trains and tests on."""
    file = csvfile.CsvFile(str(path))
    for seed in SEEDS:
        found = examples.read(file, examples.Choices(target, holdout=HOLDOUT, seed=seed))
        training, test = (np.array(rows.columns).T for rows in (found.rows, found.held_out))
        yield (training[:, :-1], training[:, -1]), (test[:, :-1], test[:, -1]), found.schema


def learning(folder):
    columns = "file", "default", "8 units, decay", "scikit-learn", "baseline", "default's time"
    heading(f"Held-out accuracy, over {len(SEEDS)} splits", *columns)
    table, times = [], []
    for name, target in CLASSES.items():
        path = folder / f"{name}.csv"
        (default, seconds), (tuned, _) = ours(path, target), ours(path, target, *TUNED)
        peer = [
            MLPClassifier(random_state=0).fit(*training).score(*test)
            for training, test, _ in prepared(path, target)
        ]
        scores = [mean(result["accuracy"] for result in results) for results in (default, tuned)]
        table.append([*scores, mean(peer), mean(result["baseline"] for result in default)])
        times.append(seconds)
        line(name, *[f"{score:.1%}" for score in table[-1]], duration(seconds))
    default, tuned, peer, baseline = np.mean(table, axis=0)
    line("mean", *[f"{score:.1%}" for score in (default, tuned, peer, baseline)], "")

    heading("Tables")
    for work, score, limit in [("the defaults", default, 2.5), ("8 units and decay", tuned, 1)]:
        behind, against = 100 * (peer - score), f"`MLPClassifier` {peer:.1%}"
        at_most(f"accuracy with {work}", f"{score:.1%}", against, behind, limit, " points behind")
    for name, target in AMOUNTS.items():
        results, seconds = ours(folder / f"{name}.csv", target)
        error, linear = mean(result["rmse"] for result in results), []
        for training, (X, Y), schema in prepared(folder / f"{name}.csv", target):
            misses = LinearRegression().fit(*training).predict(X) - Y
            linear.append(schema.label.deviation * np.sqrt(np.mean(misses**2)))
        against = f"a linear fit {mean(linear):.3g}"
        at_most(f"held-out rmse of `{target}`", f"{error:.3g}", against, error / mean(linear), 1.15)
        times.append(seconds)
    at_most("the slowest file, as a whole command", duration(max(times)), "", max(times), 3, " s")


def read(cell, columns, rows):
    """Add a line for the memory that a file of such cells takes, and return the time."""
    with open("numbers.csv", "w") as file:
        for i in range(rows):
            print(*[cell() for _ in range(columns)], i % 2, sep=",", file=file)
    size = os.path.getsize("numbers.csv")
    peak, seconds = map(float, python("-c", READ, "numbers.csv").split())
    work = f"peak memory to read {rows:,} rows of {columns} cells like {cell()}"
    at_most(work, f"{peak / 1e6:.0f} MB", f"the file's {size / 1e6:.0f} MB", peak / size, 6)
    return seconds


def reading():
    rng = random.Random(0)
    small, large = (read(lambda: f"{rng.gauss(0, 1):.4f}", 10, n) for n in (70_000, 700_000))
    at_most("time for 10 times the rows", duration(large), duration(small), large / small, 12)
    read(lambda: rng.randrange(256), 784, 5000)
    read(lambda: rng.randrange(10), 10, 500_000)  # The worst case: 2 bytes become a float of 8.


def main():
    warnings.simplefilter("ignore")  # scikit-learn's default often stops before it converges.
    if os.environ.get("PUBLIC_DATA"):
        learning(Path(os.environ["PUBLIC_DATA"]))
    else:
        heading("Tables (set PUBLIC_DATA for the published ones)")
    reading()
