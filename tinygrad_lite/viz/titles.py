"""What nodes and scopes are called in a picture."""

from __future__ import annotations

import re

from .. import ops
from ..transforms import notation
from . import look
from .graph import Graph, Group

SYMBOLS = {ops.sub: "−", ops.mul: "×", ops.div: "÷", ops.neg: "−"}
SYMMETRIC = (ops.add, ops.mul, ops.maximum, ops.minimum)


def symbol(op: ops.Op) -> str:
    return SYMBOLS.get(op) or look.shortened(look.printable(op.name))


def name(graph: Graph, n: int) -> str:
    """The node's label, or else its operation."""
    op = graph.values[n].op
    return look.shortened(graph.labels[n]) or (symbol(op) if op else "leaf")


def letters(graph: Graph, n: int) -> list[str]:
    """A letter for each input of `n`, if several arrive by edges and their order matters."""
    inputs = graph.inputs[n]
    if graph.values[n].op in SYMMETRIC or sum(x is not None for x in inputs) < 2:
        return [""] * len(inputs)
    return [chr(ord("a") + i) if i < 26 else str(i + 1) for i in range(len(inputs))]


def operation(graph: Graph, n: int) -> str:
    """The operation with its constants: "tanh", "× 2", "1 − □", "a ÷ b"."""
    value = graph.values[n]
    if value.op is None:
        return ""
    inputs = zip(graph.inputs[n], value.seen[1:], letters(graph, n), strict=True)
    args = [look.digits(number) if x is None else letter for x, number, letter in inputs]
    if not any(args):
        return symbol(value.op)
    if value.op in notation.INFIX:
        left, right = sorted(args) if value.op in SYMMETRIC else args
        return f"{left} {symbol(value.op)} {right or '□'}".strip()
    return look.shortened(f"{symbol(value.op)}({', '.join(arg or '□' for arg in args)})", 48)


def scopes(groups: list[Group]) -> str:
    """One title for like scopes: "neuron 2", "rows 1 to 99" or "12 × step"."""
    first, last = look.shortened(groups[0].name), look.shortened(groups[-1].name)
    if len(groups) == 1:
        return first
    if first == last:
        return f"{len(groups):,} × {first}"
    # Only a word whose plural is a plain "s" is made plural.
    start, end = (re.fullmatch(r"([A-Za-z ]{2,}[a-gi-rt-w]) (\d+)", text) for text in (first, last))
    if start and end:
        return f"{start[1]}s {start[2]} to {end[2]}"
    return f"{first} to {last}"


def common(labels: list[str]) -> str:
    """What a column's labels share: W[0][1] and W[1][1] give W[·][1]."""
    pieces = [re.split(r"(\d+)", label) for label in labels]
    if len(set(map(len, pieces))) > 1:
        return ""
    return "".join(same[0] if len(set(same)) == 1 else "·" for same in zip(*pieces, strict=True))
