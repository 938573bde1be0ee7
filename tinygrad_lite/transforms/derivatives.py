"""Functions that turn a function into its derivative: grad, jvp, jacobian and hessian."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

from ..support import bytecode, checks
from ..value import Scalar, Value, as_value, backpropagate, clock, topological_order
from . import modes, nested
from .tape import variable

Function = Callable[..., Any]
Argnums = int | Sequence[int]


class Variable(Value):
    """A leaf that stands for a number of the caller's. A copy of it would lose its gradient."""

    __slots__ = ()

    def __deepcopy__(self, memo: object) -> Variable:
        return self

    def _check_moves(self, sign: str, other: object) -> None:
        """Inside a loss, `act = bias; act += 1` is no attempt at an update."""


def _variable_for(x: Scalar) -> Value:
    """Each call has variables of its own, so nested calls never confuse theirs."""
    if not isinstance(x, Value):
        return Variable(x)
    joined = variable(x)
    if not joined.is_tracer:
        joined.__class__ = Variable
    return joined


class Recording:
    """The graph of one call `f(x)`."""

    def __init__(self, f: Callable[[Any], Any], x: Any, name: str = "x") -> None:
        start = next(clock)
        leaves, self.x_shape = nested.scalars(name, x)
        self.inputs = [_variable_for(leaf) for leaf in leaves]
        result = f(nested.nest(self.x_shape, self.inputs))
        self.results, self.result_shape = nested.scalars("the function's result", result)
        self.outputs = [as_value(y) for y in self.results]
        self.order = topological_order(*self.outputs, since=start)
        # If the caller's Values took part, answers must be Values too, or a gradient would be lost.
        passed_in = not {float}.issuperset(map(type, leaves))
        closed_over = bool(self.order) and self.order[0].serial < start
        self.symbolic = passed_in or closed_over

    def answers(self, items: list[Scalar]) -> list[Scalar]:
        """All Values, or all floats."""
        if self.symbolic:
            return [as_value(x) for x in items]
        return [x.data if isinstance(x, Value) else float(x) for x in items]

    def result(self) -> Any:
        return nested.nest(self.result_shape, self.answers(self.results))

    def reverse(self, root: Value) -> list[Scalar]:
        if self.symbolic:
            return self.answers(modes.reverse(self.order, root, self.inputs))
        grads = backpropagate(topological_order(root) if self.result_shape else self.order)
        return [grads.get(x, 0.0) for x in self.inputs]

    def forward(self, tangents: list[tuple[Value, Scalar]]) -> list[Scalar]:
        return self.answers(modes.forward(self.needed, tangents, self.outputs, self.symbolic))

    @functools.cached_property
    def needed(self) -> list[Value]:
        return modes.needed(self.order, self.outputs)


class Derivative:
    """A function that gives a derivative of `f`. It takes the arguments that `f` takes."""

    def __init__(self, answer: Callable[[Recording], Any], f: Function, argnums: Argnums) -> None:
        checks.function("f", f)
        self._answer, self.__wrapped__, self._several = answer, f, checks.is_sequence(argnums)
        numbers = checks.sequence("argnums", argnums) if self._several else [argnums]
        self._places = [checks.integer("argnums", number, least=0) for number in numbers]
        if len(set(self._places)) < max(1, len(numbers)):
            raise ValueError(f"argnums must name some arguments, each once, but is {argnums}")
        self._names = bytecode.parameter_names(f, max(self._places) + 1)
        # For tracebacks and generated code.
        self.__name__ = f"{answer.__name__[1:]}_{getattr(f, '__name__', 'f').strip('<>')}"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if args and self._places == [0] and not self._several:  # The usual case, made quick.
            f, rest = self.__wrapped__, args[1:]
            return self._answer(Recording(lambda x: f(x, *rest, **kwargs), args[0], self._names[0]))
        given = list(args)
        for name in self._names[len(args) :]:
            if name not in kwargs:
                raise TypeError(f"{self.__name__} needs a value for the argument {name}")
            given.append(kwargs.pop(name))

        def call(x: Any) -> Any:
            for place, part in zip(self._places, x if self._several else [x], strict=True):
                given[place] = part
            return self.__wrapped__(*given, **kwargs)

        if self._several:
            return self._answer(Recording(call, tuple([given[i] for i in self._places]), "args"))
        return self._answer(Recording(call, given[self._places[0]], self._names[-1]))

    def __get__(self, instance: object, owner: object = None) -> Function:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<function {self.__name__}>"


def _grad(call: Recording) -> Any:
    if call.result_shape:
        raise TypeError(
            "a gradient needs a function that returns one number, but this one returns "
            f"{len(call.outputs)} in a container: use jacobian"
        )
    return nested.nest(call.x_shape, call.reverse(call.outputs[0]))


def _value_and_grad(call: Recording) -> tuple[Any, Any]:
    return call.result(), _grad(call)


def _jacobian(call: Recording) -> Any:
    if len(call.outputs) < len(call.inputs):
        rows = [call.reverse(y) for y in call.outputs]
    else:
        columns = [call.forward([(x, 1.0)]) for x in call.inputs]
        rows = [[column[i] for column in columns] for i in range(len(call.outputs))]
    return nested.stack(call.result_shape, call.x_shape, rows)


def grad(f: Function, argnums: Argnums = 0) -> Function:
    """Return the derivative of `f` with respect to its first argument, or those of `argnums`.

    That argument may be a number, or numbers in lists, tuples, dicts and arrays.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    >>> grad(lambda p: p["w"][0] * p["b"])({"w": [2, 3], "b": 5})
    {'w': [5.0, 0.0], 'b': 2.0}
    """
    return Derivative(_grad, f, argnums)


def value_and_grad(f: Function, argnums: Argnums = 0) -> Function:
    """Return a function that gives the result of `f` and its gradient, from one call of `f`.

    >>> value_and_grad(lambda v: v[0] * v[1])([2, 5])
    (10.0, [5.0, 2.0])
    """
    return Derivative(_value_and_grad, f, argnums)


def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """Return a function that gives the table of ∂f[i]/∂x[j], by the mode with fewer passes.

    >>> jacobian(lambda v: [v[0] * v[1], v[1]])([2, 5])
    [[5.0, 2.0], [0.0, 1.0]]
    """
    return Derivative(_jacobian, f, argnums)


def hessian(f: Function, argnums: Argnums = 0) -> Function:
    """Return a function that gives the second derivatives: forward mode over reverse mode.

    >>> hessian(lambda v: v[0] ** 2 * v[1])([2, 5])
    [[10.0, 4.0], [4.0, 0.0]]
    """
    return jacobian(grad(f, argnums), argnums)


def jvp(f: Function, x: Any, tangent: Any) -> tuple[Any, Any]:
    """Return `f(x)` and its derivative along `tangent`, by forward mode.

    >>> jvp(lambda v: v[0] * v[1], [2, 5], [1, 0])
    (10.0, 5.0)
    """
    checks.function("f", f)
    call = Recording(f, x)
    tangents = nested.matching("tangent", tangent, "x", call.x_shape)
    call.symbolic |= any(isinstance(t, Value) for t in tangents)
    slopes = call.forward(list(zip(call.inputs, tangents, strict=True)))
    return call.result(), nested.nest(call.result_shape, slopes)
