"""Functions that turn a function into its derivative: grad, jvp, jacobian and hessian."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from ..ops import Op
from ..support import checks
from ..value import Scalar, Value, as_value, backpropagate, clock, topological_order
from . import modes

Function = Callable[..., Any]


def _one(out: Any, x: Any) -> float:  # Named, so that graphs of gradients can be pickled.
    return 1.0


# Each call differentiates by variables of its own, so nested calls never confuse theirs. A variable
# that stands for the caller's Value is joined to it by this operation.
variable = Op("copy", operator.pos, _one)


class Recording:
    """The graph of one call `f(x, *args)`."""

    def __init__(self, f: Function, x: Any, args: Any = (), kwargs: Any = None) -> None:
        checks.function("f", f)
        start = next(clock)
        self.many_inputs = checks.is_sequence(x)
        self.inputs: list[Value] = [
            variable(item) if isinstance(item, Value) else Value(item)
            for item in checks.scalars("x", x)
        ]
        argument = checks.object_array(self.inputs) if checks.is_array(x) else list(self.inputs)
        result = f(self.like_x(argument), *args, **(kwargs or {}))
        self.many_outputs = checks.is_sequence(result)
        self.results = checks.scalars("the function's result", result)
        self.outputs = [as_value(y) for y in self.results]
        self.order = topological_order(*self.outputs, since=start)
        # If the caller's Values took part, answers must be Values too, or a gradient would be lost.
        passed_in = any(x.op for x in self.inputs)
        closed_over = bool(self.order) and self.order[0].serial < start
        self.symbolic = passed_in or closed_over

    def like_x(self, items: list[Any]) -> Any:
        return items if self.many_inputs else items[0]

    def like_result(self, items: list[Any]) -> Any:
        return items if self.many_outputs else items[0]

    def answers(self, items: list[Scalar]) -> list[Any]:
        """All Values, or all floats."""
        if self.symbolic:
            return [as_value(x) for x in items]
        return [x.data if isinstance(x, Value) else float(x) for x in items]

    def reverse(self, root: Value) -> list[Any]:
        if self.symbolic:
            return self.answers(modes.reverse(self.order, root, self.inputs))
        grads = backpropagate(topological_order(root) if self.many_outputs else self.order)
        return [grads.get(x, 0.0) for x in self.inputs]

    def forward(self, tangents: dict[Value, Scalar]) -> list[Any]:
        return self.answers(modes.forward(self.needed, tangents, self.outputs, self.symbolic))

    @functools.cached_property
    def needed(self) -> list[Value]:
        return modes.needed(self.order, self.outputs)


def value_and_grad(f: Function) -> Function:
    """Return a function that gives `f(x, *args)` and its gradient by `x`, from one call of `f`.

    >>> value_and_grad(lambda v: v[0] * v[1])([2, 5])
    (10.0, [5.0, 2.0])
    """

    def value_and_gradient(x: Any, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        call = Recording(f, x, args, kwargs)
        if call.many_outputs:
            raise TypeError(
                f"a gradient needs a function that returns one number, but this one returns a "
                f"sequence of {len(call.outputs)}: use jacobian"
            )
        return call.answers(call.results)[0], call.like_x(call.reverse(call.outputs[0]))

    return _derived(value_and_gradient, "value_and_grad", f)


def grad(f: Function) -> Function:
    """Return the derivative of `f` by its first argument, a number or a flat sequence.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """
    both = value_and_grad(f)
    return _derived(lambda x, /, *args, **kwargs: both(x, *args, **kwargs)[1], "grad", f)


def jvp(f: Function, x: Any, tangent: Any) -> tuple[Any, Any]:
    """Return `f(x)` and its derivative along `tangent`, by forward mode.

    >>> jvp(lambda v: v[0] * v[1], [2, 5], [1, 0])
    (10.0, 5.0)
    """
    tangents = checks.scalars("tangent", tangent)
    call = Recording(f, x)
    if len(tangents) != len(call.inputs):
        raise ValueError(f"tangent has {len(tangents)} values, but x has {len(call.inputs)}")
    call.symbolic |= any(isinstance(t, Value) for t in tangents)
    slopes = call.forward(dict(zip(call.inputs, tangents, strict=True)))
    return call.like_result(call.answers(call.results)), call.like_result(slopes)


def jacobian(f: Function) -> Function:
    """Return a function that gives the table of d f[i] / d x[j], by the mode with fewer passes.

    >>> jacobian(lambda v: [v[0] * v[1], v[1]])([2, 5])
    [[5.0, 2.0], [0.0, 1.0]]
    """

    def table(x: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = Recording(f, x, args, kwargs)
        if len(call.outputs) < len(call.inputs):
            rows = [call.reverse(y) for y in call.outputs]
        else:
            columns = [call.forward({x: 1.0}) for x in call.inputs]
            rows = [[column[i] for column in columns] for i in range(len(call.outputs))]
        return call.like_result([call.like_x(row) for row in rows])

    return _derived(table, "jacobian", f)


def hessian(f: Function) -> Function:
    """Return a function that gives the second derivatives: forward mode over reverse mode.

    >>> hessian(lambda v: v[0] ** 2 * v[1])([2, 5])
    [[10.0, 4.0], [4.0, 0.0]]
    """
    return _derived(jacobian(grad(f)), "hessian", f)


def _derived(derivative: Function, transform: str, f: Function) -> Function:
    """Name a derivative after its function, for tracebacks and generated code."""
    checks.function("f", f)
    derivative.__name__ = f"{transform}_{getattr(f, '__name__', 'f').strip('<>')}"
    vars(derivative)["__wrapped__"] = f  # It takes the same arguments.
    return derivative
