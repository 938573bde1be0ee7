"""Tracer: a Value with no number. A Tape records what a function does to it, for all inputs."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NoReturn

from .. import context, ops
from .. import functions as functions  # Its operations must be in the table by now.
from ..ops import Op, Rule
from ..protocols import NUMBERS
from ..support import checks
from ..value import Constant, Scalar, Value, as_value, clock

MAX_OPERATIONS = 1_500_000

# An operand is the number of a slot, or a constant spelled by float.hex(), which unlike == tells
# 0.0 from -0.0 and finds NaN equal to itself.
Operand = int | str
Instruction = tuple[Op, tuple[Operand, ...]]

OPERANDS = (Value, *NUMBERS)
ONCE = "a compiled function is recorded once for all inputs"


class TraceError(TypeError):
    """A function did something that compiled code could not repeat."""


class TooLarge(ValueError):
    """A function has too many operations to compile."""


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

# condition * x, but safe from inf and NaN. Adding -0.0 changes no number, not even a zero's sign.
gate = Op(
    "gate",
    lambda condition, x: x if condition else -0.0,
    lambda out, condition, x: 0.0,
    lambda out, condition, x: 1.0,
    used=lambda out, condition, x: [False, condition != 0],
)


def _one(out: Any, x: Any) -> float:  # Named, so that graphs of gradients can be pickled.
    return 1.0


# Joins a variable of `grad` to the caller's Value that it stands for.
variable = Op("copy", operator.pos, _one)

BUILT_IN = frozenset([*ops.TABLE.values(), *CONDITIONS, gate, variable])


class Tape:
    """The record of one trace. The inputs fill its first slots, and each operation one more."""

    def __init__(self, inputs: int, parameters: int = 0, limit: float | None = None) -> None:
        self.parameters = parameters  # How many of the inputs stand for Values, and not for floats.
        self.limit = MAX_OPERATIONS if limit is None else limit
        self.slots: list[Tracer] = []
        self.inputs = [Tracer(self) for _ in range(inputs)]
        self.start = next(clock)
        self.met_numpy = False
        self.rewind()

    def rewind(self) -> None:
        """Forget all but the inputs."""
        for tracer in self.slots[len(self.inputs) :]:
            tracer.tape = _FORGOTTEN
        self.slots = list(self.inputs)
        self.code: list[Instruction] = []
        self._differentiated = [i < self.parameters for i in range(len(self.inputs))]
        self.constants: set[int] = set()  # Serial numbers of Values that were made in the trace.
        self.refusal: TraceError | None = None  # The function might catch it, so it is kept.
        self.index_errors: list[str] = []
        self.bad_index: tuple[Scalar, Scalar] = (0.0, 0.0)  # Which error, from 1, and the index.

    def is_differentiated(self, slot: int) -> bool:
        """Whether a slot would hold a Value, and no float, if the function ran eagerly."""
        known = self._differentiated
        for op, operands in self.code[
            len(known) - len(self.inputs) : max(0, slot + 1 - len(self.inputs))
        ]:
            known.append(op is variable or any(known[x] for x in operands if isinstance(x, int)))
        return slot < len(known) and known[slot]

    def refuse(self, message: str) -> NoReturn:
        self.refusal = TraceError(message)
        raise self.refusal

    def operand(self, x: Value) -> Operand:
        """The slot of one of this tape's tracers, or else the number that `x` will always have."""
        if isinstance(x, Tracer) and x.tape is self:
            return x.slot
        unchecked = [] if type(x) is Constant else [x]
        while unchecked:
            node = unchecked.pop()
            if node.is_tracer:
                self.refuse(
                    "the function uses a result of an earlier call or of __init__, such as a "
                    "running mean, which compiled code would never update: compute it in each "
                    'call, or use engine="eager"'
                )
            if node.serial < self.start:
                self.refuse(
                    f"the function uses {node!r} from outside, and compiled code would not see it "
                    "change: pass it as an argument or a parameter, or use its .data as a constant"
                )
            if node.serial not in self.constants:
                self.constants.add(node.serial)
                unchecked += node.inputs
        return x.data.hex()

    def record(self, op: Op, args: Sequence[Any], kind: type[Tracer] | None = None) -> Tracer:
        self.met_numpy = self.met_numpy or any(map(_is_numpy, args))
        inputs = tuple([as_value(x) for x in args])
        self.code.append((op, tuple([self.operand(x) for x in inputs])))
        return (kind or Tracer)(self, op, inputs)


