"""How long pictures take, and how large their text is on a slide."""

import peers
from harness import best, duration, heading, line

from tinygrad_lite import Value, draw, sin
from tinygrad_lite.models import MLP
from tinygrad_lite.viz import render


def chain(length):
    y = Value(0.5)
    for _ in range(length):
        y = sin(y)
    return y


def fresh_svg(root):
    render.svg.cache_clear()
    return draw(root).svg


def main():
    heading(
        "`draw`, with defaults",
        "graph",
        "edges",
        "text at 1920x1080",
        "target",
        "time to SVG",
        "target",
    )
    for name, root, pixels, seconds in [
        ("a neuron", (Value(2) * Value(-3) + Value(0) * Value(1) + Value(6.88)).tanh(), 36, 0.05),
        ("the loss on XOR", MLP(2, 3).loss(*peers.problem(4, 2)), 20, 0.1),
        ("the loss on 100 rows", MLP(4, 6).loss(*peers.problem(100, 4)), 16, 0.3),
        ("a chain of 100,000", chain(100_000), 18, 1),
    ]:
        root.backward()
        (time,) = best(lambda root=root: fresh_svg(root))
        edges, size = fresh_svg(root).count('class="edge"'), render.text_size(draw(root).dot)
        line(name, str(edges), f"{size:.0f} px", f"{pixels} px", duration(time), duration(seconds))
