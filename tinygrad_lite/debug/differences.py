"""Finite differences: slopes from a function's values alone, as a second opinion on the rules.

No one step size is right. Too small a step measures rounding, and too large a step measures
curvature. So each question here is put to a ladder of steps, from the last digits of x upwards.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from itertools import pairwise

TOLERANCE = 1e-5  # Relative, as is the next.
ROUNDING = 4 * sys.float_info.epsilon


class Probe:
    """A function of one number, near `x`. Rounding may move its values by up to `noise`."""

    def __init__(self, f: Callable[[float], float], x: float, noise: float) -> None:
        self.f, self.x, self.noise = functools.cache(f), x, noise
        smallest = math.frexp(max(abs(x), 1e-280) if x else 1e-6)[1] - 44
        largest = math.frexp(max(abs(x), 1.0))[1] - 4
        self.steps = [2.0**k for k in range(smallest, largest, 2)]
        if self._is_staircase(coarse := ROUNDING * max(abs(x), 1.0)):
            self.noise = max(noise, coarse)

    def _is_staircase(self, height: float) -> bool:
        """Whether the values move in small stairs, as when `exp(x) - 1` cancels inside an Op."""
        before = math.inf
        for h, wider in pairwise(self.steps):
            bend = abs(self._central(wider) - self._central(h)) * wider
            if bend > 1000 * (before + self.noise):  # A smooth function's grows 64-fold.
                return bend < 4 * height
            if bend > 4 * height:
                return False
            before = bend
        return self._central(self.steps[-1]) == 0  # All on one stair.

    def _at(self, step: float) -> float:
        try:
            return self.f(self.x + step)
        except Exception:  # The step left a custom operation's domain.
            return math.nan

    def _central(self, h: float) -> float:
        return (self._at(h) - self._at(-h)) / (2 * h)

    def _sides(self, h: float) -> tuple[float, float]:
        return (self._at(0) - self._at(-h)) / h, (self._at(h) - self._at(0)) / h

    def slope(self) -> tuple[float, float]:
        """The best estimate of the slope, and how far off it may be."""
        best, least = math.nan, math.inf
        for h, wider in pairwise(self.steps):
            estimate = self._central(h)
            error = abs(estimate - self._central(wider)) + self.noise / h
            if least and abs(estimate - best) > 10 * least:
                break  # The step has outgrown the function's features.
            if error <= least:
                best, least = estimate, error
        return best, least

    def confirms(self, slope: float) -> bool:
        """Whether the function's values agree with `slope`."""
        if any(abs(self._central(h) - slope) < TOLERANCE * abs(slope) for h in self.steps[::-1]):
            return True
        estimate, error = self.slope()
        return abs(estimate - slope) <= 4 * error and not self.jumps()

    def kink(self) -> tuple[float, float] | None:
        """The slopes to the left and right, if they stay apart however small the step is."""
        h = self._gap_that_scales(1)
        return self._sides(h) if h else None

    def jumps(self) -> bool:
        """Whether the function itself is broken at x. Then even the smallest step shows it."""
        return self._gap_that_scales(4) == self.steps[3]

    def _gap_that_scales(self, ratio: float) -> float | None:
        """A step from which the gap between the two slopes changes by `ratio` at each rung."""

        def gap(h: float) -> float:
            left, right = self._sides(h)
            return right - left

        for i, h in enumerate(self.steps):
            if abs(gap(h)) > 100 * self.noise / h:
                rungs = self.steps[i : i + 4]
                steady = all(
                    math.isclose(gap(a), ratio * gap(b), rel_tol=0.05) for a, b in pairwise(rungs)
                )
                return rungs[-1] if steady and len(rungs) == 4 else None
        return None
