"""What several test files share: engines, cases, and random graphs with an outside reference."""

import json
import math
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import mpmath as mp
import pytest
from hypothesis import strategies as st

from tinygrad_lite import Value, ops

ROOT = Path(__file__).parent.parent
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
COMPILED = ["python", "native"] if find_spec("llvmlite") else ["python"]
ENGINES = ["eager", *COMPILED]


def cases(name):
    return json.loads((ROOT / "tests" / "data" / f"{name}.json").read_text())


def optional(name):
    """A module, or None where its package has no wheel, as under Pyodide."""
    return import_module(name) if find_spec(name.partition(".")[0]) else None


def close(expected, rel=1e-12, abs=0):
    return pytest.approx(expected, rel=rel, abs=abs, nan_ok=True)


def run(f, *point):
    """The data of `f` at a point, and the gradients that `backward()` leaves."""
    leaves = [Value(x) for x in point]
    result = f(*leaves)
    result.backward()
    return [result.data, *[leaf.grad for leaf in leaves]]


def neuron():
    x1, x2, w1, w2 = Value(2, "x1"), Value(0, "x2"), Value(-3, "w1"), Value(1, "w2")
    return (x1 * w1 + x2 * w2 + Value(6.8813735870195432, "b")).tanh()


# Each operation in mpmath. A new entry in the table fails the tests until it has one here.
REFERENCE = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "power": lambda a, b: a**b,
    "neg": lambda x: -x,
    "absolute": abs,
    "exp": mp.exp,
    "log": mp.log,
    "sqrt": mp.sqrt,
    "sin": mp.sin,
    "cos": mp.cos,
    "tanh": mp.tanh,
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "relu": lambda x: max(x, 0),
    "maximum": max,
    "minimum": min,
    "where": lambda condition, a, b: a if condition else b,
    **{name: getattr(mp, name) for name in ("tan", "asin", "acos", "atan", "atan2", "hypot")},
    **{name: getattr(mp, name) for name in ("sinh", "cosh", "expm1", "log1p", "log10", "erf")},
    "log2": lambda x: mp.log(x, 2),
    "detach": None,  # A constant: see `evaluate`.
}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, -2.5, 1e-200, 800.0, math.inf, -math.inf, math.nan]


@st.composite
def graphs(draw, first, inputs=3, constants=(0.5, 2.0, 3.0), most=6):
    """Steps of (operation, operands). An int operand is an earlier node, so nodes are shared."""
    names = [first, *draw(st.lists(st.sampled_from(list(ops.TABLE)), max_size=most))]
    steps = []
    for count, name in enumerate(draw(st.permutations(names)), inputs):
        node = st.integers(0, count - 1)
        operand = st.one_of(node, node, node, st.sampled_from(constants))
        steps.append((name, [draw(operand) for _ in ops.TABLE[name].partials]))
    return steps


def evaluate(steps, x, table=ops.TABLE, frozen=None):
    """All the nodes of a graph. With `frozen`, a detached node is taken from there."""
    nodes = list(x)
    for name, operands in steps:
        args = [nodes[k] if isinstance(k, int) else k for k in operands]
        if name == "where":
            args[0] = args[0] > 0.75
        nodes.append(frozen[len(nodes)] if frozen and name == "detach" else table[name](*args))
    return nodes
