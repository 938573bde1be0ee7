"""gradcheck: compare derivatives with finite differences, and find the rule that is wrong."""

from __future__ import annotations

import functools
import math
from collections import Counter
from typing import Any

from ..ops import Op
from ..support import checks
from ..transforms import nested
from ..transforms.derivatives import Function, Recording
from ..transforms.tape import BUILT_IN
from ..value import Value, backpropagate, topological_order
from .differences import ROUNDING, Probe
from .nonfinite import as_text, find_nonfinite, place_of

SPOT_CHECKS = 20  # Uses of each custom rule that are checked even when the gradient looks right.


def gradcheck(f: Function, x: Any, *args: Any) -> None:
    """Compare the derivatives of `f` at `x` with finite differences.

    If they differ, raise an AssertionError that names the operation whose rule is wrong.

    >>> cube = Op("cube", lambda x: x**3, lambda out, x: 2 * x * x)
    >>> gradcheck(lambda x: cube(x) + x, 2.0)
    Traceback (most recent call last):
    AssertionError: the rule of cube is wrong: for cube(2), its partial for input 1 gives 8, but
    finite differences give 12
    """
    checks.function("f", f)
    leaves, shape = nested.scalars("x", x)
    point = [leaf.data if isinstance(leaf, Value) else leaf for leaf in leaves]

    def recorded(numbers: list[float]) -> Recording:
        return Recording(lambda x: f(x, *args), nested.nest(shape, numbers))

    call = recorded(point)
    names, places = nested.paths("f", call.result_shape), nested.paths("x", shape)
    checked: Counter[tuple[Op | None, int]] = Counter()

    @functools.cache
    def results(j: int, moved: float) -> list[float]:
        return [y.data for y in recorded([*point[:j], moved, *point[j + 1 :]]).outputs]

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
            place = f"{places[j]} = {point[j]:.9g}"
            _check_slope(probe, grads.get(leaf, 0.0), root, name=names[i], place=place)


def _backward_pass(root: Value) -> tuple[list[tuple[Value, int]], dict[Value, float]]:
    edges: list[tuple[Value, int]] = []
    grads = backpropagate(topological_order(root), lambda node, i, *_: edges.append((node, i)))
    return edges, grads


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
        f"the rule of {op.name} is wrong: for {as_text(node)}, its partial for input {i + 1} gives "
        f"{slope:.7g}, but finite differences give {probe.slope()[0]:.7g}{place_of(node)}"
    )
