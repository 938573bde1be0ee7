"""How long pictures take, and how large their text is on a slide."""

import random
from itertools import pairwise

import peers
from harness import at_most, best, duration, heading, line

from tinygrad_lite import Value, draw, gradient_flow, record, sin, tanh
from tinygrad_lite.models import MLP, Layer, transformer
from tinygrad_lite.viz import render


def chain(length):
    y = Value(0.5)
    for _ in range(length):
        y = sin(y)
    return y


def stacked(*sizes):
    rng = random.Random(0)
    layers, errors = [Layer(a, b, rng) for a, b in pairwise(sizes)], []
    for y in (1, -1, -1, 1):
        x = [rng.uniform(-2, 2) for _ in range(sizes[0])]
        for layer in layers:
            x = layer(x)
        errors.append((x[0] - y) ** 2)
    return sum(errors)


def recurrent(steps):
    w, b, h = Value(0.8, "w"), Value(0.1, "b"), Value(1.0)
    for _ in range(steps):
        h = tanh(w * h + b)
    return h


def recorded(build, *arguments):
    with record():
        return build(*arguments)


def values(x):
    if isinstance(x, dict):
        return {name: values(item) for name, item in x.items()}
    return [*map(values, x)] if isinstance(x, list) else Value(x)


def names_loss(layers=1):
    params = values(transformer.start(layers=layers))
    return recorded(transformer.loss, params, transformer.row_of("emily", places=6)), params


def fresh(root, names=None):
    render.svg.cache_clear()
    picture = draw(root, names=names)
    return picture, picture.svg


def sizes():
    columns = "graph", "edges", "text at 1920x1080", "target", "time to SVG", "target"
    heading("`draw`, with defaults", *columns)
    neuron = (Value(2) * Value(-3) + Value(0) * Value(1) + Value(6.88)).tanh()
    for name, root, names, pixels, seconds in [
        ("a neuron", neuron, None, 36, 0.05),
        ("the loss on XOR", MLP(2, 3).loss(*peers.problem(4, 2)), None, 20, 0.1),
        ("the loss on 100 rows", MLP(4, 6).loss(*peers.problem(100, 4)), None, 16, 0.3),
        ("a chain of 100,000", chain(100_000), None, 18, 1),
        ("60 Values with no scopes", recurrent(19), None, 12, None),
        ("`Layer`s of 3-4-4-1 on four rows", stacked(3, 4, 4, 1), None, 16, None),
        ("ten `Layer`s of 4 on four rows", stacked(*[4] * 11), None, 16, None),
        ("20 recorded steps", recorded(recurrent, 20), None, 16, None),
        ("the transformer on five letters (at most 45 edges)", *names_loss(), 16, None),
        ("the same with two layers", *names_loss(2), 16, None),
    ]:
        root.backward()
        (time,) = best(lambda root=root, names=names: fresh(root, names))
        picture, svg = fresh(root, names)
        edges, size = svg.count('class="edge'), render.text_size(picture.dot)
        target = f"{pixels} px" + (", **missed**" if size < pixels else "")
        limit = duration(seconds) if seconds else ""
        line(name, str(edges), f"{size:.0f} px", target, duration(time), limit)


def growth():
    heading("The time of a picture, for a graph four times as large")
    for name, job, build in [
        ("`draw`, 20,000 operations in a chain", fresh, lambda k: chain(20_000 * k)),
        ("`draw`, 200 rows", fresh, lambda k: MLP(4, 6).loss(*peers.problem(200 * k, 4))),
        ("`draw`, 2,000 recorded steps", fresh, lambda k: recorded(recurrent, 2000 * k)),
        ("`gradient_flow`, the same", gradient_flow, lambda k: recorded(recurrent, 2000 * k)),
    ]:
        small, large = best(*[lambda root=root, job=job: job(root) for root in map(build, (1, 4))])
        at_most(name, duration(large), duration(small), large / small, 6)


def main():
    sizes()
    growth()
