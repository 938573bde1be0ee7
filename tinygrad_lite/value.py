"""Value: a number that remembers how it was made, and the backward pass over that record."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

from . import context, ops
from .ops import Op, number

clock = itertools.count()  # Numbers the Values in the order in which they are made.


def _unary(op: Op) -> Callable[[Value], Value]:
    return lambda self: self.apply_op(op, self)


def _binary(op: Op) -> tuple[Callable[[Value, Scalar], Value], Callable[[Value, float], Value]]:
    """Return the methods for `value * other` and `other * value`, or any other operator."""

    def left(a: Value, b: Any) -> Any:
        if type(a) is type(b) is Value:  # The commonest case needs no conversions.
            out = op.forward(a._data, b._data)
            return Value(out, "", op, (a, b), (out, a._data, b._data))
        return a.apply_op(op, a, b) if isinstance(b, (Value, float, int, Real)) else NotImplemented

    def right(b: Value, a: Any) -> Any:
        return b.apply_op(op, a, b) if isinstance(a, (float, int, Real)) else NotImplemented

    return left, right


def _comparison(test: Callable[[float, Any], Any]) -> Callable[[Value, Any], Any]:
    # If `other` is a Value too, Python next asks it to compare itself with our number.
    return lambda self, other: test(self.data, other)


class Value:
    """A number in a computation graph.

    >>> x = Value(3.0)
    >>> y = x * x + 1
    >>> y.backward()
    >>> y.data, x.grad
    (10.0, 6.0)
    """

    __slots__ = ("_data", "grad", "inputs", "label", "line", "op", "scope", "seen", "serial")

    def __init__(
        self,
        data: float,
        label: str = "",
        op: Op | None = None,  # A leaf has no operation and no inputs.
        inputs: tuple[Value, ...] = (),
        seen: tuple[float, ...] = (),  # The result and the inputs, as the forward pass saw them.
    ) -> None:
        self._data = data if type(data) is float else number(data)
        self.grad = 0.0
        self.label, self.op, self.inputs, self.seen = label, op, inputs, seen
        self.serial = next(clock)
        self.scope, self.line = context.here()

    @property
    def data(self) -> float:
        """The number. Assigning to it leaves the graphs that were already built as they were."""
        return self._data

    @data.setter
    def data(self, data: float) -> None:
        self._data = number(data)

    def apply_op(self, op: Op, *args: Any) -> Value:
        """The forward pass, for one operation: compute its result and record where it came from."""
        inputs, numbers = [], []
        for arg in args:
            x = arg if isinstance(arg, Value) else Constant(arg)
            if x._data is None:  # A tracer has no number, and keeps its own kind of record.
                return x.apply_op(op, *args)
            inputs.append(x)
            numbers.append(x._data)
        out = op.forward(*numbers)
        return Value(out) if op is ops.detach else Value(out, "", op, (*inputs,), (out, *numbers))

    def backward(self) -> None:
        """Find the derivative of this Value by each Value that it was made from.

        A leaf adds it to its `.grad`, so that several losses can be summed. Any other Value keeps
        the last pass only.
        """
        order = topological_order(self)
        grads = backpropagate(order)
        for node in order:
            node.grad = grads.get(node, 0.0) + (0.0 if node.op else node.grad)

    __add__, __radd__ = _binary(ops.add)
    __sub__, __rsub__ = _binary(ops.sub)
    __mul__, __rmul__ = _binary(ops.mul)
    __truediv__, __rtruediv__ = _binary(ops.div)
    __pow__, __rpow__ = _binary(ops.power)
    __neg__ = _unary(ops.neg)
    __abs__ = abs = _unary(ops.absolute)
    exp, log, sqrt = _unary(ops.exp), _unary(ops.log), _unary(ops.sqrt)
    sin, cos, tanh = _unary(ops.sin), _unary(ops.cos), _unary(ops.tanh)
    sigmoid, softplus, relu = _unary(ops.sigmoid), _unary(ops.softplus), _unary(ops.relu)
    detach = _unary(ops.detach)

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = object.__hash__  # Two Values with equal data are still two nodes.

    def __pos__(self) -> Value:
        return self

    def __bool__(self) -> bool:
        return bool(self.data)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would drop its gradient: use v.data for the number, or "
            "tinygrad_lite's exp, log, sin, ... in place of the math module's"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"


class Constant(Value):
    """A plain number that took part in an operation. It gets no gradient."""

    __slots__ = ()


Scalar = Value | float


def as_value(x: Scalar) -> Value:
    return x if isinstance(x, Value) else Constant(x)


def topological_order(*roots: Value, since: int = 0) -> list[Value]:
    """List the roots and all that they were made from, each Value after its inputs.

    The walk does not look behind a Value that was made before the serial number `since`.
    """
    found = set(roots)
    order = list(found)
    for node in order:  # The list grows as we go. Without recursion, depth is no limit.
        if node.serial >= since:
            for x in node.inputs:
                if x not in found:
                    found.add(x)
                    order.append(x)
    order.sort(key=operator.attrgetter("serial"))  # A Value is always made after its inputs.
    return order


def backpropagate(order: list[Value], watch: ops.Rule | None = None) -> dict[Value, float]:
    """The backward pass: return the derivative of the last Value by each one that affects it.

    `watch(node, i, local, grads)` is told of each use of the chain rule.
    """
    grads = {order[-1]: 1.0}
    for node in reversed(order):  # All users of a node come first, so its gradient is complete.
        op, seen, upstream = node.op, node.seen, grads.get(node)
        if op is None or upstream is None:
            continue
        used = op.used(*seen) if op.used else None
        for i, x in enumerate(node.inputs):
            if type(x) is Constant or (used is not None and not used[i]):
                continue
            local = float(op.partials[i](*seen))
            # Add, don't assign: a node that is used twice gets a contribution from each use.
            grads[x] = grads.get(x, 0.0) + upstream * local
            if watch:
                watch(node, i, local, grads)
    return grads
