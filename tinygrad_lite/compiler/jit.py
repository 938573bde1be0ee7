"""jit: trace a function once for each shape of input, and call the compiled code from then on."""

from __future__ import annotations

import functools
from array import array
from collections.abc import Iterator
from typing import Any

from ..support import checks
from ..transforms.derivatives import Function, Recording
from ..value import Scalar, Value
from . import engines
from .shapes import Compiled, Shape, Signature, flatten, nester
from .trace import trace

SHAPES_KEPT = 32

Kind = tuple[int | None, bool]  # An argument's length, and whether it is a NumPy array.
SINGLE: Kind = (None, False)


class Jitted:
    """A compiled function. Call it as you would call the original."""

    def __init__(self, f: Function, engine: str | None) -> None:
        self._f, self._engine, self._source = f, engine, ""
        self._compiled = functools.lru_cache(SHAPES_KEPT)(self._compile)
        self.__name__, self.__doc__ = getattr(f, "__name__", "f").strip("<>"), f.__doc__

    def __reduce__(self) -> Any:
        return Jitted, (self._f, self._engine)

    @property
    def source(self) -> str:
        """The code that the last call ran: Python, or LLVM IR on the native engine."""
        if not self._source:
            raise ValueError(
                "there is no code yet: call the function with numbers, on a compiled engine"
            )
        return self._source

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        flat = array("d")
        kinds: list[Kind] = []
        for arg in (*args, *kwargs.values()) if kwargs else args:
            try:  # A list of numbers or a float is the common case, and needs no closer look.
                flat.fromlist([arg] if type(arg) is float else arg)
                kinds.append(SINGLE if type(arg) is float else (len(arg), False))
                continue
            except TypeError:
                name = f"argument {len(kinds) + 1}"
            if isinstance(arg, Iterator):  # Looking for Values in it would use it up.
                raise TypeError(f"{name} must be a list, a tuple or an array, not an iterator")
            items: Any = checks.scalars(name, arg)
            if any(isinstance(item, Value) for item in items):
                return self._f(*args, **kwargs)
            flat.fromlist(items)
            kinds.append((len(items), checks.is_array(arg)) if checks.is_sequence(arg) else SINGLE)
        run, self._source = self._compiled(tuple(kwargs), *kinds)
        return run(flat)

    def _compile(self, keywords: tuple[str, ...], *kinds: Kind) -> Compiled:
        positional = len(kinds) - len(keywords)
        parameters = [*_parameter_names(self._f, positional), *keywords]
        shapes, names = _inputs(parameters, [length for length, _ in kinds])
        result: Shape = None

        def flat_f(inputs: list[Any]) -> list[Scalar]:
            nonlocal result
            nested, outputs = zip(nester(shapes)(inputs), kinds, strict=True), list[Scalar]()
            args = [checks.object_array(arg) if is_array else arg for arg, (_, is_array) in nested]
            kwargs = dict(zip(keywords, args[positional:], strict=True))
            result = flatten("the result", self._f(*args[:positional], **kwargs), outputs)
            return outputs

        def eagerly(flat: array[float]) -> Any:
            call = Recording(flat_f, flat.tolist())
            return nester(result)(call.answers(call.results))

        if self._engine == "eager":
            return eagerly, ""
        engine, program = engines.choose(self._engine, trace(flat_f, len(names), names))
        signature = Signature(self.__name__, parameters, shapes, result)
        compiled: Compiled = engines.back_end(engine).function(program, signature)
        return compiled


def _parameter_names(f: Function, count: int) -> list[str]:
    while hasattr(f, "__wrapped__"):
        f = f.__wrapped__
    code = getattr(f, "__code__", None)
    known = code.co_varnames[: code.co_argcount] if code else ()
    return [known[i] if i < len(known) else f"arg{i}" for i in range(count)]


def _inputs(
    parameters: list[str], lengths: list[int | None]
) -> tuple[tuple[Shape, ...], list[str]]:
    """The shape of each argument, and a name for each number in them."""
    shapes: list[Shape] = []
    names: list[str] = []
    for name, length in zip(parameters, lengths, strict=True):
        first = len(names)
        names += [name] if length is None else [f"{name}{i}" for i in range(length)]
        shapes.append(first if length is None else list(range(first, len(names))))
    return tuple(shapes), names


def jit(f: Function, engine: str | None = None) -> Jitted:
    """Compile a function of numbers and flat sequences, once for each shape of its arguments.

    Plain numbers that `f` closes over are read when it is traced. Given Values, it just calls `f`.

    >>> fast = jit(lambda x, y: x * y + 1)
    >>> fast(2, 3)
    7.0
    """
    checks.function("f", f)
    engines.check(engine)
    return Jitted(f, engine)
