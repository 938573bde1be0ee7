"""The transformer of models/transformer.py in JAX, PyTorch, NumPy and micrograd, with Adam."""

import functools
import math
import operator
import random
import string
from unittest import mock

HEADS, PLACES, LR = 4, 16, 0.003


def names(count):
    """Seeded strings of letters. The work does not depend on what they spell."""
    rng = random.Random(0)
    return [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(count)
    ]


def batch_loss(np, params, rows, log_softmax, relu, broadcast=False):
    """For JAX and PyTorch alike. With `broadcast`, attention's small products are sums."""
    tokens, count = rows[:, :-1], rows[:, -1:]
    places = np.arange(PLACES)

    def norm(x):
        return x / np.sqrt((x * x).mean(-1)[..., None] + 1e-5)

    def heads(x):
        return x.reshape(len(rows), PLACES, HEADS, -1).swapaxes(1, 2)

    def product(a, b):
        return (a[..., None] * b[..., None, :, :]).sum(-2) if broadcast else a @ b

    x = norm(params["token"][tokens[:, :-1]] + params["place"]).reshape(len(rows) * PLACES, -1)
    for layer in params["layers"]:
        h = norm(x)
        q, k, v = (heads(h @ layer[name].T) for name in ("query", "key", "value"))
        matches = product(q, k.swapaxes(2, 3)) / q.shape[-1] ** 0.5
        shares = np.exp(log_softmax(np.where(places[:, None] >= places, matches, -1e300)))
        x = x + product(shares, v).swapaxes(1, 2).reshape(x.shape) @ layer["output"].T
        x = x + relu(norm(x) @ layer["up"].T) @ layer["down"].T
    chosen = tokens[:, 1:].reshape(-1, 1) == np.arange(len(params["out"]))
    losses = -(log_softmax(x @ params["out"].T) * chosen).sum(-1).reshape(-1, PLACES)
    return ((losses * (places < count)).sum(-1) / count[:, 0]).mean()


def as_arrays(params, array):
    layers = [{name: array(matrix) for name, matrix in x.items()} for x in params["layers"]]
    return {name: array(params[name]) for name in ("token", "place", "out")} | {"layers": layers}


