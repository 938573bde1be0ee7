"""What nodes and scopes are called in a picture."""

from __future__ import annotations

import re
from collections.abc import Collection

from .. import ops
from ..transforms import notation
from . import look
from .graph import Graph
from .groups import Group

SYMBOLS = {ops.sub: "−", ops.mul: "×", ops.div: "÷", ops.neg: "−"}
SYMMETRIC = (ops.add, ops.mul, ops.maximum, ops.minimum)
LONGEST_OPERAND = 14  # Characters.
NUMBERED_NOUN = re.compile(r"([A-Za-z ]{2,}[a-gi-rt-w]) (\d+)")  # Its plural is a plain "s".
AROUND_NUMBERS = re.compile(r"(\d+)")
LAST_NUMBER = re.compile(r"[ =]*\d+$")


def symbol(op: ops.Op) -> str:
    return SYMBOLS.get(op) or look.shortened(look.printable(op.name))


def name(graph: Graph, n: int) -> str:
    """The node's label, or else its number, as in the picture's text."""
    return look.shortened(graph.labels[n]) or f"v{n + 1}"


def operands(graph: Graph, n: int) -> list[str]:
    """A name for each input of `n`, if several arrive by edges and their order matters."""
    inputs = graph.inputs[n]
    sources = {x for x in inputs if x is not None}
    if graph.values[n].op in SYMMETRIC or len(inputs) - inputs.count(None) < 2:
        return [""] * len(inputs)
    names = {x: name(graph, x) for x in sources}
    if len({*names.values()}) < len(sources):
        names = {x: f"v{x + 1}" for x in sources}
    return [
        "" if x is None else names[x] if len(names[x]) <= LONGEST_OPERAND else f"v{x + 1}"
        for x in inputs
    ]


def operation(graph: Graph, n: int, shared: Collection[int] = ()) -> str:
    """The operation with its constants and `shared` leaves: "tanh", "× 2", "1 − □", "x ÷ y"."""
    value = graph.values[n]
    if value.op is None:
        return ""
    inputs = zip(graph.inputs[n], value.seen[1:], operands(graph, n), strict=True)
    args = [
        look.digits(number) if x is None else text or (name(graph, x) if x in shared else "")
        for x, number, text in inputs
    ]
    if not any(args):
        return symbol(value.op)
    if value.op in notation.INFIX:
        left, right = sorted(args) if value.op in SYMMETRIC else args
        right = f"({right})" if right.startswith("−") else right
        return f"{left} {symbol(value.op)} {right or '□'}".strip()
    return look.shortened(f"{symbol(value.op)}({', '.join(arg or '□' for arg in args)})", 48)


def merged(graph: Graph, groups: list[Group]) -> str:
    """One title for scopes that are drawn as one: "attention ×6"."""
    first = groups[0]
    if first.kind == "line":
        return _statement(graph, first)
    same = all(group.name == first.name for group in groups)
    title = look.shortened(first.name if same else LAST_NUMBER.sub("", first.name))
    if len(groups) > 1 and " = " in first.name:
        title = f"({title})" if same else f"each {title}"
    return f"{title} ×{len(groups):,}" if len(groups) > 1 else title


def _statement(graph: Graph, line: Group) -> str:
    """Its variable, and the kinds of operation in it: "h (× + tanh)"."""
    kinds = dict.fromkeys(symbol(op) for n in line.members if (op := graph.values[n].op))
    what = " ".join(list(kinds) if len(kinds) <= 4 else ["…", *list(kinds)[-3:]])
    title = look.shortened(line.name or graph.labels[line.members[-1]].partition("[")[0])
    return f"{title} ({what})" if title else what


def scopes(groups: list[Group]) -> str:
    """One title for a run of like scopes: "neuron 2", "rows 1 to 99" or "step ×12"."""
    first, last = look.shortened(groups[0].name), look.shortened(groups[-1].name)
    if first == last:
        return f"{first} ×{len(groups):,}" if len(groups) > 1 else first
    start, end = NUMBERED_NOUN.fullmatch(first), NUMBERED_NOUN.fullmatch(last)
    if start and end:
        return f"{start[1]}s {start[2]} to {end[2]}"
    return f"{first} to {last}"


def common(labels: list[str]) -> str:
    """What a column's labels share: W[0][1] and W[1][1] give W[·][1]."""
    pieces = [AROUND_NUMBERS.split(label) for label in labels]
    if len(set(map(len, pieces))) > 1:
        return ""
    return "".join(same[0] if len(set(same)) == 1 else "·" for same in zip(*pieces, strict=True))
