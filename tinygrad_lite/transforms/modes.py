"""Reverse and forward mode as arithmetic that can itself be recorded.

`backpropagate` runs the rules on floats. Here they run on the graph's own Values, so a derivative
is one more graph: to draw, to differentiate again, or to compile. A tracer cannot say whether an
edge is used, so each derivative travels with a condition that says whether anything reached it.

A tracer cannot be a key either, so nodes go by their serial numbers.
"""

from __future__ import annotations

import math
from collections.abc import Container
from typing import Any, NamedTuple, NoReturn

from ..context import scope
from ..ops import Op, where
from ..value import Constant, Scalar, Value
from .custom import is_traceable
from .tape import BUILT_IN, Condition, Tracer, as_condition

BACKWARD, FORWARD = "backward pass", "forward mode"  # The scopes of the Values made here.


class Flow(NamedTuple):
    """A derivative on its way through the graph. Where `live` is false, `amount` is 0."""

    amount: Any
    live: Any = True  # A bool, or a tracer of one.


def reverse(order: list[Value], root: Value, inputs: list[Value]) -> list[Scalar]:
    """Return the derivatives of one result with respect to all inputs, from the result back."""
    flows, rules = {root.serial: Flow(1.0)}, Rules(symbolic=True)
    varying = {x.serial for x in inputs}
    for node in order:
        if any(x.serial in varying for x in node.inputs):
            varying.add(node.serial)
    with scope(BACKWARD):
        for node in reversed(order):
            if node.serial not in flows:
                continue
            upstream, reached = flows[node.serial]
            if isinstance(upstream, Tracer) and upstream.gradient_of is None:
                upstream.gradient_of = node
            for i, x, used in rules.edges(node, varying):
                live = _both(reached, used)
                local = rules.local(node, i, live)
                # An upstream that nothing reached is 0, and stays 0 if the factor is finite.
                harmless = not isinstance(local, Value) and math.isfinite(local)
                _add(flows, x, _only_if(used if harmless else live, _times(upstream, local)), live)
    return _amounts(flows, inputs)


def forward(
    order: list[Value], tangents: list[tuple[Value, Scalar]], roots: list[Value], symbolic: bool
) -> list[Scalar]:
    """Return the derivatives of all results along one direction, from the inputs on."""
    flows = {x.serial: Flow(t, t != 0) for x, t in tangents if isinstance(t, Value) or t != 0}
    rules = Rules(symbolic)
    with scope(FORWARD):
        for node in order:
            for i, x, used in rules.edges(node, flows):
                tangent, live = flows[x.serial]
                local = rules.local(node, i, used)
                if live is not True:  # Keep a tangent of 0 in the graph, but away from inf.
                    local = _only_if(live | (abs(local) < math.inf), local)
                _add(flows, node, _only_if(used, _times(tangent, local)), _both(live, used))
    return _amounts(flows, roots)


def needed(order: list[Value], roots: list[Value]) -> list[Value]:
    """The nodes that lead to a root by edges that may be used. No other's rule need run."""
    known, found = {node.serial for node in order}, {root.serial for root in roots}
    on_floats, on_tracers = Rules(symbolic=False), Rules(symbolic=True)
    for node in reversed(order):
        if node.serial in found and all(x.serial in known for x in node.inputs):
            rules = on_tracers if node.is_tracer else on_floats
            found.update(x.serial for _, x, _ in rules.edges(node, known))
    return [node for node in order if node.serial in found]


class Rules:
    """Runs the rules of nodes: on their floats or, if `symbolic`, on the Values themselves."""

    def __init__(self, symbolic: bool) -> None:
        self.symbolic = symbolic
        self.traceable: dict[object, bool] = {}

    def arguments(self, node: Value) -> Any:
        if not self.symbolic:
            return node.seen
        if not node.is_tracer:
            for x, seen in zip([node, *node.inputs], node.seen, strict=True):
                if x.data.hex() != seen.hex():
                    raise ValueError(
                        f"{x!r} was {seen} when it was used: assign to .data afterwards"
                    )
        return [node, *[x.data if type(x) is Constant else x for x in node.inputs]]

    def edges(self, node: Value, wanted: Container[int]) -> list[tuple[int, Value, Any]]:
        """Each wanted input that may have been used: its place, itself, and the condition."""
        edges = [(i, x, True) for i, x in enumerate(node.inputs) if x.serial in wanted]
        if not (edges and node.op and node.op.used):
            return edges
        arguments = self.arguments(node) if node.is_tracer else node.seen
        used = [as_condition(u) for u in node.op.used(*arguments)]
        return [(i, x, used[i]) for i, x, _ in edges if used[i] is not False]

    def local(self, node: Value, i: int, live: Any) -> Any:
        """The partial derivative of `node` with respect to its input `i`."""
        op, arguments = node.op, self.arguments(node)
        assert op is not None
        rule = op.partials[i]
        if op in BUILT_IN or not self.symbolic:
            return rule(*arguments)
        if node.is_tracer:
            constants = tuple([None if isinstance(x, Value) else x for x in arguments])
            if (rule, constants) not in self.traceable:
                self.traceable[rule, constants] = is_traceable(rule, constants)
            if self.traceable[rule, constants]:
                return rule(*arguments)
        else:
            try:
                result = rule(*arguments)
                if result == rule(*node.seen):
                    return result
            except (TypeError, AttributeError, LookupError):
                pass
        return _on_floats(op, i, len(arguments))(live, *arguments)


def _on_floats(op: Op, i: int, count: int) -> Op:
    """A user's rule that needs plain floats can still be called, as an operation of its own."""

    def no_rule(*_: object) -> NoReturn:
        raise TypeError(
            f"the rule of {op.name} works on plain floats only, so it cannot be differentiated "
            "again: write it with tinygrad_lite's exp, log, where, ..."
        )

    def call(live: float, *numbers: float) -> Any:
        return op.partials[i](*map(float, numbers)) if live else 0.0

    used = [False] + [True] * count
    return Op(f"{op.name}'", call, *[no_rule] * len(used), used=lambda *_: used)


def _times(a: Any, b: Any) -> Any:
    """a * b, without cluttering the graph with factors of 1."""
    if not isinstance(a, Value) and a == 1:
        return b if isinstance(b, Value) else float(b)
    return a if not isinstance(b, Value) and b == 1 else a * b


def _both(a: Any, b: Any) -> Any:
    return b if a is True else a if b is True else a & b


def _only_if(condition: Any, amount: Any) -> Any:
    return amount if condition is True else where(condition, amount, 0.0)


def _add(flows: dict[int, Flow], node: Value, amount: Any, live: Any) -> None:
    if before := flows.get(node.serial):
        amount = _as_float(before.amount) + amount
        if before.live is not live:
            live = True if before.live is True or live is True else before.live | live
    flows[node.serial] = Flow(amount, live)


def _as_float(x: Any) -> Any:
    """A derivative is a float, even if a rule gave a comparison as its result."""
    return 1.0 * x if isinstance(x, Condition) else x


def _amounts(flows: dict[int, Flow], nodes: list[Value]) -> list[Scalar]:
    return [_as_float(flows[x.serial].amount) if x.serial in flows else 0.0 for x in nodes]
