"""Value: a number that remembers how it was made, and the backward pass over that record.

Read the class as far as `backward`. Then read `apply` and `backpropagate`, which follow the class.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from operator import attrgetter

from . import context, ops
from .ops import Op
from .protocols import NUMBERS, NumberLike, number

clock = itertools.count()  # Numbers the Values in the order in which they are made.


class Value(NumberLike):
    """A number in a computation graph.

    >>> x = Value(3.0)
    >>> y = x * x + 1
    >>> y.backward()
    >>> y.data, x.grad
    (10.0, 6.0)
    """

    __slots__ = ("_data", "grad", "inputs", "label", "line", "op", "scope", "seen", "serial")

    def __init__(self, data: float, label: str = "") -> None:
        # `data` is a property, so that nothing but a number can be assigned to it.
        self._data = data if type(data) is float else number(data)
        self.grad = 0.0
        self.op: Op | None = None  # The operation that made it. A leaf has none,
        self.inputs: tuple[Value, ...] = ()  # and no inputs.
        self.seen: tuple[float, ...] = ()  # The result and the inputs, as that operation saw them.
        self.serial = next(clock)
        self.label = label  # This and the next line are for pictures.
        self.scope, self.line = context.here()

    def __add__(self, other: Scalar) -> Value:
        return apply(ops.add, self, other)

    def __sub__(self, other: Scalar) -> Value:
        return apply(ops.sub, self, other)

    def __mul__(self, other: Scalar) -> Value:
        return apply(ops.mul, self, other)

    def __truediv__(self, other: Scalar) -> Value:
        return apply(ops.div, self, other)

    def __pow__(self, other: Scalar) -> Value:
        return apply(ops.power, self, other)

    def __neg__(self) -> Value:
        return apply(ops.neg, self)

    def tanh(self) -> Value:
        return apply(ops.tanh, self)

    def relu(self) -> Value:
        return apply(ops.relu, self)

    def backward(self) -> None:
        """Find the derivative of this Value with respect to each Value that it was made from."""
        order = topological_order(self)
        grads = backpropagate(order)
        for node in order:
            if node.op is None:  # A leaf adds up its passes, so that losses can be summed.
                node.grad += grads.get(node, 0.0)
            else:
                node.grad = grads.get(node, 0.0)

    # Python calls these when the Value is on the right, as in 2 - x.

    def __radd__(self, other: float) -> Value:
        return apply(ops.add, other, self)

    def __rsub__(self, other: float) -> Value:
        return apply(ops.sub, other, self)

    def __rmul__(self, other: float) -> Value:
        return apply(ops.mul, other, self)

    def __rtruediv__(self, other: float) -> Value:
        return apply(ops.div, other, self)

    def __rpow__(self, other: float) -> Value:
        return apply(ops.power, other, self)

    def exp(self) -> Value:
        return apply(ops.exp, self)

    def log(self) -> Value:
        return apply(ops.log, self)

    def sqrt(self) -> Value:
        return apply(ops.sqrt, self)

    def sin(self) -> Value:
        return apply(ops.sin, self)

    def cos(self) -> Value:
        return apply(ops.cos, self)

    def sigmoid(self) -> Value:
        return apply(ops.sigmoid, self)

    def softplus(self) -> Value:
        return apply(ops.softplus, self)

    def abs(self) -> Value:
        return apply(ops.absolute, self)

    __abs__ = abs

    def __pos__(self) -> Value:
        return self

    def detach(self) -> Value:
        """A new leaf with the same number, so that no gradient passes back through it."""
        return Value(self._data)

    def apply_op(self, op: Op, *args: Scalar) -> Value:
        """A call such as `maximum(x, 2)` arrives here."""
        if op is ops.detach:
            return self.detach()
        return apply(op, self) if len(args) == 1 else apply(op, *map(as_value, args))

    @property
    def data(self) -> float:
        """The number. Assigning to it leaves the graphs that were already built as they were."""
        return self._data

    @data.setter
    def data(self, data: float) -> None:
        self._data = number(data)

    @property
    def is_leaf(self) -> bool:
        return self.op is None


Scalar = Value | float


def apply(op: Op, *args: Scalar) -> Value:
    """The forward pass, for one operation: compute its result, and record where it came from."""
    inputs: tuple[Value, ...] = ()
    numbers: tuple[float, ...] = ()
    for x in args:
        if not isinstance(x, Value):
            if not isinstance(x, NUMBERS):
                return NotImplemented  # Python then asks the other operand, such as an array.
            x = Constant(x)
        elif x.is_tracer:  # It has no number, and keeps a record of its own.
            return x.operate(op, args)
        inputs += (x,)
        numbers += (x._data,)
    result = Value(op.forward(*numbers))
    result.op = op
    result.inputs = inputs
    result.seen = (result._data,) + numbers  # noqa: RUF005 (unpacking is slower)
    return result


def backpropagate(order: list[Value], watch: Watch | None = None) -> dict[Value, float]:
    """The backward pass: return the gradient of each Value that affects the last one."""
    grads = {order[-1]: 1.0}
    for node in reversed(order):  # All users of a node come first, so its gradient is complete.
        op = node.op
        if op is None or (upstream := grads.get(node)) is None:
            continue  # It is a leaf, or on a branch that was not taken.
        seen = node.seen
        used = op.used(*seen) if op.used else None
        for i, x in enumerate(node.inputs):
            if type(x) is Constant or (used is not None and not used[i]):
                continue
            local = float(op.partials[i](*seen))
            # Add, don't assign: a node that is used twice gets a contribution from each use.
            grads[x] = grads.get(x, 0.0) + upstream * local
            if watch:  # The stepper listens here.
                watch(node, i, local, grads)
    return grads


def topological_order(*roots: Value, since: int = 0) -> list[Value]:
    """List the roots and all that they were made from, in the order in which they were made.

    The walk does not look behind a Value that was made before the serial number `since`.
    """
    found = {root.serial: root for root in roots}
    order = list(found.values())
    for node in order:  # The list grows as we go. Without recursion, depth is no limit.
        if node.serial >= since:
            for x in node.inputs:
                if x.serial not in found:
                    found[x.serial] = x
                    order.append(x)
    order.sort(key=attrgetter("serial"))  # So each Value comes after its inputs.
    return order


# Told of each use of the chain rule: the node, which input, the local derivative, the gradients.
Watch = Callable[[Value, int, float, dict[Value, float]], None]


class Constant(Value):
    """A plain number that took part in an operation. It gets no gradient."""

    __slots__ = ()

    def __init__(self, data: float) -> None:  # There are many, and no picture asks where they are.
        self._data, self.grad, self.serial = float(data), 0.0, next(clock)
        self.op = self.scope = self.line = None
        self.inputs = self.seen = ()
        self.label = ""


def as_value(x: Scalar) -> Value:
    return x if isinstance(x, Value) else Constant(number(x))
