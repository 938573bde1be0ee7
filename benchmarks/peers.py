"""The same network in NumPy, JAX, PyTorch and micrograd. Each imports its library when called."""

import functools
import math
import random


def problem(rows, inputs):
    """XOR, or seeded rows whose label is the sign of a curved function."""
    if rows == 4:
        return [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], [0.0, 1.0, 1.0, 0.0]
    rng = random.Random(rows)
    X = [[rng.uniform(-1, 1) for _ in range(inputs)] for _ in range(rows)]
    return X, [float(x[0] + x[1] * x[-1] > 0) for x in X]


def rosenbrock(x):
    return sum(100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2 for i in range(len(x) - 1))


def start(inputs, hidden, seed):
    rng = random.Random(seed)
    W = [[rng.uniform(-1, 1) for _ in range(inputs)] for _ in range(hidden)]
    return W, [0.0] * hidden, [rng.uniform(-1, 1) for _ in range(hidden)], 0.0


def with_numpy(X, Y, hidden, seed, lr, epochs):
    import numpy as np

    X, Y = np.asarray(X), np.asarray(Y)
    XT = np.ascontiguousarray(X.T)
    W, b, v, c = map(np.array, start(X.shape[1], hidden, seed))
    b, rate = b[:, None], lr / len(X)
    for _ in range(epochs):
        h = np.tanh(W @ XT + b)
        dz = (1 / (1 + np.exp(-(v @ h + c))) - Y) * rate
        dh = (1 - h * h) * dz * v[:, None]
        W -= dh @ X
        b -= dh.sum(axis=1, keepdims=True)
        v -= h @ dz
        c -= dz.sum()
    z = v @ np.tanh(W @ XT + b) + c
    return float(np.mean(np.logaddexp(0, z) - Y * z))


@functools.cache
def jax_trainer(layout, many_seeds=False):
    """JAX's speed depends on how the layer is written, so the benchmarks try each layout."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def loss(params, X, Y):
        W, b, v, c = params
        if layout == "rows":
            z = jnp.tanh(X @ W.T + b) @ v + c
        elif layout == "columns":
            z = v @ jnp.tanh(W @ X.T + b[:, None]) + c
        else:
            z = (jnp.tanh((W[:, :, None] * X.T).sum(1) + b[:, None]) * v[:, None]).sum(0) + c
        return jnp.mean(jax.nn.softplus(z) - Y * z)

    def train(params, X, Y, lr, epochs):
        def step(_, params):
            return jax.tree.map(lambda p, g: p - lr * g, params, jax.grad(loss)(params, X, Y))

        return loss(jax.lax.fori_loop(0, epochs, step, params), X, Y)

    if many_seeds:
        train = jax.vmap(train, in_axes=(0, None, None, None, None))
    return jax.jit(train, static_argnums=4)


JAX_LAYOUTS = ("rows", "columns", "broadcast")


def with_jax(X, Y, hidden, seed, lr, epochs, layout="rows"):
    import numpy as np

    X, Y = np.asarray(X), np.asarray(Y)
    params = tuple(map(np.array, start(X.shape[1], hidden, seed)))
    return float(jax_trainer(layout)(params, X, Y, lr, epochs))


def with_torch(X, Y, hidden, seed, lr, epochs):
    import torch

    X, Y = torch.as_tensor(X, dtype=torch.float64), torch.as_tensor(Y, dtype=torch.float64)
    W, b, v, c = params = [
        torch.tensor(p, dtype=torch.float64, requires_grad=True)
        for p in start(X.shape[1], hidden, seed)
    ]

    def loss():
        z = torch.addmv(c, torch.tanh(torch.addmm(b, X, W.T)), v)
        return torch.nn.functional.binary_cross_entropy_with_logits(z, Y)

    for _ in range(epochs):
        grads = torch.autograd.grad(loss(), params)
        with torch.no_grad():
            torch._foreach_add_(params, grads, alpha=-lr)
    return loss().item()


def micrograd_node(x, data, slope):
    """An operation that micrograd lacks, as one node."""
    out = type(x)(data, (x,))

    def backward():
        x.grad += slope * out.grad

    out._backward = backward
    return out


def with_micrograd(X, Y, hidden, seed, lr, epochs):
    """micrograd has no tanh or softplus, so they are added here as one node each."""
    from micrograd.engine import Value

    def row_loss(x, y):
        z = c
        for weights, bias, vj in zip(W, b, v, strict=True):
            total = sum((w * xi for w, xi in zip(weights, x, strict=True)), bias)
            h = math.tanh(total.data)
            z = z + vj * micrograd_node(total, h, 1 - h * h)
        return micrograd_node(z, math.log1p(math.exp(z.data)), 1 / (1 + math.exp(-z.data))) + z * -y

    def loss():
        return sum(row_loss(x, y) for x, y in zip(rows, Y, strict=True)) * (1 / len(X))

    rows = [[Value(xi) for xi in x] for x in X]
    W, b, v, c = start(len(X[0]), hidden, seed)
    W, b, v, c = (
        [list(map(Value, w)) for w in W],
        list(map(Value, b)),
        list(map(Value, v)),
        Value(c),
    )
    params = [*(w for weights in W for w in weights), *b, *v, c]
    for _ in range(epochs):
        loss().backward()
        for p in params:
            p.data -= lr * p.grad
            p.grad = 0
    return loss().data
