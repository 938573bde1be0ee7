"""Every public function and command: small, large, and ten times as large."""

import math
import pickle
import random
from functools import partial
from pathlib import Path

import numpy as np
import peers
from harness import best, duration, heading, line, python
from peers import rosenbrock
from pictures import chain, fresh, recorded, recurrent

import tinygrad_lite as tl
from tinygrad_lite import models
from tinygrad_lite.models import MLP
from tinygrad_lite.models.tables import csvfile, examples


def point(n):
    return [math.sin(i) for i in range(n)]


def trained(rows, epochs=200):
    return models.train(MLP(2, 2), *models.ring_data(rows, 1), epochs=epochs)


def csv_file(rows):
    path, rng = Path(f"{rows}.csv"), random.Random(0)
    if not path.exists():
        cells = ([round(rng.gauss(0, 1), 4) for _ in range(4)] for _ in range(rows))
        lines = [
            f"{a},{b},{c},{d if a > -3 else 'NA'},{'yes' if a * b > c else 'no'}"
            for a, b, c, d in cells
        ]
        path.write_text("\n".join(["a,b,c,d,label", *lines]))
    return str(path)


def command(*words):
    return python("-m", "tinygrad_lite.models", *words)


def loss(rows):
    return MLP(3, 5).loss(*peers.problem(rows, 3))


def saved(hidden):
    MLP(50, hidden).save("saved.json")
    return MLP.load("saved.json")


def predictable(rows):
    command("train", csv_file(100), "--save", "model.json")
    return csv_file(rows)


def swept(seeds):
    return models.sweep(*models.ring_data(30, 1), seeds=range(seeds), epochs=300)


def leaves(count):
    return [tl.Value(x) for x in point(count)]


def by_hand(params):
    optimizer = tl.Optimizer(params, 0.1, tl.adam())
    for _ in range(10):
        optimizer.step()


def wide_loss(p, row):
    scores = [sum(w * x for w, x in zip(weights, row[1:], strict=True)) for weights in p["W"]]
    return tl.cross_entropy(scores, row[0])


def new_model(inputs):
    """A constant of its own keeps any compiled code from being used again."""
    k, rows = random.random(), [[i % 5, *point(inputs)] for i in range(50)]
    params = {"W": [point(inputs) for _ in range(5)]}
    tl.sgd(lambda p, r: k * wide_loss(p, r), params, rows, lr=0.01, epochs=1, optimizer=tl.adam())


def three_classes(rows):
    X, Y = peers.problem(rows, 3)
    return X, [y + (x[2] > 0.5) for x, y in zip(X, Y, strict=True)]


