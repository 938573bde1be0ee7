"""More functions for models and formulas: the rest of `math`, pick, softmax and cross-entropy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partialmethod, reduce
from typing import Any, TypeVar, overload

from . import ieee, ops
from .context import scope
from .ops import Op, div, exp, log, maximum, minimum, sqrt
from .support import checks
from .value import Scalar, Value

Item = TypeVar("Item")


def _share(x: Any, length: Any) -> Any:
    """x / length. At the origin, where a length has a kink, the slope is 0 as for abs."""
    return div(x, ops.where(length == 0, 1, length))


tan = Op("tan", ieee.total(math.tan), lambda out, x: 1 + out * out)
asin = Op("asin", ieee.total(math.asin), lambda out, x: div(1, sqrt((1 - x) * (1 + x))))
acos = Op("acos", ieee.total(math.acos), lambda out, x: div(-1, sqrt((1 - x) * (1 + x))))
atan = Op("atan", math.atan, lambda out, x: 1 / (1 + x * x))
sinh = Op("sinh", ieee.total(math.sinh, odd=True), lambda out, x: cosh(x))
cosh: Op = Op("cosh", ieee.total(math.cosh), lambda out, x: sinh(x))
expm1 = Op("expm1", ieee.total(math.expm1), lambda out, x: exp(x))
log1p = Op("log1p", ieee.total(math.log1p, pole=-1), lambda out, x: div(1, 1 + x))
log2 = Op("log2", ieee.total(math.log2, pole=0), lambda out, x: div(1 / math.log(2), x))
log10 = Op("log10", ieee.total(math.log10, pole=0), lambda out, x: div(1 / math.log(10), x))
erf = Op("erf", math.erf, lambda out, x: 2 / math.sqrt(math.pi) * exp(-x * x))
hypot = Op("hypot", math.hypot, lambda out, a, b: _share(a, out), lambda out, a, b: _share(b, out))
atan2 = Op(
    "atan2",
    math.atan2,
    lambda out, y, x: div(div(x, hypot(x, y)), hypot(x, y)),
    lambda out, y, x: div(div(-y, hypot(x, y)), hypot(x, y)),
)


def _call(x: Value, op: Op) -> Value:
    return op(x)


# They join the engine's table, and so every engine, picture and property test.
FROM_MATH = (tan, asin, acos, atan, sinh, cosh, expm1, log1p, log2, log10, erf, hypot, atan2)
for _op in FROM_MATH:
    ops.TABLE[_op.name] = _op
    if len(_op.partials) == 1:
        setattr(Value, _op.name, partialmethod(_call, _op))


@overload
def where(condition: float, a: float, b: float) -> float: ...
@overload
def where(condition: Scalar, a: Scalar, b: Scalar) -> Value: ...
def where(condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
    """`a` if the condition holds, and else `b`. The other one gets no gradient.

    >>> where(2 > 1, 10, 20)
    10.0
    """
    if type(condition) is int and condition < 0:
        raise TypeError(
            f"the condition is {condition}, which is what ~ makes of a Python bool, and it always "
            "counts as true: write `condition == 0`, or turn the comparison around"
        )
    return ops.where(condition, a, b)


@overload
def clip(x: float, low: float, high: float) -> float: ...
@overload
def clip(x: Scalar, low: Scalar, high: Scalar) -> Value: ...
def clip(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """The number from `low` to `high` that is nearest to `x`.

    >>> clip(5, 0, 1)
    1.0
    """
    return minimum(maximum(x, low), high)


def pick(table: Sequence[Item], index: Scalar) -> Item:
    """`table[index]`, for an index that may be a Value. The items are scalars, or rows of them.

    >>> pick([[1, 2], [3, 4]], Value(1))
    [3, 4]
    """
    return _pick(table, index, "pick got the index {}, but its table has the indices 0 to {}")


def _pick(table: Sequence[Item], index: Any, message: str) -> Item:
    if not (checks.is_sequence(table) and len(table)):
        raise TypeError(f"pick needs a list with some items as its table, but got {table!r:.40}")
    message = message.format("{:.12g}", len(table) - 1)
    if isinstance(index, Value) and index.is_tracer:
        return index.pick_from(table, message)  # type: ignore[attr-defined, no-any-return]
    place = index.data if isinstance(index, Value) else checks.real("an index or a label", index)
    if not (place.is_integer() and 0 <= place < len(table)):
        raise IndexError(message.format(place))
    return table[int(place)]


def _shifted(scores: Sequence[Scalar]) -> tuple[list[Any], Any]:
    """The scores less the largest, so that exp cannot overflow, and that largest.

    Any shift gives the same result, so the shift is a constant, with no gradient.
    """
    found: list[Any] = checks.scalars("scores", checks.sequence("scores", scores))
    if not found:
        raise ValueError("scores is empty: there must be at least one")
    largest = reduce(maximum, [_constant(score) for score in found])
    shift = ops.where(abs(largest) < math.inf, largest, 0)
    return [score - shift for score in found], shift


def _constant(x: Scalar) -> Any:
    if not isinstance(x, Value):
        return x
    return x.detach() if x.is_tracer else x.data


def _sum(terms: list[Any]) -> Any:
    return sum(terms[1:], terms[0])


@overload
def softmax(scores: Sequence[float]) -> list[float]: ...
@overload
def softmax(scores: Sequence[Scalar]) -> list[Value]: ...
def softmax(scores: Sequence[Scalar]) -> Any:
    """Probabilities that add up to 1, each in proportion to exp(score).

    >>> softmax([1000, 1000])
    [0.5, 0.5]
    """
    with scope("softmax"):
        weights = [exp(score) for score in _shifted(scores)[0]]
        total = _sum(weights)
        return checks.like(scores, [div(weight, total) for weight in weights])


@overload
def logsumexp(scores: Sequence[float]) -> float: ...
@overload
def logsumexp(scores: Sequence[Scalar]) -> Value: ...
def logsumexp(scores: Sequence[Scalar]) -> Any:
    """log(sum(exp(score))), with no overflow.

    >>> logsumexp([1000, -1000])
    1000.0
    """
    with scope("logsumexp"):
        shifted, shift = _shifted(scores)
        return log(_sum([exp(score) for score in shifted])) + shift


@overload
def cross_entropy(scores: Sequence[float], label: float) -> float: ...
@overload
def cross_entropy(scores: Sequence[Scalar], label: Scalar) -> Value: ...
def cross_entropy(scores: Sequence[Scalar], label: Scalar) -> Any:
    """-log(softmax(scores)[label]), computed from the scores. The label may be a Value.

    >>> round(cross_entropy([0, 0], 1), 4)
    0.6931
    """
    with scope("cross_entropy"):
        shifted, _ = _shifted(scores)
        chosen = _pick(shifted, label, "the label is {}, but the scores are for the labels 0 to {}")
        return log(_sum([exp(score) for score in shifted])) - chosen