@functools.cache
def jax_pass(loss):
    """One pass of Adam over some batches, as one `lax.scan`."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def step(state, rows):
        params, m, v, t = state
        value, grads = jax.value_and_grad(loss)(params, rows)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, grads)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, grads)

        def move(p, m, v):
            return p - LR * (m / (1 - 0.9**t)) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)

        return (jax.tree.map(move, params, m, v), m, v, t + 1), value

    def one_pass(params, batches):
        zeros = jax.tree.map(jnp.zeros_like, params)
        return jax.lax.scan(step, (params, zeros, zeros, 1.0), batches)[1].mean()

    return jax.jit(one_pass)


@functools.cache
def jax_loss(broadcast):
    import jax

    functions = {"log_softmax": jax.nn.log_softmax, "relu": jax.nn.relu, "broadcast": broadcast}
    return functools.partial(batch_loss, jax.numpy, **functions)


def with_jax(params, rows, batch, broadcast=False):
    """The mean of the batches' losses in one pass, which the other peers return too."""
    import numpy as np

    batches = np.asarray(rows)[: len(rows) // batch * batch].reshape(-1, batch, len(rows[0]))
    return float(jax_pass(jax_loss(broadcast))(as_arrays(params, np.array), batches))


def with_torch(params, rows, batch):
    import torch

    params = as_arrays(params, lambda x: torch.tensor(x, dtype=torch.float64, requires_grad=True))
    leaves = [params[name] for name in ("token", "place", "out")]
    leaves += [matrix for layer in params["layers"] for matrix in layer.values()]
    optimizer, losses = torch.optim.Adam(leaves, LR, fused=True), []
    for some in torch.tensor(rows).split(batch):
        optimizer.zero_grad()
        loss = batch_loss(torch, params, some, lambda x: x.log_softmax(-1), torch.relu)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return sum(losses) / len(losses)


def with_numpy(params, rows, batch):
    """One layer, with a gradient that is derived by hand, and Adam on one flat vector."""
    import numpy as np

    (layer,) = params["layers"]
    parts = [params["token"], params["place"], layer["query"] + layer["key"] + layer["value"]]
    parts = [
        np.array(x) for x in [*parts, layer["output"], layer["up"], layer["down"], params["out"]]
    ]
    flat, ends = np.concatenate([x.ravel() for x in parts]), np.cumsum([x.size for x in parts])
    token, place, qkv, output, up, down, out = (
        flat[end - x.size : end].reshape(x.shape) for x, end in zip(parts, ends, strict=True)
    )
    m, v2, losses, width = np.zeros_like(flat), np.zeros_like(flat), [], place.shape[1]
    future, one_hot = np.where(np.tri(PLACES), 0, -np.inf), np.eye(len(token))
    scale = (width / HEADS) ** -0.5

    def norm(x):
        factor = (np.einsum("ij,ij->i", x, x)[:, None] / width + 1e-5) ** -0.5
        y = x * factor
        return y, lambda d: factor * (d - y * (np.einsum("ij,ij->i", d, y)[:, None] / width))

    def softmax(x):
        x = np.exp(x - x.max(-1, keepdims=True))
        return x / x.sum(-1, keepdims=True)

    for t, some in enumerate(np.asarray(rows).reshape(-1, batch, PLACES + 2), 1):
        given, wanted = one_hot[some[:, :-2].ravel()], one_hot[some[:, 1:-1].ravel()]
        weights = ((np.arange(PLACES) < some[:, -1:]) / some[:, -1:] / batch).reshape(-1, 1)
        x0, back0 = norm((token[some[:, :-2]] + place).reshape(-1, width))
        h1, back1 = norm(x0)
        q, k, v = (h1 @ qkv.T).reshape(batch, PLACES, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
        shares = softmax(q @ k.swapaxes(2, 3) * scale + future)
        mixed = (shares @ v).swapaxes(1, 2).reshape(-1, width)
        x1 = x0 + mixed @ output.T
        h2, back2 = norm(x1)
        hidden = np.maximum(h2 @ up.T, 0)
        x2 = x1 + hidden @ down.T
        chances = softmax(x2 @ out.T)
        losses.append(-np.log(np.einsum("ij,ij->i", chances, wanted)) @ weights[:, 0])

        d_scores = (chances - wanted) * weights
        d_x2 = d_scores @ out
        d_hidden = (d_x2 @ down) * (hidden > 0)
        d_x1 = d_x2 + back2(d_hidden @ up)
        d_mixed = (d_x1 @ output).reshape(batch, PLACES, HEADS, -1).swapaxes(1, 2)
        d_shares = d_mixed @ v.swapaxes(2, 3) * shares
        d_matches = (d_shares - shares * d_shares.sum(-1, keepdims=True)) * scale
        d_qkv = np.stack(
            [d_matches @ k, d_matches.swapaxes(2, 3) @ q, shares.swapaxes(2, 3) @ d_mixed]
        )
        d_qkv = d_qkv.transpose(1, 3, 0, 2, 4).reshape(-1, 3 * width)
        d_start = back0(d_x1 + back1(d_qkv @ qkv))
        grads = [given.T @ d_start, d_start.reshape(batch, -1).sum(0), d_qkv.T @ h1, d_x1.T @ mixed]
        grads += [d_hidden.T @ h2, d_x2.T @ hidden, d_scores.T @ x2]
        g = np.concatenate([x.ravel() for x in grads])
        m += 0.1 * (g - m)
        v2 += 0.001 * (g * g - v2)
        flat -= LR / (1 - 0.9**t) * m / (np.sqrt(v2 / (1 - 0.999**t)) + 1e-8)
    return float(np.mean(losses))


def with_micrograd(params, names):
    """Our own model's code on micrograd's Values, one name at a time and with no padding."""
    from micrograd.engine import Value
    from peers import micrograd_node

    from tinygrad_lite import adam
    from tinygrad_lite.models import transformer

    def softmax(scores):
        top = max(score.data for score in scores)
        weights = [micrograd_node(s, e := math.exp(s.data - top), e) for s in scores]
        total = sum(weights)
        return [weight / total for weight in weights]

    def cross_entropy(scores, label):
        chance = softmax(scores)[label]
        return micrograd_node(chance, -math.log(chance.data), -1 / chance.data)

    params = as_arrays(params, lambda matrix: [[Value(x) for x in row] for row in matrix])
    matrices = [params["token"], params["place"], params["out"], *params["layers"][0].values()]
    states, rule, losses = {p: () for matrix in matrices for row in matrix for p in row}, adam(), []
    theirs = {"sqrt": lambda x: x**0.5, "relu": Value.relu, "pick": operator.getitem}
    with mock.patch.multiple(transformer, softmax=softmax, cross_entropy=cross_entropy, **theirs):
        for name in names:
            loss = transformer.loss(params, transformer.row_of(name, places=len(name) + 1))
            loss.backward()
            for p, state in states.items():
                p.data, *states[p] = rule(p.data, p.grad, LR, *state)
                p.grad = 0
            losses.append(loss.data)
    return sum(losses) / len(losses)
