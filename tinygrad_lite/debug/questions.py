"""The expressions that `check_engine` asks about, each list from the smallest to the largest.

A question is a graph of our own Values, so the backward pass of our engine gives its answers.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from .. import ops
from ..ops import Op
from ..value import Constant, Scalar, Value, topological_order

OPERATORS = (ops.add, ops.mul, ops.power, ops.sub, ops.div)
# Easy numbers come first, since the student works the first wrong answer out by hand.
POINTS = [(3.0, 2.0), (-1.5, 3.0), (0.5, -1.0), (0.0, 2.0), (-0.25, 0.75), (1.25, -2.0)]


class Form(NamedTuple):
    """One way to write an operation, such as `2 - x`. Its operands are names or plain numbers."""

    op: Op
    operands: tuple[str | float, ...]

    def __str__(self) -> str:
        return spell(self.op, *map(str, self.operands))

    @property
    def is_reflected(self) -> bool:
        return self.operands[0] != "x"

    @property
    def is_optional(self) -> bool:
        """An engine need not wrap the 2 of `x * 2`, or take every type of exponent."""
        return not self.is_reflected and (self.op is ops.power or self.operands[1:] == (2,))

    def at(self, point: tuple[float, float]) -> Value:
        """The form's graph. Where it has a whole number, the point's y takes that place."""
        x, y = point
        inputs: dict[object, Scalar] = {"x": Value(x, "x"), "y": Value(y, "y"), 2: y, 0.5: 0.5}
        return self.op(*[inputs[operand] for operand in self.operands])


def forms() -> Iterator[Form]:
    """Each way to write each operation in the table of rules."""
    for op in OPERATORS:
        yield from [Form(op, ("x", "y")), Form(op, ("x", 2)), Form(op, (2, "x"))]
    yield Form(ops.power, ("x", 0.5))
    for op in ops.TABLE.values():
        if op not in OPERATORS and op is not ops.detach and len(op.partials) <= 2:
            yield Form(op, ("x", "y")[: len(op.partials)])


def spell(op: Op, *operands: str) -> str:
    """An operation as Python code."""
    first, *others = operands
    if op in OPERATORS:
        return f" {op.name} ".join(operands)
    return f"-{first}" if op is ops.neg else f"{first}.{op.name}({', '.join(others)})"


def formula(node: Value) -> str:
    """How a node is computed, from plain numbers and from nodes that have a name."""

    def operand(x: Value) -> str:
        text = f"{x.data:g}" if isinstance(x, Constant) else x.label or formula(x)
        return f"({text})" if " " in text or text.startswith("-") else text

    return spell(node.op, *map(operand, node.inputs)) if node.op else node.label


def nodes(root: Value) -> list[Value]:
    """The Values that the student's engine must make, each after its inputs."""
    return [node for node in topological_order(root) if not isinstance(node, Constant)]


def answered(*roots: Value) -> list[Value]:
    """Run the backward pass of each graph, and keep those whose numbers are all finite."""
    for root in roots:
        root.label = root.label or "out"
        root.backward()
    return [r for r in roots if all(math.isfinite(v.data + v.grad) for v in nodes(r))]


def leaves(*numbers: float) -> list[Value]:
    return [Value(x, name) for x, name in zip(numbers, "xyzw", strict=False)]


def named(name: str, node: Value) -> Value:
    node.label = name
    return node


def alone(form: Form) -> list[Value]:
    """The operation by itself, at several points."""
    # Engines may differ at a corner, such as relu's, and where 0 ** y needs log(0).
    takes_zero = form.op in OPERATORS and form != Form(ops.power, ("x", "y"))
    return answered(*[form.at(point) for point in POINTS if point[0] or takes_zero])


def scaled(form: Form) -> list[Value]:
    """The operation under a product, so that its upstream gradient is not 1."""
    return answered(*[form.at(point) * Value(-4.0, "z") for point in POINTS[:3]])


def reused(form: Form, join: Op) -> list[Value]:
    """An input of the operation is used twice. It is a leaf, so the order cannot matter."""
    roots = []
    if form.op in OPERATORS and form.operands == ("x", "y"):
        (x,) = leaves(3.0)
        roots.append(form.op(x, x))
    for point in POINTS[:3]:
        for i, operand in enumerate(form.operands):
            if isinstance(operand, str):
                inner = form.at(point)
                roots.append(join(inner, inner.inputs[i]))
    return answered(*roots)


def fed(form: Form, join: Op) -> list[Value]:
    """An input of the operation is an inner node, which the walk must reach through it."""
    roots = []
    for point in POINTS[:3]:
        for i, operand in enumerate(form.operands):
            if isinstance(operand, str):
                inputs = list(form.at(point).inputs)
                inputs[i] = join(inputs[i], Value(0.0 if join is ops.add else 1.0, "z"))
                roots.append(form.op(*inputs))
    return answered(*roots)


def trees(join: Op) -> list[Value]:
    """Nothing is used twice, and each upstream gradient is 1, so only the walk can go wrong."""
    numbers = (2.0, -1.0, 3.0) if join is ops.add else (2.0, 0.5, 1.0)
    x, y, z = leaves(*numbers)
    left = join(join(x, y), z)
    x, y, z = leaves(*[-number for number in numbers] if join is ops.add else numbers)
    right = join(z, join(x, y))
    x, y, z, w = leaves(*numbers[:2] * 2)  # Two nodes with equal numbers are still two nodes.
    return answered(left, right, join(join(x, y), join(z, w)))


def diamonds(join: Op) -> list[Value]:
    """An inner node reaches the result by two paths, which differ more and more in length."""
    roots = []
    for detour, swapped in [(0, False), (1, False), (1, True), (2, False), (2, True)]:
        x, y, *others = leaves(2.0, 3.0, -4.0, 1.5)
        a = b = named("a", join(x, y))
        for other in others[:detour]:
            b = join(b, other)
        roots.append(join(b, a) if swapped else join(a, b))
    return answered(*roots)


def tangles(join: Op) -> list[Value]:
    """Random graphs, for a walk that is wrong in a way that the diamonds do not show."""
    rng, roots = random.Random(0), []
    for _ in range(20):
        made = leaves(1.25, -0.75, 0.5)
        for name in "abcdefg":
            pair = rng.sample([rng.choice(made[-2:]), rng.choice(made)], 2)
            made.append(named(name, join(*pair)))
        roots.append(named("out", made[-1]))
    return answered(*sorted(roots, key=lambda root: len(nodes(root))))


def ladder(join: Op) -> list[Value]:
    """A graph of 90 operations with a billion paths through it."""
    a, y = leaves(1.0, 1.0)
    for i in range(30):
        a = named(f"a{i + 1}", join(join(a, y), join(y, a)))
    return answered(named("out", a))


def chain(join: Op, length: int) -> Value:
    """One operation after another."""
    out, y = leaves(1.0, 1.0)
    for _ in range(length):
        out = join(out, y)
    return answered(out)[0]
