"""Checks for the eager engine, which has no trace to tell it what a loss reads."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from ..value import Value, clock, topological_order


class Freshness:
    """Refuses a loss whose graph is not made anew from the copy it gets."""

    def __init__(self, callers: list[Any], leaves: list[Value]) -> None:
        self.callers = {p: p.grad for p in callers if isinstance(p, Value)}
        self.leaves, self.rows_to_check = set(leaves), 2  # The second meets what the first cached.

    def of(self, forward: Callable[[], Value]) -> Value:
        self.rows_to_check -= 1
        start, result = next(clock), forward()
        order = topological_order(result)
        if not self.callers.keys().isdisjoint(order):
            self._refuse_callers()
        if self.leaves.intersection(
            topological_order(*[x for x in order if x.op and x.serial < start])
        ):
            raise TypeError(
                "loss uses a Value that was computed from the parameters in __init__ or in an "
                "earlier call, and no step would change it: compute it in each call, "
                "or detach() it"
            )
        return result

    def callers_untouched(self) -> None:
        """A later row may have read them. Then its gradient went there."""
        if any(p.grad is not grad for p, grad in self.callers.items()):
            self._refuse_callers()

    def _refuse_callers(self) -> NoReturn:
        raise TypeError(
            "loss uses a Value of params from outside, which sgd never changes: compute with the "
            "copy that loss gets as its first argument"
        )
