"""The transformer of models/transformer.py in JAX, PyTorch, NumPy and micrograd, with Adam."""

import functools
import random
import string

HEADS, PLACES, LR = 4, 16, 0.003


def names(count):
    """Seeded strings of letters. The work does not depend on what they spell."""
    rng = random.Random(0)
    return [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(count)
    ]


def batch_loss(np, params, rows, log_softmax, relu):
    """For JAX and PyTorch alike. `rows` holds integers."""
    tokens, count = rows[:, :-1], rows[:, -1:]
    places = np.arange(PLACES)

    def norm(x):
        return x / np.sqrt((x * x).mean(-1)[..., None] + 1e-5)

    def heads(x):
        return x.reshape(len(rows), PLACES, HEADS, -1).swapaxes(1, 2)

    x = norm(params["token"][tokens[:, :-1]] + params["place"])
    for layer in params["layers"]:
        h = norm(x)
        q, k, v = (heads(h @ layer[name].T) for name in ("query", "key", "value"))
        matches = q @ k.swapaxes(2, 3) / q.shape[-1] ** 0.5
        shares = np.exp(log_softmax(np.where(places[:, None] >= places, matches, -1e300)))
        x = x + (shares @ v).swapaxes(1, 2).reshape(x.shape) @ layer["output"].T
        x = x + relu(norm(x) @ layer["up"].T) @ layer["down"].T
    chosen = tokens[:, 1:, None] == np.arange(len(params["out"]))
    losses = -(log_softmax(x @ params["out"].T) * chosen).sum(-1)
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


def jax_loss(params, rows):
    import jax

    return batch_loss(jax.numpy, params, rows, jax.nn.log_softmax, jax.nn.relu)


def with_jax(params, rows, batch):
    """The mean of the batches' losses in one pass."""
    import numpy as np

    batches = np.array(rows).reshape(-1, batch, len(rows[0]))
    return float(jax_pass(jax_loss)(as_arrays(params, np.array), batches))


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
