"""Larger models, written one number at a time and trained with Adam, beside their array forms."""

import random
import sys
from functools import partial

import jax
import numpy as np
import transformer_peers as peers
from harness import at_most, best, duration, faster, heading, line, python, same

from tinygrad_lite import adam, cross_entropy, relu, sgd, tanh
from tinygrad_lite.models import transformer
from tinygrad_lite.models.transformer import linear, plus

ONE_PASS = """
import re, transformer_peers as peers
from tinygrad_lite.models import transformer
params, rows = transformer.start(), [transformer.row_of(name) for name in peers.names(28_830)]
{}
# On Linux. The peak that getrusage gives would include the parent's.
print(int(re.search(r"VmHWM:(.*)kB", open("/proc/self/status").read())[1]) / 1000)
"""
OURS = """from tinygrad_lite import adam, sgd
sgd(transformer.loss, params, rows, lr=0.003, epochs=1, batch_size=32, optimizer=adam())"""


def ours(loss, params, rows, batch, epochs):
    return sgd(loss, params, rows, lr=peers.LR, epochs=epochs, batch_size=batch, optimizer=adam())


def each_further_row(loss, params, rows, batch, passes, others):
    """Ours is the difference between two whole calls. Each of the others runs one warm pass."""
    jobs = [partial(ours, loss, params, rows, batch, epochs) for epochs in (1, 1 + passes)]
    for job in [jobs[0], *others.values()]:
        job()
    short, long, *times = best(*jobs, *others.values())
    fastest = {}
    for name, time in zip(others, times, strict=True):
        peer = name.split()[0]
        fastest[peer] = min(time / len(rows), fastest.get(peer, time))
    return (long - short) / passes / len(rows), fastest


def transformers(width, layers, batch, target):
    params = transformer.start(width=width, layers=layers)
    rows = np.array([transformer.row_of(name) for name in peers.names(512 if batch == 1 else 2048)])
    forms = {
        "JAX": peers.with_jax,
        "JAX broadcast": partial(peers.with_jax, broadcast=True),
        "PyTorch": peers.with_torch,
        **({"NumPy": peers.with_numpy} if layers == 1 else {}),
    }
    twice = np.repeat(rows[:1], 2 * batch, axis=0)  # Two steps, which no shuffle can change.
    same(
        ours(transformer.loss, params, twice, batch, 1).history[0],
        *[f(params, twice, batch) for f in forms.values()],
    )
    others = {name: partial(f, params, rows, batch) for name, f in forms.items()}
    work = f"{layers}-layer transformer of width {width}, batches of {batch}"
    faster(work, *each_further_row(transformer.loss, params, rows, batch, 40, others), target)


def recurrent(p, row):
    h = [0.0] * len(p["hidden"])
    for x in row[1:]:
        h = [tanh(s) for s in plus(linear(p["hidden"], h), linear(p["input"], [x]))]
    return cross_entropy(linear(p["out"], h), row[0])


def recurrent_in_jax(p, rows):
    def step(h, x):
        return jax.numpy.tanh(h @ p["hidden"].T + x[:, None] * p["input"].T), None

    h, _ = jax.lax.scan(step, np.zeros((len(rows), len(p["hidden"]))), rows[:, 1:].T, unroll=True)
    return mean_cross_entropy(h @ p["out"].T, rows)


PATCHES = [
    [1 + 12 * (y + i) + x + j for i in range(3) for j in range(3)]
    for y in range(10)
    for x in range(10)
]


def convolution(p, row):
    maps = [relu(s) for patch in PATCHES for s in linear(p["filters"], [row[i] for i in patch])]
    return cross_entropy(linear(p["out"], maps), row[0])


def convolution_in_jax(p, rows):
    """As a product of matrices, which is faster here than `lax.conv`."""
    maps = jax.nn.relu(rows[:, np.array(PATCHES)].reshape(-1, 9) @ p["filters"].T)
    return mean_cross_entropy(maps.reshape(len(rows), -1) @ p["out"].T, rows)


def mean_cross_entropy(scores, rows):
    chosen = rows[:, :1] == np.arange(scores.shape[1])
    return -(jax.nn.log_softmax(scores) * chosen).sum(1).mean()


def other_model(work, loss, in_jax, columns, **shapes):
    rng = np.random.default_rng(0)
    arrays = {name: rng.normal(0, 0.1, shape) for name, shape in shapes.items()}
    params = {name: array.tolist() for name, array in arrays.items()}
    rows = np.column_stack([rng.integers(0, 10, 4096), rng.normal(size=(4096, columns))])

    def one_pass(rows):
        return float(peers.jax_pass(in_jax)(arrays, rows.reshape(-1, 32, 1 + columns)))

    same(ours(loss, params, rows[:32], 32, 1).history[0], one_pass(rows[:32]))
    others = {"JAX": partial(one_pass, rows)}
    faster(f"{work}, batches of 32", *each_further_row(loss, params, rows, 32, 60, others), 2)


def main():
    jax.config.update("jax_enable_x64", True)
    heading("Larger models with Adam: the time for each further row")
    for settings in [(16, 1, 32, 2.5), (16, 1, 8, 1.25), (16, 1, 1, 1), (24, 2, 32, 2)]:
        transformers(*settings)
    sizes = {"input": (24, 1), "hidden": (24, 24), "out": (10, 24)}
    other_model("recurrent net of 24 units, 20 steps", recurrent, recurrent_in_jax, 20, **sizes)
    sizes = {"filters": (8, 9), "out": (10, 800)}
    other_model("8 filters of 3 x 3 on 12 x 12", convolution, convolution_in_jax, 144, **sizes)

    sys.setrecursionlimit(100_000)
    names, params = random.Random(0).sample(peers.names(100), 10), transformer.start()
    (time,) = best(partial(peers.with_micrograd, params, names))
    line(
        "transformer of width 16, batches of 1, unpadded",
        "",
        f"micrograd {duration(time / 10)}",
        "",
        "",
    )

    heading("The transformer, from a new process to the end of one pass over 28,830 names")
    scripts = [ONE_PASS.format(code) for code in (OURS, "peers.with_jax(params, rows, 32)")]
    times = best(*[partial(python, "-c", script) for script in scripts])
    at_most("time", duration(times[0]), f"JAX {duration(times[1])}", times[0] / times[1], 2)
    memory, in_jax = (float(python("-c", script)) for script in scripts)
    at_most("memory", "", f"JAX {in_jax:.0f} MB", memory, 1000, " MB")
