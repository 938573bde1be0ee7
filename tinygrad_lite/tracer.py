"""Tracer: a Value with no number, which records a function once for all of its inputs."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

from . import context, ops
from .ops import Op, Rule
from .value import Constant, Scalar, Value, clock

MAX_OPERATIONS = 250_000


class TraceError(TypeError):
    """A function did something that one recording cannot capture."""


def flat_op(name: str, forward: Rule, arity: int = 2) -> Op:
    """An operation that passes no gradient back."""
    return Op(name, forward, *[lambda *_: 0.0] * arity, used=lambda *_: [False] * arity)


less = flat_op("<", operator.lt)
less_equal = flat_op("<=", operator.le)
equal = flat_op("==", operator.eq)
not_equal = flat_op("!=", operator.ne)
both = flat_op("&", lambda a, b: a and b)
either = flat_op("|", lambda a, b: a or b)
CONDITIONS = (less, less_equal, equal, not_equal, both, either)


def _condition(op: Op, swap: bool = False) -> Callable[[Tracer, Any], Any]:
    return lambda self, other: op(other, self) if swap else op(self, other)


class Tracer(Value):
    """Stands for any number. Operations on it, comparisons too, give more tracers."""

    __slots__ = ("budget", "gradient_of")

    def __init__(self, budget: list[int], op: Op | None = None, inputs: Any = ()) -> None:
        self.budget = budget  # How many more operations may follow: one cell for a whole trace.
        self._data = None  # type: ignore[assignment]
        self.label, self.op, self.inputs, self.serial = "", op, inputs, next(clock)
        self.scope, self.line = context.here()
        self.gradient_of: Value | None = None  # Gives it its name in generated code.

    def apply_op(self, op: Op, *args: Scalar) -> Value:
        self.budget[0] -= 1
        if self.budget[0] < 0:
            raise ValueError(
                f"the function has more than {MAX_OPERATIONS:,} operations, too many to compile: "
                'give sgd the loss of one row, or use engine="eager"'
            )
        inputs = [x if isinstance(x, Value) else Constant(x) for x in args]
        return Tracer(self.budget, op, inputs)

    def _no_number(self, *_: object) -> NoReturn:
        raise TraceError(
            "a compiled function is recorded once for all inputs, so it cannot branch on a number "
            'or read it: use where(condition, a, b), maximum or minimum, or engine="eager"'
        )

    data = grad = property(_no_number, _no_number)  # type: ignore[assignment]
    backward = _no_number

    __lt__, __gt__ = _condition(less), _condition(less, swap=True)
    __le__, __ge__ = _condition(less_equal), _condition(less_equal, swap=True)
    __eq__, __ne__ = _condition(equal), _condition(not_equal)
    __and__ = __rand__ = _condition(both)
    __or__ = __ror__ = _condition(either)
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"Tracer({self.op.name if self.op else 'input'})"


def tracers(count: int) -> list[Tracer]:
    """Start a trace: return its inputs."""
    if count > MAX_OPERATIONS:
        raise ValueError(f"{count:,} inputs are too many to compile: the limit is {MAX_OPERATIONS:,}")
    budget = [MAX_OPERATIONS]
    return [Tracer(budget) for _ in range(count)]


BUILT_IN = frozenset([*ops.TABLE.values(), *CONDITIONS])