def replay(
    code: Iterable[Instruction], inputs: Iterable[Any], outputs: Iterable[Operand], apply: Rule
) -> list[Any]:
    """Run recorded code, with `apply(op, *operands)` doing each instruction."""
    slots = list(inputs)

    def read(operand: Operand) -> Any:
        return slots[operand] if isinstance(operand, int) else float.fromhex(operand)

    for op, operands in code:
        slots.append(apply(op, *map(read, operands)))
    return [read(output) for output in outputs]


def _is_numpy(x: object) -> bool:
    return type(x).__module__ == "numpy" or type(x) is NumPyCondition


class Tracer(Value):
    """Stands for any number. Operations on it, comparisons too, give more tracers."""

    __slots__ = ("gradient_of", "slot", "tape")
    is_tracer = True

    def __init__(self, tape: Tape, op: Op | None = None, inputs: tuple[Value, ...] = ()) -> None:
        self.label, self.op, self.inputs, self.serial = "", op, inputs, next(clock)
        self.scope, self.line = context.named_scope(), None
        self.gradient_of: Value | None = None  # Gives it its name in generated code.
        self.tape, self.slot = tape, len(tape.slots)
        tape.slots.append(self)
        if self.slot > tape.limit:
            raise TooLarge(f"more than {tape.limit:,} inputs and operations, too many to compile")

    def operate(self, op: Op, args: tuple[Any, ...]) -> Value:
        """An operator arrives here."""
        a, b = args[0], args[-1]
        if len(args) == 2 and type(a) is type(b) is Tracer and a.tape is b.tape:  # Most are.
            self.tape.code.append((op, (a.slot, b.slot)))
            return Tracer(self.tape, op, args)
        if isinstance(a, OPERANDS) and isinstance(b, OPERANDS):
            return self.apply_op(op, *args)
        return NotImplemented  # type: ignore[no-any-return]

    def apply_op(self, op: Op, *args: Any) -> Value:
        return self.tape.record(op, args)

    def detach(self) -> Value:
        return self.apply_op(ops.detach, self)

    def __deepcopy__(self, memo: object) -> Tracer:
        return self

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So `isinstance(x, float)` says what it would of the number that this stands for."""
        return type(self) if self.tape.is_differentiated(self.slot) else float

    def __format__(self, spec: str) -> str:
        return repr(self)

    def __float__(self, *_: object) -> Any:
        if sys._getframe(1).f_globals.get("__name__") == "logging":  # For "%.3f".
            return math.nan
        self._refuse(
            f"{ONCE}, so it cannot turn a Value into a plain number: use tinygrad_lite's exp, log, "
            'sin, ... in place of the math module\'s, or engine="eager"'
        )

    def __index__(self) -> NoReturn:
        self._refuse(
            f"{ONCE}, so its numbers cannot be indices or counts: write pick(table, index) for "
            "table[index], and keep a count in a variable outside the function"
        )

    def __repr__(self) -> str:
        return f"Tracer({self.op.name if self.op else 'input'})"

    def _compare(self, test: Callable[[Any, Any], Any], other: object) -> Any:
        if not isinstance(other, OPERANDS):
            if getattr(other, "shape", None) != ():
                return NotImplemented
            other = other[()]  # type: ignore[index]
        kind = NumPyCondition if _is_numpy(self) or _is_numpy(other) else Condition
        op, swapped = COMPARISONS[test]
        return self.tape.record(op, (other, self) if swapped else (self, other), kind)

    def pick_from(self, table: Sequence[Any], message: str) -> Any:
        """`table[self]`. For an index that is not in it, the compiled code raises `message`."""
        tape, chosen = self.tape, [self == k for k in range(len(table))]
        if message not in tape.index_errors:
            tape.index_errors.append(message)
        error, index = tape.bad_index
        no_news = reduce(operator.or_, chosen) | (error != 0)
        code = tape.index_errors.index(message) + 1
        tape.bad_index = ops.where(no_news, error, code), ops.where(no_news, index, self)
        return _choose(chosen, table)

    # All that needs the number is refused.

    def _refuse(self, message: str) -> NoReturn:
        self.tape.refuse(message)

    def _no_number(self, *_: object) -> NoReturn:
        self._refuse(
            f"{ONCE}, so it cannot branch on a number or read it: use where(condition, a, b), "
            'maximum, minimum or pick(table, index), or engine="eager"'
        )

    data = grad = property(_no_number, _no_number)
    backward = is_integer = __int__ = __round__ = __floor__ = __ceil__ = item = _no_number
    __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = _no_number

    def __hash__(self) -> NoReturn:
        self._refuse(
            f"{ONCE}, so a number cannot be a key of a dict or a set: use pick(table, index), "
            'where(x == key, a, b), or engine="eager"'
        )

    def _no_logic(self, *_: object) -> Any:
        self._refuse(
            "& and | can only join comparisons, and ~ does not negate a Python bool: write "
            "`x != 0` to make a condition, and `condition == 0` to negate one"
        )

    __and__ = __rand__ = __or__ = __ror__ = __invert__ = _no_logic


class Count(Tracer):
    """Stands for an int that was made from comparisons. Unlike a float, it is never -0."""

    __slots__ = ()
    __class__: type = int

    def apply_op(self, op: Op, *args: Any) -> Value:
        whole = all(isinstance(x, Count) or checks.is_integer(x) or checks.is_bool(x) for x in args)
        if not (whole and op in (ops.add, ops.sub, ops.mul, ops.neg, ops.absolute)):
            return self.tape.record(op, args)
        if all(isinstance(x, Condition) or checks.is_bool(x) for x in args):
            if op in (ops.add, ops.mul) and any(map(_is_numpy, args)):
                return self.tape.record(either if op is ops.add else both, args, NumPyCondition)
            if op is ops.add and self.tape.met_numpy:
                self._refuse(
                    "NumPy adds two comparisons as `or`, and Python as 1 + 1, and this function "
                    "mixes the two kinds of number: write `a | b`, or `1 * a + 1 * b`"
                )
        result = self.tape.record(op, args, Count)
        return result + 0 if op in (ops.mul, ops.neg) else result


class Condition(Count):
    """Stands for a bool."""

    __slots__ = ()
    __class__ = bool

    def _join(self, op: Op, other: object) -> Any:
        if not (isinstance(other, Condition) or checks.is_bool(other)):
            return NotImplemented if checks.is_array(other) else self._no_logic()
        kind = NumPyCondition if _is_numpy(other) else type(self)
        return self.tape.record(op, (self, other), kind)

    def __and__(self, other: object) -> Any:  # type: ignore[override]
        return self._join(both, other)

    def __or__(self, other: object) -> Any:  # type: ignore[override]
        return self._join(either, other)

    __rand__, __ror__ = __and__, __or__  # type: ignore[assignment]


class NumPyCondition(Condition):
    """Stands for NumPy's bool, on which + means `or`, and ~ means `not`."""

    __slots__ = ()

    def __invert__(self) -> Any:  # type: ignore[override]
        return self == 0


# The operation for each comparison, and whether it takes the operands the other way round.
COMPARISONS: dict[Callable[[Any, Any], Any], tuple[Op, bool]] = {
    operator.lt: (less, False),
    operator.le: (less_equal, False),
    operator.gt: (less, True),
    operator.ge: (less_equal, True),
    operator.eq: (equal, False),
    operator.ne: (not_equal, False),
}


def as_condition(x: Any) -> Any:
    """A bool, or a tracer of one."""
    if isinstance(x, Tracer):
        return x if isinstance(x, Condition) else x != 0
    return bool(x)


def _choose(chosen: list[Condition], items: Sequence[Any]) -> Any:
    """The one item whose condition holds, as a sum in which the others are shut out."""
    first = items[0]
    if not checks.is_sequence(first):
        return sum(map(gate, chosen, checks.scalars("table", items)), -0.0)
    if any(not checks.is_sequence(item) or len(item) != len(first) for item in items):
        raise ValueError("the rows of pick's table must all have the same length")
    return checks.like(first, [_choose(chosen, column) for column in zip(*items, strict=True)])


_FORGOTTEN = Tape(0)
