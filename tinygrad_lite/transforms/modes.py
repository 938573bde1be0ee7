"""Reverse and forward mode as arithmetic that can itself be recorded.

`backpropagate` runs the rules on floats. Here they run on the graph's own Values, so a derivative
is one more graph: to draw, to differentiate again, or to compile. A tracer cannot say whether an
edge is used, so each derivative travels with a condition that says whether anything reached it.
"""

from __future__ import annotations

import math
from collections.abc import Container
from typing import Any, NamedTuple, NoReturn

from ..context import scope
from ..ops import Op, where
from ..value import Constant, Scalar, Value
from .tape import BUILT_IN, Tracer

BACKWARD, FORWARD = "backward pass", "forward mode"  # The scopes of the Values made here.


class Flow(NamedTuple):
    """A derivative on its way through the graph. Where `live` is false, `amount` is 0."""

    amount: Any
    live: Any = True  # A bool, or a tracer of one.


def reverse(order: list[Value], root: Value, inputs: list[Value]) -> list[Scalar]:
    """Return the derivatives of one result by all inputs, walking from the result back."""
    flows = {root: Flow(1.0)}
    varying = _varying(order, inputs)
    with scope(BACKWARD):
        for node in reversed(order):
            if node not in flows:
                continue
            upstream, reached = flows[node]
            if isinstance(upstream, Tracer) and upstream.gradient_of is None:
                upstream.gradient_of = node
            for i, x, used in _edges(node, varying, symbolic=True):
                live = _both(reached, used)
                local = _local(node, i, live, symbolic=True)
                # An upstream that nothing reached is 0, and stays 0 if the factor is finite.
                harmless = not isinstance(local, Value) and math.isfinite(local)
                _add(flows, x, _only_if(used if harmless else live, _times(upstream, local)), live)
    return [flows[x].amount if x in flows else 0.0 for x in inputs]


def forward(
    order: list[Value], tangents: dict[Value, Scalar], roots: list[Value], symbolic: bool
) -> list[Scalar]:
    """Return the derivatives of all results along one direction, walking from the inputs on."""
    flows = {x: Flow(t, t != 0) for x, t in tangents.items() if isinstance(t, Value) or t != 0}
    with scope(FORWARD):
        for node in order:
            for i, x, used in _edges(node, flows, symbolic):
                tangent, live = flows[x]
                local = _local(node, i, used, symbolic)
                if live is not True:  # Keep a tangent of 0 in the graph, but away from inf.
                    local = _only_if(live | (abs(local) < math.inf), local)
                _add(flows, node, _only_if(used, _times(tangent, local)), _both(live, used))
    return [flows[root].amount if root in flows else 0.0 for root in roots]


def needed(order: list[Value], roots: list[Value]) -> list[Value]:
    """The nodes that lead to a root by edges that may be used. No other's rule need run."""
    known, found = set(order), set(roots)
    for node in reversed(order):
        if node in found and known.issuperset(node.inputs):
            found.update(x for _, x, _ in _edges(node, known, symbolic=isinstance(node, Tracer)))
    return [node for node in order if node in found]


def _varying(order: list[Value], inputs: list[Value]) -> set[Value]:
    """The inputs, and the Values that depend on them."""
    varying = set(inputs)
    for node in order:
        if not varying.isdisjoint(node.inputs):
            varying.add(node)
    return varying


def _arguments(node: Value, symbolic: bool) -> Any:
    """What the rules of `node` are run on."""
    if not symbolic:
        return node.seen
    if not isinstance(node, Tracer):
        for x, seen in zip([node, *node.inputs], node.seen, strict=True):
            if x.data.hex() != float(seen).hex():
                raise ValueError(f"{x!r} was {seen} when it was used: assign to .data afterwards")
    return [node, *[x.data if type(x) is Constant else x for x in node.inputs]]


def _edges(node: Value, wanted: Container[Value], symbolic: bool) -> list[tuple[int, Value, Any]]:
    """Each wanted input that may have been used: its place, itself, and the condition of use."""
    edges = [(i, x, True) for i, x in enumerate(node.inputs) if x in wanted]
    if not (edges and node.op and node.op.used):
        return edges
    used = [
        u if isinstance(u, Tracer) else bool(u) for u in node.op.used(*_arguments(node, symbolic))
    ]
    return [(i, x, used[i]) for i, x, _ in edges if used[i] is not False]


def _local(node: Value, i: int, live: Any, symbolic: bool) -> Any:
    """The partial derivative of `node` by its input `i`."""
    op, arguments = node.op, _arguments(node, symbolic)
    assert op is not None
    try:
        return op.partials[i](*arguments)
    except (TypeError, AttributeError):
        if op in BUILT_IN or not symbolic:
            raise

    # The user's rule needs plain floats. It can still be called, as an operation of its own.
    def no_rule(*_: object) -> NoReturn:
        raise TypeError(
            f"the rule of {op.name} works on plain floats only, so it cannot be differentiated "
            "again: write it with tinygrad_lite's exp, log, where, ..."
        )

    def call(live: float, *numbers: float) -> Any:
        return op.partials[i](*numbers) if live else 0.0

    used = [False] + [True] * len(arguments)
    return Op(f"{op.name}'", call, *[no_rule] * len(used), used=lambda *_: used)(live, *arguments)


def _times(a: Any, b: Any) -> Any:
    """a * b, without cluttering the graph with factors of 1."""
    if not isinstance(a, Value) and a == 1:
        return b if isinstance(b, Value) else float(b)
    return a if not isinstance(b, Value) and b == 1 else a * b


def _both(a: Any, b: Any) -> Any:
    return b if a is True else a if b is True else a & b


def _only_if(condition: Any, amount: Any) -> Any:
    return amount if condition is True else where(condition, amount, 0.0)


def _add(flows: dict[Value, Flow], node: Value, amount: Any, live: Any) -> None:
    if node in flows:
        before = flows[node]
        amount = before.amount + amount
        if before.live is not live:
            live = True if before.live is True or live is True else before.live | live
    flows[node] = Flow(amount, live)
