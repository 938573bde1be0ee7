"""The parameters in nested containers and in models, as one flat list, and copies with others."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from ..support import checks
from ..transforms import nested
from ..transforms.tape import Tracer
from ..value import Value


class Parameters:
    """A leaf of `params` is a number, a Value, or a model: any object with `parameters()`.

    A Value that stands in two places is one parameter.
    """

    def __init__(self, params: Any) -> None:
        self._leaves, self._shape = nested.flatten("params", params)
        self.found: list[Any] = []  # Each parameter, as it was given.
        self._place: dict[int, int] = {}  # The place in that list, by the id of a Value,
        self._places: list[int | None] = []  # and for each leaf. A model has None.
        self._in_models: list[Value] = []
        for i, leaf in enumerate(self._leaves):
            if hasattr(leaf, "parameters"):
                self._add_model(leaf, i)
                self._places.append(None)
            else:
                if not math.isfinite(number := self._number(leaf, i)):
                    checks.finite(self._path(i), number)
                self._places.append(self._add(leaf))
        self.numbers = [p.data if isinstance(p, Value) else float(p) for p in self.found]

    def _path(self, i: int) -> str:
        return nested.paths("params", self._shape)[i]

    def _number(self, leaf: Any, i: int) -> float:
        if isinstance(leaf, (float, int, Value)):
            return leaf.data if isinstance(leaf, Value) else leaf
        try:
            return checks.real("", leaf)
        except TypeError:  # Finding the path takes long, so it is done only for the error.
            return checks.real(self._path(i), leaf)

    def _add(self, p: Any) -> int:
        place = len(self.found)
        if isinstance(p, Value):
            place = self._place.setdefault(id(p), place)
        if place == len(self.found):
            self.found.append(p)
        return place

    def _add_model(self, model: Any, i: int) -> None:
        values, shape = nested.flatten("parameters()", model.parameters())
        for k, p in enumerate(values):
            if not (isinstance(p, Value) and math.isfinite(p.data)):
                name = nested.paths(f"{self._path(i)}.parameters()", shape)[k]
                checks.finite(name, checks.value(name, p).data)
            self._add(p)
        self._in_models += values

    def leaves_to_move(self) -> list[Value]:
        """The parameters, which must all be leaves of a graph."""
        for k, p in enumerate(self.found):
            if not checks.value(f"parameter {k}", p).is_leaf:
                raise ValueError(
                    f"parameter {k} was computed from other Values, so a step could not move it: "
                    "make it a leaf, with Value(number)"
                )
        if not self.found:
            raise ValueError("params is empty: there is nothing to move")
        return self.found

    def with_values(self, values: Sequence[Value]) -> Callable[[], Any]:
        """Put `values` in the places of the parameters. Each call gives fresh containers."""
        leaves, nest = self._replaced(values, values), nested.nester(self._shape)
        return lambda: nest(leaves)

    def with_numbers(self, numbers: Sequence[float]) -> Any:
        """A copy of `params`: floats in the containers, and new Values in the models."""
        values = dict[int, Value]()
        for old in self._in_models:
            new = values[self._place[id(old)]] = Value(numbers[self._place[id(old)]], old.label)
            new.scope, new.line = old.scope, old.line
        return nested.nest(self._shape, self._replaced(numbers, values))

    def _replaced(self, loose: Sequence[Any], in_models: Any) -> list[Any]:
        # deepcopy takes whatever it finds in its memo to be a copy that it has made already.
        memo = {id(old): in_models[self._place[id(old)]] for old in self._in_models}
        return [
            _copy(leaf, memo) if place is None else loose[place]
            for leaf, place in zip(self._leaves, self._places, strict=True)
        ]


def _copy(model: Any, memo: dict[int, Any]) -> Any:
    try:
        twin = copy.deepcopy(model, memo)
    except TypeError as error:
        raise TypeError(f"sgd trains a copy of the model, but cannot make one: {error}") from None
    if any(isinstance(x, Tracer) for x in islice(memo.values(), 1)):  # No set can hold one.
        return twin
    ours, its = (nested.flatten("parameters()", x.parameters())[0] for x in (model, twin))
    if [id(memo.get(id(p))) for p in ours] != [id(p) for p in its]:
        raise TypeError(
            f"a copy of this {type(model).__name__} does not have parameters of its own: keep "
            "them in its attributes, and not in a global, a class or a closure"
        )
    return twin
