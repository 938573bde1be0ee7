"""exp, log, tanh, sin and the like, as arithmetic that vector instructions can do.

The C library takes one number at a time. These functions are traced like any other, so they work
on a whole vector, and give the same bits on every processor. Each is within 5 ulp.
"""

from __future__ import annotations

import math
from typing import Any

from ... import ops
from ...ops import Op, Rule, where
from ...transforms.tape import gate
from ..trace import Primitive

LN2 = math.log(2)
LN2_HIGH = math.ldexp(round(math.ldexp(LN2, 32)), -32)  # Short, so that k * LN2_HIGH is exact.
LN2_LOW = -4.2009150726810846e-11  # The rest of ln 2.
ROUNDER = 1.5 * 2**52 + 1023  # Adding this rounds to an integer, which lands in the lowest bits.
# pi / 2 in three parts. The first two have 33 bits, so their products with k < 2**20 are exact.
HALF_PI = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)
NEAR = 2.0**20

# Instructions that ir.py knows.
two_to = Primitive("two_to")  # 2**k, from k + ROUNDER.
exponent, mantissa = Primitive("exponent"), Primitive("mantissa")  # x = mantissa * 2**exponent
copysign = Primitive("copysign", arity=2)
# The C library's sin(x) and cos(x), from (far, x). They are called only if `far` is true.
far_sin, far_cos = Primitive("far_sin", arity=2), Primitive("far_cos", arity=2)


def _pade(r: Any) -> tuple[Any, Any]:
    """Return (even, odd), with exp(r) = (even + odd) / (even - odd) for |r| up to ln(2) / 2."""
    square = r * r
    even = (75600 * square + 665280) + (square + 840) * (square * square)
    odd = (332640 * r) + (42 * square + 10080) * (square * r)
    return even, odd


def _series(x: Any, coefficients: list[float]) -> Any:
    """c[0] + c[1] * x + c[2] * x**2 + ..., by Horner's rule."""
    total: Any = coefficients[-1]
    for c in reversed(coefficients[:-1]):
        total = total * x + c
    return total


def _round(x: Any) -> Any:
    return (x + ROUNDER) - ROUNDER


def _at_most(limit: float, x: Any) -> Any:
    return where(x > limit, limit, x)  # NaN stays NaN.


def _exp_in_range(x: Any) -> Any:
    """exp(x) = 2**k * exp(r), with r = x - k ln 2 small."""
    k = _round(x * (1 / LN2))
    even, odd = _pade((x - k * LN2_HIGH) - k * LN2_LOW)
    half = k * 0.5 + ROUNDER  # 2**k itself may be out of range, so multiply by its two halves.
    rest = (k + ROUNDER) - (half - ROUNDER)
    return (1 + (odd + odd) / (even - odd)) * two_to(half) * two_to(rest)


def _exp(x: Any) -> Any:
    return _exp_in_range(_at_most(710, where(x < -746, -746, x)))


def _small(x: Any) -> Any:
    """exp(-|x|), which sigmoid and softplus share."""
    return _exp_in_range(-_at_most(746, abs(x)))


def _tanh(x: Any) -> Any:
    """(exp(2x) - 1) / (exp(2x) + 1), arranged so that nothing cancels near 0."""
    size = _at_most(20, abs(x))
    shifted = size * (2 / LN2) + ROUNDER
    even, odd = _pade((size + size) - (shifted - ROUNDER) * LN2)
    top = (two_to(shifted - 1) - 0.5) * (even + odd) + odd
    return copysign(top / (top + (even - odd)), x)


def _sigmoid(x: Any) -> Any:
    small = _small(x)
    return where(x >= 0, 1, small) / (1 + small)


def _log_ratio(f: Any, below: Any) -> Any:
    """log((1 + s) / (1 - s)) = 2 (s + s**3 / 3 + s**5 / 5 + ...), for s = f / below under 0.18."""
    twice = (f + f) / below
    square = twice * twice
    series = _series(square, [1 / (n * 2 ** (n - 1)) for n in range(3, 20, 2)])
    return twice + twice * square * series


def _log(x: Any) -> Any:
    """log(x) = k ln 2 + log(m), with m near 1."""
    subnormal = x < 2.0**-1022
    normal = where(subnormal, x * 2.0**54, x)
    high = mantissa(normal) > math.sqrt(2)
    m = mantissa(normal) * where(high, 0.5, 1)
    k = exponent(normal) + high - where(subnormal, 54, 0)
    finite = k * LN2_HIGH + (_log_ratio(m - 1, m + 1) + k * LN2_LOW)
    return where(x > 0, where(x < math.inf, finite, x), where(x == 0, -math.inf, math.nan))


def _softplus(x: Any) -> Any:
    """relu(x) + log(1 + small), without rounding 1 + small."""
    small = _small(x)
    high = small > math.sqrt(2) - 1
    log1p = _log_ratio(where(high, small - 1, small), small + where(high, 3, 2))
    return ops.relu(x) + (log1p + where(high, LN2, 0))


def _sine(x: Any, quarter_turns: int, exact: Op) -> Any:
    """sin(x + quarter_turns * pi / 2), from x = k pi / 2 + r and the Taylor series at r."""
    k = _round(x * (2 / math.pi))
    r = ((x - k * HALF_PI[0]) - k * HALF_PI[1]) - k * HALF_PI[2]
    square, terms = r * r, [(-1) ** (n // 2) / math.factorial(n) for n in range(17)]
    sin_r = r + r * square * _series(square, terms[3::2])
    cos_r = _series(square, terms[::2])
    turns = k + quarter_turns
    quadrant = turns - 4 * _round(turns * 0.25 - 0.375)
    size = where(abs(quadrant - 2) == 1, cos_r, sin_r)
    far = abs(x) > NEAR
    return where(far, exact(far, x), where(quadrant >= 2, -size, size))


EXPANSIONS: dict[Op, Rule] = {
    ops.exp: _exp,
    ops.log: _log,
    ops.tanh: _tanh,
    ops.sin: lambda x: where(x == 0, x, _sine(x, 0, far_sin)),
    ops.cos: lambda x: _sine(x, 1, far_cos),
    ops.sigmoid: _sigmoid,
    ops.softplus: _softplus,
    gate: lambda condition, x: where(condition, x, -0.0),
    ops.relu: lambda x: where(x < 0, 0, x),
    ops.maximum: lambda a, b: where((a < b) | (b != b), b, a),  # Only NaN differs from itself.
    ops.minimum: lambda a, b: where((a > b) | (b != b), b, a),
}
