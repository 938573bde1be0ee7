"""RowFunction: a function of parameters and one row, traced once for any numbers and any rows."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..compiler import engines
from ..compiler.backend import BackEnd
from ..compiler.fuse import fuse
from ..compiler.gradient import exact_gradient, has_branches, quick_gradient
from ..compiler.trace import Program, trace_faithfully
from ..support import checks
from ..transforms import arrays
from ..transforms.data import Number
from ..transforms.derivatives import Variable
from ..transforms.tape import Tape, TooLarge
from ..value import Scalar, Value, as_value
from .parameters import Parameters
from .rows import Rows

_known_quick = functools.lru_cache(maxsize=8)(quick_gradient)
_known_exact = functools.lru_cache(maxsize=8)(exact_gradient)


class RowFunction:
    """`f(params, row)`, for rows of `width` numbers. It returns a number, or a list of them."""

    def __init__(
        self,
        f: Callable[[Any, Any], Any],
        params: Any,
        width: int,
        engine: str | None = None,
        *,
        as_arrays: bool = False,
    ) -> None:
        engines.check(engine)
        self.as_arrays = as_arrays  # Whether `f` gets each row as a NumPy array.
        self.f, self.parameters, self.width, self.engine = f, Parameters(params), width, engine

    @functools.cached_property
    def program(self) -> Program:
        count = len(self.parameters.found)
        try:
            tape = Tape(count + self.width, count)
            params = self.parameters.with_values(tape.inputs[:count])

            def call() -> list[Scalar]:
                return self._results(self.f(params(), self._row(tape.inputs[count:])))

            program, self.outside = trace_faithfully(tape, call, [self.f, params()])
        except TooLarge as error:
            raise TooLarge(
                f'the work for one row has {error}: use a smaller model, or engine="eager"'
            ) from None
        tape.slots.clear()  # The tracers and their tape refer to each other.
        return fuse(program._replace(parameters=count))

    def _row(self, items: list[Any]) -> Any:
        return arrays.row(items) if self.as_arrays else items

    def _results(self, returned: Any) -> list[Scalar]:
        return checks.scalars("the result", returned)

    @functools.cached_property
    def _chosen(self) -> tuple[BackEnd, list[Program]]:
        return engines.choose(self.engine, self.program)

    def on_values(
        self, numbers: Sequence[float]
    ) -> tuple[list[Value], Callable[[Sequence[float]], list[Value]]]:
        """For the eager engine: new leaves with these numbers, and the function of one row."""
        leaves: list[Value] = [Variable(x) for x in numbers]
        for leaf, p in zip(leaves, self.parameters.found, strict=True):
            if isinstance(p, Value):
                leaf.label, leaf.scope, leaf.line = p.label, p.scope, p.line
        params = self.parameters.with_values(leaves)
        self.latest_copy = params  # A model may keep more than its parameters, as a running mean.

        def call(row: Sequence[float]) -> list[Value]:
            return [
                as_value(y) for y in self._results(self.f(params(), self._row([*map(Number, row)])))
            ]

        return leaves, call

    def columns(self, numbers: Sequence[float], rows: Rows) -> list[list[float]]:
        """A column for each result, at these numbers for the parameters."""
        if self.engine == "eager":
            _, call = self.on_values(numbers)
            results = [[y.data for y in call(row)] for row in rows]
            return [list(column) for column in zip(*results, strict=True)]
        back_end, (program,) = self._chosen
        columns = back_end.columns(program, list(numbers), rows)
        if program.index_errors:
            *columns, errors, indices = columns
            for i in (i for i, error in enumerate(errors) if error):
                program.check_index(errors[i], indices[i], f"in rows[{i}], ")
        return columns


class Loss(RowFunction):
    """A RowFunction that returns one number. See compiler/gradient.py for its two gradients."""

    @functools.cached_property
    def exact_gradient(self) -> Program:
        # A custom operation's rules may read something that has changed, so they run anew.
        return (exact_gradient if self.program.custom_ops() else _known_exact)(self.program)

    @functools.cached_property
    def first_gradient(self) -> tuple[Program, bool]:
        """The quickest one that is safe to try, and whether it is exact."""
        quick = (quick_gradient if self.program.custom_ops() else _known_quick)(self.program)
        # A custom operation that needs floats may raise, so it must not run in an untaken branch.
        if quick is None or quick.custom_ops():
            return self.exact_gradient, True
        return quick, not has_branches(self.program)

    def _results(self, returned: Any) -> list[Scalar]:
        return [checks.one_value("loss", returned)]
