"""Tools that find a wrong gradient: gradcheck and find_nonfinite."""

from __future__ import annotations

import functools
import linecache
import math
from collections import Counter
from typing import Any, NamedTuple

from ..context import Line
from ..ops import Op
from ..support import checks
from ..transforms.derivatives import Function, Recording
from ..transforms.tape import BUILT_IN
from ..value import Value, backpropagate, topological_order
from .differences import ROUNDING, Probe

SPOT_CHECKS = 20  # Uses of each custom rule that are checked even when the gradient looks right.


class NonFinite(NamedTuple):
    """Where NaN or inf first appeared. It prints as a sentence."""

    phase: str  # "forward" or "backward"
    op: Op | None
    inputs: tuple[float, ...]
    line: Line | None
    message: str

    def __str__(self) -> str:
        return self.message


def find_nonfinite(root: Value) -> NonFinite | None:
    """Return the first operation that gave NaN or inf, in either pass, or None.

    A branch that was not taken harms nothing, and is passed over. No `.grad` changes.

    >>> x = Value(0.0)
    >>> print(find_nonfinite((x * x).sqrt()))
    The forward pass is finite, but in the backward pass sqrt(0) passed back 1 × inf = inf.
    """
    order = topological_order(checks.value("root", root))
    backward: list[NonFinite] = []

    def watch(node: Value, i: int, local: float, grads: dict[Value, float]) -> None:
        upstream, total = grads[node], grads[node.inputs[i]]
        if not backward and not math.isfinite(total):
            what = f"passed back {upstream:g} × {local:g} = {upstream * local:g}"
            if math.isfinite(upstream * local):
                what += f", which took its input's gradient to {total:g}"
            lead = "The forward pass is finite, but in the backward pass"
            backward.append(_report("backward", node, f"{lead} {_call(node)} {what}"))

    reached = backpropagate(order, watch)
    for node in order:
        if node.op and node in reached and not math.isfinite(node.seen[0]):
            what = f"In the forward pass, {_call(node)} gave {node.seen[0]:g}"
            if not all(map(math.isfinite, node.seen[1:])):
                what += ", from an input that was not finite to begin with"
            return _report("forward", node, what)
    if root.op is None and not math.isfinite(root.data):
        return _report("forward", root, f"The Value is {root.data:g} to begin with")
    return backward[0] if backward else None


def _report(phase: str, node: Value, what: str) -> NonFinite:
    return NonFinite(phase, node.op, node.seen[1:], node.line, f"{what}{_place(node)}.")


def _call(node: Value) -> str:
    """The operation with its numbers: sqrt(0), or 1 / 0."""
    assert node.op is not None
    numbers = [f"{x:.9g}" for x in node.seen[1:]]
    if node.op in BUILT_IN and not node.op.name.isalpha():
        return f" {node.op.name} ".join(f"({x})" if x[0] == "-" else x for x in numbers)
    return f"{node.op.name}({', '.join(numbers)})"


def _place(node: Value) -> str:
    if node.line is None:
        return ""
    source = linecache.getline(*node.line).strip()
    return f", at {node.line.file}:{node.line.number}" + (f" `{source}`" if source else "")


def gradcheck(f: Function, x: Any, *args: Any) -> None:
    """Compare the derivatives of `f` at `x` with finite differences.

    If they differ, raise an AssertionError that names the operation whose rule is wrong.

    >>> cube = Op("cube", lambda x: x**3, lambda out, x: 2 * x * x)
    >>> gradcheck(lambda x: cube(x) + x, 2.0)
    Traceback (most recent call last):
    AssertionError: the rule of cube is wrong: for cube(2), its partial by input 1 gives 8, but
    finite differences give 12
    """
    many = checks.is_sequence(x)
    like_x: Any = checks.object_array if checks.is_array(x) else list
    point = [item.data if isinstance(item, Value) else item for item in checks.scalars("x", x)]
    call = Recording(f, like_x(point) if many else point[0], args)
    checked: Counter[tuple[Op | None, int]] = Counter()

    @functools.cache
    def results(j: int, moved: float) -> list[float]:
        there = call.like_x(like_x([*point[:j], moved, *point[j + 1 :]]))
        return [y.data for y in Recording(f, there, args).outputs]

    def result(i: int, j: int, moved: float) -> float:
        return results(j, moved)[i]

    for i, root in enumerate(call.outputs):
        edges, grads = _backward_pass(root)
        for node, k in edges:
            checked[node.op, k] += 1
            if node.op not in BUILT_IN and checked[node.op, k] <= SPOT_CHECKS:
                _check_rule(node, k)
        # Each node is rounded, and its gradient says how much of that reaches the result.
        effects = [abs(g * node.data) for node, g in grads.items()]
        noise = ROUNDING * sum(filter(math.isfinite, effects))
        for j, leaf in enumerate(call.inputs):
            probe = Probe(functools.partial(result, i, j), point[j], noise)
            name = f"f[{i}]" if call.many_outputs else "f"
            place = f"x[{j}] = {point[j]:.9g}" if many else f"x = {point[j]:.9g}"
            _check_slope(probe, grads.get(leaf, 0.0), root, name, place)


def _backward_pass(root: Value) -> tuple[list[tuple[Value, int]], dict[Value, float]]:
    edges: list[tuple[Value, int]] = []
    return edges, backpropagate(
        topological_order(root), lambda node, i, *_: edges.append((node, i))
    )


def _check_slope(probe: Probe, slope: float, root: Value, name: str, place: str) -> None:
    if sides := probe.kink():
        raise AssertionError(
            f"{name} has a kink at {place}: the slope is {sides[0]:.4g} on the left and "
            f"{sides[1]:.4g} on the right, and the rules choose {slope:.4g}. Check at another point"
        )
    if probe.confirms(slope):
        return
    if probe.jumps():
        raise AssertionError(f"{name} jumps at {place}, so it has no slope. Check at another point")
    estimate = probe.slope()[0]
    if not math.isfinite(slope + estimate):
        cause = find_nonfinite(root) or "It is not finite on both sides."
        raise AssertionError(f"{name} cannot be checked at {place}. {cause}")
    for node, i in _backward_pass(root)[0]:
        _check_rule(node, i)
    raise AssertionError(
        f"at {place} the gradient of {name} is {slope:.7g}, but finite differences give "
        f"{estimate:.7g}. No rule is wrong, so either the function cuts the graph, with .data or "
        "detach(), or a kink inside it, such as relu(0), hides the slope"
    )


def _check_rule(node: Value, i: int) -> None:
    """Compare one partial derivative with its own operation, on the numbers that it saw."""
    op, (out, *inputs) = node.op, node.seen
    assert op is not None
    probe = Probe(
        lambda moved: float(op.forward(*inputs[:i], moved, *inputs[i + 1 :])),
        inputs[i],
        noise=ROUNDING * abs(out),
    )
    slope = float(op.partials[i](*node.seen))
    if probe.confirms(slope) or probe.kink() or probe.jumps() or math.isnan(probe.slope()[0]):
        return
    raise AssertionError(
        f"the rule of {op.name} is wrong: for {_call(node)}, its partial by input {i + 1} gives "
        f"{slope:.7g}, but finite differences give {probe.slope()[0]:.7g}{_place(node)}"
    )
