"""The table of operations: what each computes, and its partial derivatives.

A rule is ordinary arithmetic on the result `out` and the inputs. Run on floats it is the backward
pass, on Values it builds a graph of the gradient, and on tracers it is compiled.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from numbers import Real
from types import FunctionType
from typing import Any

Rule = Callable[..., Any]


def number(x: Any) -> float:
    """Return a Python or NumPy number as a float, and refuse anything else."""
    if isinstance(x, (float, int, Real)):
        return float(x)
    if getattr(x, "shape", None) == () and hasattr(x, "item"):
        return number(x.item())
    raise TypeError(f"expected a real number, but got {type(x).__name__} {x!r:.40}")


class Op:
    """An operation: a name, a forward function, and one partial derivative for each input.

    `used` says which inputs the result came from. The others get no gradient at all, which a
    partial of 0 cannot promise, since 0 * inf is NaN.

    >>> cube = Op("cube", lambda x: x**3, lambda out, x: 3 * x * x)
    >>> cube(2)
    8.0
    """

    def __init__(self, name: str, forward: Rule, *partials: Rule, used: Rule | None = None) -> None:
        if not (isinstance(name, str) and partials and all(map(callable, (forward, *partials)))):
            raise TypeError("Op takes a name, a forward function, and a function for each partial")
        for code in [rule.__code__ for rule in partials if isinstance(rule, FunctionType)]:
            if code.co_argcount <= len(partials) and not code.co_flags & 4:  # 4 means *args.
                raise TypeError(f"each rule of {name} must take the result, then all the inputs")
        self.name, self.forward, self.partials, self.used = name, forward, partials, used

    def __call__(self, *args: Any) -> Any:
        """Compute a float from numbers. If any argument is a Value, it records the result."""
        if len(args) != len(self.partials):
            count = len(self.partials)
            raise TypeError(f"{self.name} takes {count} input(s), one per partial, not {len(args)}")
        for arg in args:
            if hasattr(arg, "apply_op"):
                return arg.apply_op(self, *args)
        return self.forward(*map(number, args))

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> Any:
        """Pickle the table's own operations by name. A user's Op("tanh") stays the user's."""
        names = [name for name, op in TABLE.items() if op is self]
        return names[0] if names else (Op, (self.name, self.forward, *self.partials), vars(self))


# Python raises where IEEE arithmetic gives inf or NaN. These forward functions follow IEEE.


def _div(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _power(a: float, b: float) -> float:
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return math.nan
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf


def _exp(x: float) -> float:
    try:
        return math.exp(x)
    except OverflowError:
        return math.inf


def _log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


def _sigmoid(x: float) -> float:
    return 1.0 / (1.0 + math.exp(-x)) if x > 0.0 else (e := math.exp(x)) / (1.0 + e)


def _softplus(x: float) -> float:
    return x + math.log1p(math.exp(-x)) if x > 0.0 else math.log1p(math.exp(x))


def _or_nan(f: Rule) -> Rule:
    """Give NaN where `f` is undefined: sqrt(-1), sin(inf)."""

    def forward(x: float) -> Any:
        try:
            return f(x)
        except ValueError:
            return math.nan

    return forward


add = Op("+", operator.add, lambda out, a, b: 1.0, lambda out, a, b: 1.0)
sub = Op("-", operator.sub, lambda out, a, b: 1.0, lambda out, a, b: -1.0)
mul = Op("*", operator.mul, lambda out, a, b: b, lambda out, a, b: a)
div: Op = Op("/", _div, lambda out, a, b: div(1, b), lambda out, a, b: div(-out, b))
power: Op = Op(
    "**",
    _power,
    # b * a**(b - 1) and out * log(a). Each `where` keeps its rule from 0 * inf at a == 0.
    lambda out, a, b: b * power(a, b - where((a == 0) & (b == 0), 0, 1)),
    lambda out, a, b: out * log(where(a == 0, 1, a)),
)
neg = Op("neg", operator.neg, lambda out, x: -1.0)
absolute = Op("abs", abs, lambda out, x: (x > 0) - (x < 0))
exp = Op("exp", _exp, lambda out, x: out)
log: Op = Op("log", _log, lambda out, x: div(1, x))
sqrt = Op("sqrt", _or_nan(math.sqrt), lambda out, x: div(0.5, out))
sin = Op("sin", _or_nan(math.sin), lambda out, x: cos(x))
cos: Op = Op("cos", _or_nan(math.cos), lambda out, x: -sin(x))
tanh = Op("tanh", math.tanh, lambda out, x: 1 - out * out)
sigmoid = Op("sigmoid", _sigmoid, lambda out, x: out * (1 - out))
softplus = Op("softplus", _softplus, lambda out, x: sigmoid(x))
relu = Op("relu", lambda x: 0.0 if x < 0 else x, lambda out, x: 1.0, used=lambda out, x: [out != 0])
maximum = Op(
    "maximum",
    lambda a, b: b if a < b or math.isnan(b) else a,
    lambda out, a, b: where(a == b, 0.5, 1.0),  # A tie splits the gradient evenly.
    lambda out, a, b: where(a == b, 0.5, 1.0),
    used=lambda out, a, b: [(a < b) == 0, (b < a) == 0],  # "Not less" holds for NaN too.
)
minimum = Op(
    "minimum",
    lambda a, b: b if a > b or math.isnan(b) else a,
    *maximum.partials,
    used=lambda out, a, b: [(a > b) == 0, (b > a) == 0],
)
where: Op = Op(
    "where",
    lambda condition, a, b: a if condition else b,
    lambda out, condition, a, b: 0.0,
    lambda out, condition, a, b: 1.0,
    lambda out, condition, a, b: 1.0,
    used=lambda out, condition, a, b: [False, condition != 0, condition == 0],
)
detach = Op("detach", lambda x: x, lambda out, x: 0.0, used=lambda out, x: [False])

TABLE: dict[str, Op] = {name: op for name, op in globals().items() if isinstance(op, Op)}
