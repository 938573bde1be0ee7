"""The table of operations: what each one computes, and its partial derivatives.

A rule is ordinary arithmetic on the result `out` and the inputs. Run on floats it is the backward
pass, on Values it builds a graph of the gradient, and on tracers it is compiled.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from . import ieee
from .protocols import check_rules, number

if TYPE_CHECKING:
    from .value import Scalar, Value

Rule = Callable[..., Any]


class Op:
    """An operation: a name, a forward function, and one partial derivative for each input.

    Each partial gets the result, and then the inputs.

    >>> cube = Op("cube", lambda x: x**3, lambda out, x: 3 * x * x)
    >>> cube(2)
    8.0
    """

    def __init__(self, name: str, forward: Rule, *partials: Rule, used: Rule | None = None) -> None:
        check_rules(name, forward, partials)
        self.name, self.forward, self.partials, self.used = name, forward, partials, used

    @overload
    def __call__(self, *args: float) -> float: ...
    @overload
    def __call__(self, *args: Scalar) -> Value: ...
    def __call__(self, *args: Any) -> Any:
        """Compute a float from numbers. If any argument is a Value, the result is one too."""
        if len(args) != len(self.partials):
            raise TypeError(f"{self.name} takes {len(self.partials)} input(s), not {len(args)}")
        for arg in args:
            if hasattr(arg, "apply_op"):
                return arg.apply_op(self, *args)
        return self.forward(*map(number, args))

    def __repr__(self) -> str:
        return f"Op({self.name!r})"


# The rules divide with `div`, which gives inf where Python's 1 / 0 would raise.

add = Op("+", operator.add, lambda out, a, b: 1.0, lambda out, a, b: 1.0)
sub = Op("-", operator.sub, lambda out, a, b: 1.0, lambda out, a, b: -1.0)
mul = Op("*", operator.mul, lambda out, a, b: b, lambda out, a, b: a)
div: Op = Op("/", ieee.div, lambda out, a, b: div(1, b), lambda out, a, b: div(-out, b))
neg = Op("neg", operator.neg, lambda out, x: -1.0)
absolute = Op("abs", abs, lambda out, x: (x > 0) - (x < 0))
exp = Op("exp", ieee.exp, lambda out, x: out)
log = Op("log", ieee.log, lambda out, x: div(1, x))
sqrt = Op("sqrt", ieee.sqrt, lambda out, x: div(0.5, out))
sin = Op("sin", ieee.sin, lambda out, x: cos(x))
cos: Op = Op("cos", ieee.cos, lambda out, x: -sin(x))
tanh = Op("tanh", math.tanh, lambda out, x: 1 - out * out)
sigmoid = Op("sigmoid", ieee.sigmoid, lambda out, x: out * (1 - out))
softplus = Op("softplus", ieee.softplus, lambda out, x: sigmoid(x))
power: Op = Op(
    "**",
    ieee.power,
    # b * a**(b - 1) and out * log(a). Each `where` keeps its rule from 0 * inf at a == 0.
    lambda out, a, b: b * power(a, b - where((a == 0) & (b == 0), 0, 1)),
    lambda out, a, b: out * log(where(a == 0, 1, a)),
)

# These operations choose. `used` says which inputs the result came from, and the others get no
# gradient at all. A partial of 0 could not promise that, since 0 * inf is NaN.

relu = Op("relu", lambda x: 0.0 if x < 0 else x, lambda out, x: 1.0, used=lambda out, x: [out != 0])
maximum = Op(
    "maximum",
    ieee.maximum,
    lambda out, a, b: where(a == b, 0.5, 1.0),  # A tie splits the gradient evenly.
    lambda out, a, b: where(a == b, 0.5, 1.0),
    used=lambda out, a, b: [(a < b) == 0, (b < a) == 0],  # "Not less" holds for NaN too.
)
minimum = Op(
    "minimum",
    ieee.minimum,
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
