"""Tracer: a Value with no number, which records a function once for all of its inputs."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

from .. import context, ops
from ..ops import Op, Rule
from ..value import Constant, Value, as_value, clock

MAX_OPERATIONS = 250_000

# An operand is the number of a slot, or a constant spelled by float.hex(), which unlike == tells
# 0.0 from -0.0 and finds NaN equal to itself.
Operand = int | str
Instruction = tuple[Op, tuple[Operand, ...]]


class TraceError(TypeError):
    """A function did something that one recording cannot capture."""


def _condition_op(name: str, forward: Rule) -> Op:
    """It gives 0 or 1, and passes no gradient back."""
    return Op(name, forward, *[lambda *_: 0.0] * 2, used=lambda *_: [False] * 2)


less = _condition_op("<", operator.lt)
less_equal = _condition_op("<=", operator.le)
equal = _condition_op("==", operator.eq)
not_equal = _condition_op("!=", operator.ne)
both = _condition_op("&", lambda a, b: a and b)
either = _condition_op("|", lambda a, b: a or b)
CONDITIONS = (less, less_equal, equal, not_equal, both, either)


def _condition(op: Op, swap: bool = False) -> Callable[[Tracer, Any], Any]:
    return lambda self, other: op(other, self) if swap else op(self, other)


def _logic(op: Op) -> Callable[[Tracer, Any], Any]:
    def truth(x: Any) -> Any:
        return x if isinstance(x, Tracer) and x.op in CONDITIONS else x != 0

    return lambda self, other: op(truth(self), truth(other))


class Tape:
    """The record of one trace. The inputs fill its first slots, and each operation one more."""

    def __init__(self, inputs: int) -> None:
        self.start = next(clock)
        self.code: list[Instruction] = []
        self.slots: list[Tracer] = []
        self.checked: set[Value] = set()
        for _ in range(inputs):
            Tracer(self)

    def operand(self, x: Value) -> Operand:
        """The slot of one of this tape's tracers, or else the number that `x` will always have."""
        if type(x) is Tracer and x.tape is self:
            return x.slot
        unchecked = [] if type(x) is Constant else [x]
        while unchecked:
            node = unchecked.pop()
            if node.serial < self.start or isinstance(node, Tracer):
                raise TraceError(
                    f"the function closes over {node!r}, whose number would go stale in compiled "
                    "code: pass it as an argument or a parameter, and compute with what arrives"
                )
            if node not in self.checked:
                self.checked.add(node)
                unchecked += node.inputs
        return x.data.hex()


class Tracer(Value):
    """Stands for any number. Operations on it, comparisons too, give more tracers."""

    __slots__ = ("gradient_of", "slot", "tape")

    def __init__(self, tape: Tape, op: Op | None = None, inputs: tuple[Any, ...] = ()) -> None:
        self._data = None  # type: ignore[assignment]
        self.label, self.op, self.inputs, self.serial = "", op, inputs, next(clock)
        self.scope, self.line = context.here()
        self.gradient_of: Value | None = None  # Gives it its name in generated code.
        self.tape, self.slot = tape, len(tape.slots)
        tape.slots.append(self)
        if self.slot > MAX_OPERATIONS:
            raise ValueError(
                f"the function has more than {MAX_OPERATIONS:,} operations, too many to compile: "
                'give sgd the loss of one row, or use engine="eager"'
            )

    def apply_op(self, op: Op, *args: Any) -> Value:
        tape, a, b = self.tape, args[0], args[-1]
        if len(args) == 2 and type(a) is type(b) is Tracer and a.tape is b.tape:  # Most are.
            tape.code.append((op, (a.slot, b.slot)))
        else:
            args = tuple([as_value(x) for x in args])
            tape.code.append((op, tuple(map(tape.operand, args))))
        return Tracer(tape, op, args)

    def _no_number(self, *_: object) -> NoReturn:
        raise TraceError(
            "a compiled function is recorded once for all inputs, so it cannot branch on a number "
            'or read it: use where(condition, a, b), maximum or minimum, or engine="eager"'
        )

    data = grad = property(_no_number, _no_number)
    backward = _no_number

    __lt__, __gt__ = _condition(less), _condition(less, swap=True)
    __le__, __ge__ = _condition(less_equal), _condition(less_equal, swap=True)
    __eq__, __ne__ = _condition(equal), _condition(not_equal)
    __and__ = __rand__ = _logic(both)
    __or__ = __ror__ = _logic(either)
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"Tracer({self.op.name if self.op else 'input'})"


BUILT_IN = frozenset([*ops.TABLE.values(), *CONDITIONS])
