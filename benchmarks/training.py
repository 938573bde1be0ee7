"""Training end to end, beside NumPy, JAX and PyTorch."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import peers
from harness import at_most, best, duration, faster, heading, python, same

from tinygrad_lite import exp, sgd, sin
from tinygrad_lite.models import MLP, ring_data, sweep, train, train_network

# Rows, inputs, hidden units, epochs, and the target. Nothing was tuned to the last three.
SHAPES = [
    (4, 2, 3, 2000, 1.25),
    (100, 4, 6, 3000, 4),
    (10_000, 4, 6, 300, 5),
    (1000, 16, 32, 300, 2.5),
    (1800, 64, 32, 300, 1.5),
    (2000, 784, 32, 100, 1),
    (37, 3, 5, 1500, 2),
    (3001, 41, 19, 200, 2),
    (200_003, 5, 4, 30, 2),
]


def title(rows, inputs, hidden, epochs):
    return f"{rows:,} x {inputs}, hidden {hidden}, {epochs} epochs"


def warm(rows, inputs, hidden, epochs, target):
    arguments = (*map(np.array, peers.problem(rows, inputs)), hidden, 0, 0.5, epochs)
    jobs = [
        lambda: train_network(*arguments)[0],
        partial(peers.with_numpy, *arguments),
        partial(peers.with_torch, *arguments),
        *[partial(peers.with_jax, *arguments, layout) for layout in peers.JAX_LAYOUTS],
    ]
    if inputs > 20:  # JAX's third layout is for few inputs only.
        del jobs[-1]
    same(*[job() for job in jobs])
    ours, numpy, torch, *layouts = best(*jobs)
    faster(
        title(rows, inputs, hidden, epochs),
        ours,
        {"JAX": min(layouts), "NumPy": numpy, "PyTorch": torch},
        target,
    )


def cold(rows, inputs, hidden, epochs, _):
    call = f"(*peers.problem({rows}, {inputs}), {hidden}, 0, 0.5, {epochs})"
    names = ["from tinygrad_lite.models import train_network; train_network"]
    names += [f"peers.with_{peer}" for peer in ("numpy", "jax", "torch")]
    ours, numpy, in_jax, torch = best(
        *[partial(python, "-c", f"import peers; {name}{call}") for name in names], seconds=2
    )
    faster(title(rows, inputs, hidden, epochs), ours, {"NumPy": numpy}, 1)
    faster("the same", ours, {"JAX": in_jax, "PyTorch": torch}, 10)


FIRST_CALL = """
import time, numpy, peers, {module}
arguments = *map(numpy.array, peers.problem({rows}, {inputs})), {hidden}, 0, 0.5, {epochs}
start = time.perf_counter()
{function}(*arguments)
print(time.perf_counter() - start)
"""


def first_call(rows, inputs, hidden, epochs, _):
    """In a new process, after the imports."""
    sizes = {"rows": rows, "inputs": inputs, "hidden": hidden, "epochs": epochs}
    ours, in_jax = (
        min(float(python("-c", FIRST_CALL.format(**sizes, module=m, function=f))) for _ in range(3))
        for m, f in [("tinygrad_lite.models as m", "m.train_network"), ("jax", "peers.with_jax")]
    )
    work = f"{title(rows, inputs, hidden, epochs)}: the first call alone"
    at_most(work, duration(ours), f"JAX {duration(in_jax)}", ours / in_jax, 4)


def sweeps(name, data, hidden, seeds, target):
    X, Y = (np.array(part, float) for part in data)

    def in_jax(layout):
        starts = zip(*[peers.start(2, hidden, seed) for seed in range(seeds)], strict=True)
        return np.array(
            peers.jax_trainer(layout, True)(tuple(map(np.array, starts)), X, Y, 0.5, 2000)
        )

    jobs = [lambda: sweep(X, Y, hidden, range(seeds)).losses]
    jobs += [partial(in_jax, layout) for layout in peers.JAX_LAYOUTS]
    same(*[np.median(job()) for job in jobs])
    ours, *layouts = best(*jobs)
    faster(
        f"{seeds} seeds on {name}, hidden {hidden}", ours, {"JAX with vmap": min(layouts)}, target
    )


def main():
    heading("`train_network`, warm")
    for shape in SHAPES:
        warm(*shape)
    heading("`train_network`, cold: a whole process")
    for shape in SHAPES[:2]:
        cold(*shape)
    first_call(*SHAPES[5])
    heading("`sweep`, 2000 epochs")
    sweeps("ring data", ring_data(100, 0), 4, 100, 5)
    sweeps("XOR", peers.problem(4, 2), 2, 1000, 2)
    heading("Other shapes, warm")
    other_shapes()


def against_jax(work, ours, loss, start, rows, lr, epochs, batch=None):
    """`loss` takes a batch. JAX shuffles in its own way, so its mini-batches differ."""

    def step(params, rows):
        return jax.tree.map(lambda p, g: p - lr * g, params, jax.grad(loss)(params, rows)), None

    def epoch(i, params):
        if batch is None:
            return step(params, rows)[0]
        shuffled = jax.random.permutation(jax.random.key(i), rows)
        return jax.lax.scan(step, params, shuffled.reshape(-1, batch, rows.shape[1]))[0]

    trainer = jax.jit(lambda params: loss(jax.lax.fori_loop(0, epochs, epoch, params), rows))
    results = ours(), float(trainer(start))
    if batch is None:
        same(*results)
    times = best(ours, lambda: float(trainer(start)))
    faster(work, times[0], {"JAX": times[1]}, 2)


def other_shapes():
    def network_loss(layers, rows):
        h = rows[:, :-1].T
        for W in layers:
            z = W[:, :-1] @ h + W[:, -1:]
            h = jnp.tanh(z)
        return jnp.mean(jnp.logaddexp(0, z) - rows[:, -1] * z)

    for work, count, hidden, epochs, batch in [
        ("200 x 2, hidden 8, 8, 8, 1000 epochs", 200, [8, 8, 8], 1000, None),
        ("2,048 x 2, hidden 6, batches of 32, 100 epochs", 2048, [6], 100, 32),
        ("500 x 2, hidden 6, batches of 1, 50 epochs", 500, [6], 50, 1),
    ]:
        rows, model = np.column_stack(ring_data(count, 0)), MLP(2, hidden)
        layers = [*[layer.neurons for layer in model.layers], [model.output]]
        start = [np.array([[p.data for p in n.parameters()] for n in layer]) for layer in layers]

        def ours(hidden=hidden, rows=rows, epochs=epochs, batch=batch):
            return train(
                MLP(2, hidden), rows[:, :2], rows[:, 2], 0.1, epochs, batch_size=batch
            ).loss

        against_jax(work, ours, network_loss, start, rows, 0.1, epochs, batch)

    x = np.linspace(0, 3, 250)
    rows, start = np.column_stack([x, 2 * np.exp(-x)]), np.array([1.0, -0.5])
    for name, f, in_jax in [("exp", exp, jnp.exp), ("sin", sin, jnp.sin)]:
        against_jax(
            f"`sgd`: a curve with `{name}`, 250 rows, 5000 epochs",
            lambda f=f: (
                sgd(
                    lambda p, r: (p[0] * f(p[1] * r[0]) - r[1]) ** 2,
                    start,
                    rows,
                    lr=0.05,
                    epochs=5000,
                ).loss
            ),
            lambda p, r, f=in_jax: jnp.mean((p[0] * f(p[1] * r[:, 0]) - r[:, 1]) ** 2),
            start,
            rows,
            0.05,
            5000,
        )