# The work, its small and large size, a function that prepares it, and the one that is timed.
WORK = [
    ("`backward`, operations", 10, 50_000, chain, tl.Value.backward),
    ("`pickle` and back, operations", 10, 20_000, chain, lambda y: pickle.loads(pickle.dumps(y))),
    ("`grad`, inputs", 3, 2000, point, tl.grad(rosenbrock)),
    ("`jvp`, inputs", 3, 2000, point, lambda x: tl.jvp(rosenbrock, x, x)),
    (
        "`jacobian` of 3 inputs, outputs",
        5,
        1000,
        point,
        lambda xs: tl.jacobian(lambda b: [b[0] * tl.exp(b[1] * x) + b[2] for x in xs])([1, 2, 3]),
    ),
    ("`hessian`, inputs (work is n²)", 3, 20, point, tl.hessian(rosenbrock)),
    ("`gradcheck`, inputs (work is n²)", 2, 5, point, lambda x: tl.gradcheck(rosenbrock, x)),
    ("`find_nonfinite`, operations", 10, 20_000, chain, tl.find_nonfinite),
    (
        "`jit`, first call, inputs",
        3,
        100,
        point,
        lambda x: tl.jit(tl.grad(lambda v, k=random.random(): rosenbrock(v) * k))(x),  # noqa: B008
    ),
    (
        "`sgd`, 100 epochs, rows",
        10,
        50_000,
        lambda n: peers.problem(n, 2)[0],
        lambda rows: tl.sgd(lambda p, r: (p[0] * r[0] - r[1]) ** 2, [0], rows, lr=0.1, epochs=100),
    ),
    (
        "`grad` of NumPy code, inputs",
        3,
        2000,
        lambda n: np.array(point(n)),
        tl.grad(lambda x: np.std(np.tanh(x))),
    ),
    (
        "`cross_entropy` and `backward`, scores",
        3,
        2000,
        leaves,
        lambda s: tl.cross_entropy(s, 1).backward(),
    ),
    (
        "`jit` of `pick`, first call, items",
        3,
        500,
        point,
        lambda x: tl.jit(partial(tl.pick, [*x, random.random()]))(1),
    ),
    ("`Optimizer` with `adam`, 10 steps, parameters", 3, 2000, leaves, by_hand),
    ("`sgd` with `adam`, first call, inputs", 3, 400, int, new_model),
    ("`check_engine`, checks", 1, 2, range, lambda n: [tl.check_engine(tl.Value) for _ in n]),
    ("`record` and `draw`, rounds of a loop", 3, 500, int, lambda n: fresh(recorded(recurrent, n))),
    ("`gradient_flow`, rows", 3, 300, loss, lambda root: str(tl.gradient_flow(root))),
    ("`draw` of a worksheet, rows", 3, 300, loss, lambda root: tl.draw(root, blank="grad").dot),
    ("`steps(quiz=True).html`, rows", 3, 30, loss, lambda root: tl.steps(root, quiz=True).html),
    (
        "`train` of three classes with `adam`, 200 epochs, rows",
        10,
        20_000,
        three_classes,
        lambda data: models.train(MLP(3, 5, classes=3), *data, epochs=200, optimizer=tl.adam()),
    ),
    (
        "`plot_losses` to PNG, epochs",
        10,
        20_000,
        lambda n: trained(10, n),
        lambda run: models.plot_losses(run)._repr_png_(),
    ),
    ("`draw`, rows", 3, 300, loss, fresh),
    ("`steps`, rows", 3, 100, loss, tl.steps),
    ("`steps(...).html`, rows", 3, 30, loss, lambda root: tl.steps(root).html),
    ("`steps(...).picture(0).svg`, rows", 3, 30, loss, lambda root: tl.steps(root).picture(0).svg),
    ("`MLP.loss`, rows", 3, 500, int, loss),
    ("`MLP.predict`, rows", 10, 50_000, lambda n: peers.problem(n, 3)[0], MLP(3, 5).predict),
    ("`MLP.save` and `load`, hidden units", 2, 100, int, saved),
    ("`train`, 200 epochs, with `ring_data`, rows", 10, 20_000, int, trained),
    ("`sweep`, seeds", 5, 500, int, swept),
    ("`diagnose`, rows", 10, 20_000, trained, models.diagnose),
    ("`plot_run` to PNG, rows", 10, 20_000, trained, lambda run: models.plot_run(run)._repr_png_()),
    (
        "`plot_sweep` to PNG, seeds",
        5,
        500,
        swept,
        lambda result: models.plot_sweep(result)._repr_png_(),
    ),
    (
        "`replay`, epochs",
        10,
        2000,
        lambda n: trained(50, n),
        lambda run: models.replay(run, "run.gif"),
    ),
    (
        "reading a CSV file, rows",
        100,
        100_000,
        csv_file,
        lambda path: examples.read(csvfile.CsvFile(path), examples.Choices()),
    ),
    (
        "`train` command, 100 epochs, rows",
        100,
        50_000,
        csv_file,
        lambda path: command("train", path, "--epochs", 100),
    ),
    (
        "`predict` command, rows",
        100,
        50_000,
        predictable,
        lambda path: command("predict", "model.json", path),
    ),
    ("`sweep` command, seeds", 5, 100, int, lambda n: command("sweep", "ring", "--seeds", n)),
    (
        "`draw` command, terms",
        2,
        15,
        lambda n: "+".join(["sin(x)"] * n),
        lambda text: command("draw", text, "x=1", "-o", "f.svg"),
    ),
]


def main():
    heading(
        "Every interface", "work, and what is counted", "small", "large", "10 x large", "growth"
    )
    for name, small, large, prepare, job in WORK:
        sizes, times = [small, large, 10 * large], []
        for size in sizes:
            prepared = prepare(size)
            times += best(lambda job=job, prepared=prepared: job(prepared), seconds=0.3, rounds=2)
        cells = [f"{size:,}: {duration(time)}" for size, time in zip(sizes, times, strict=True)]
        line(name, *cells, f"{times[2] / times[1]:.1f}x")
