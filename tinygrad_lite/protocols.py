"""Where the engine meets the rest of Python: what counts as a number, and what is refused."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from numbers import Real
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from .value import Scalar, Value

NUMBERS = (float, int, Real)  # The first two are quick to test for.
TAKES_STAR_ARGS = 4  # A flag of code objects.


def number(x: Any) -> float:
    """Return a Python or NumPy number as a float, and refuse anything else."""
    if type(x) is float:
        return x
    if isinstance(x, NumberLike):
        x._refuse(
            f"expected a real number, but got {x!r}, which is a Value already: use it as it is"
        )
    if isinstance(x, NUMBERS):
        return float(x)
    if getattr(x, "shape", None) == () and hasattr(x, "item"):
        return number(x.item())
    advice = ": on an array, use NumPy's own function" if hasattr(x, "__array__") else ""
    raise TypeError(f"expected a real number, but got {type(x).__name__} {x!r:.40}{advice}")


def check_rules(name: str, forward: object, partials: Sequence[object]) -> None:
    """Refuse the arguments of an `Op` that could never work."""
    if not (isinstance(name, str) and partials and all(map(callable, (forward, *partials)))):
        raise TypeError("Op takes a name, a forward function, and a function for each partial")
    for code in [rule.__code__ for rule in partials if isinstance(rule, FunctionType)]:
        if code.co_argcount <= len(partials) and not code.co_flags & TAKES_STAR_ARGS:
            raise TypeError(f"each rule of {name} must take the result, then all the inputs")


class NumberLike:
    """The methods of a Value that make no node: it compares and prints as its number does."""

    __slots__ = ()
    grad: float
    label: str
    is_tracer = False  # See transforms/tape.py.

    if TYPE_CHECKING:

        @property
        def data(self) -> float: ...
        @property
        def is_leaf(self) -> bool: ...
        def operate(self, op: Any, args: tuple[Scalar, ...]) -> Value: ...

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def _compare(self, test: Callable[[Any, Any], Any], other: object) -> Any:
        """Under `jit` the answer is a tracer. If `other` is a Value, Python asks it next."""
        return test(self.data, other)

    def __lt__(self, other: Scalar) -> Any:
        return self._compare(operator.lt, other)

    def __le__(self, other: Scalar) -> Any:
        return self._compare(operator.le, other)

    def __gt__(self, other: Scalar) -> Any:
        return self._compare(operator.gt, other)

    def __ge__(self, other: Scalar) -> Any:
        return self._compare(operator.ge, other)

    def __eq__(self, other: object) -> Any:
        return self._compare(operator.eq, other)

    def __ne__(self, other: object) -> Any:
        return self._compare(operator.ne, other)

    __hash__ = object.__hash__  # Two Values with equal data are still two nodes.

    def __bool__(self) -> bool:
        return bool(self.data)

    def _refuse(self, message: str) -> NoReturn:
        raise TypeError(message)

    def __float__(self, *_: object) -> NoReturn:
        self._refuse(
            "turning a Value into a plain number would drop its gradient: use v.data for the "
            "number, or tinygrad_lite's exp, log, sin, ... in place of the math module's"
        )

    __int__ = __round__ = __trunc__ = __floor__ = __ceil__ = item = __float__
    __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = __divmod__ = __rdivmod__ = __float__

    def __index__(self) -> NoReturn:
        self._refuse(
            "a Value cannot be an index or a count: write pick(table, index) for table[index], "
            "or use int(v.data) outside compiled code"
        )

    # `p -= step` makes a new node, and leaves the parameter as it was.

    def __iadd__(self, other: Scalar) -> Value:
        self._check_moves("+=", other)
        return self + other  # type: ignore[operator, return-value]

    def __isub__(self, other: Scalar) -> Value:
        self._check_moves("-=", other)
        return self - other  # type: ignore[operator, return-value]

    def _check_moves(self, sign: str, other: object) -> None:
        if not isinstance(other, NumberLike) and self.is_leaf and not self.is_tracer and self.grad:
            raise TypeError(
                f"`p {sign} number` makes a new Value, and would not move this parameter: update "
                f"it with `p.data -= lr * p.grad`, or build a graph with `q = p {sign[0]} number`"
            )
