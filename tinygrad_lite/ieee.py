"""Floats at their edges. Python raises where IEEE arithmetic gives inf or NaN, and these do not."""

from __future__ import annotations

import math
from collections.abc import Callable


def div(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def power(a: float, b: float) -> float:
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return math.nan
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf


def log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


def sigmoid(x: float) -> float:
    if x > 0.0:  # Either way, exp gets a number that cannot make it overflow.
        return 1.0 / (1.0 + math.exp(-x))
    small = math.exp(x)
    return small / (1.0 + small)


def softplus(x: float) -> float:
    return x + math.log1p(math.exp(-x)) if x > 0.0 else math.log1p(math.exp(x))


def maximum(a: float, b: float) -> float:
    return b if a < b or math.isnan(b) else a


def minimum(a: float, b: float) -> float:
    return b if a > b or math.isnan(b) else a


def total(
    f: Callable[[float], float], *, pole: float | None = None, odd: bool = False
) -> Callable[[float], float]:
    """Extend a function of `math` to all floats.

    The result is NaN where `f` is undefined, -inf at a logarithm's `pole`, and inf if it overflows.
    """

    def forward(x: float) -> float:
        try:
            return f(x)
        except ValueError:
            return -math.inf if x == pole else math.nan
        except OverflowError:
            return math.copysign(math.inf, x) if odd else math.inf

    return forward


exp, sqrt, sin, cos = total(math.exp), total(math.sqrt), total(math.sin), total(math.cos)
