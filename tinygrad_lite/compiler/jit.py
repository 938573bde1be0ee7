"""jit: trace a function once for each shape of input, and call the compiled code from then on."""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable
from typing import Any

from .. import checks
from ..transforms import Function
from ..value import Scalar, Value
from . import engines
from .shapes import Signature, flatten, nester
from .trace import trace

SHAPES_KEPT = 32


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
        flat, lengths = array("d"), []
        for arg in (*args, *kwargs.values()) if kwargs else args:
            try:  # Lists and floats are the common case, and need no closer look.
                if type(arg) is list:
                    flat.fromlist(arg)
                    lengths.append(len(arg))
                    continue
            except TypeError:
                pass
            items: Any = checks.scalars(f"argument {len(lengths) + 1}", arg)
            if not all(type(item) is float for item in items):  # Values need a graph.
                return self._f(*args, **kwargs)
            flat.fromlist(items)
            lengths.append(len(items) if checks.is_sequence(arg) else -1)
        run, self._source = (
            self._compiled(*lengths, keywords=tuple(kwargs)) if kwargs else self._compiled(*lengths)
        )
        return run(flat)

    def _compile(
        self, *lengths: int, keywords: tuple[str, ...] = ()
    ) -> tuple[Callable[[array[float]], Any], str]:
        """Compile for arguments of these lengths, where -1 stands for a single number."""
        positional = len(lengths) - len(keywords)
        code = getattr(self._f, "__code__", None)
        known = code.co_varnames[: code.co_argcount] if code else ()
        parameters = [known[i] if i < len(known) else f"arg{i}" for i in range(positional)]
        parameters += keywords
        names: list[str] = []
        shapes: list[Any] = []
        for name, length in zip(parameters, lengths, strict=True):
            shapes.append(len(names) if length < 0 else [*range(len(names), len(names) + length)])
            names += [name] if length < 0 else [f"{name}{i}" for i in range(length)]
        result = None

        def flat_f(inputs: list[Any]) -> list[Scalar]:
            nonlocal result
            args, outputs = nester(tuple(shapes))(inputs), list[Scalar]()
            answer = self._f(
                *args[:positional], **dict(zip(keywords, args[positional:], strict=True))
            )
            result = flatten("the function's result", answer, outputs)
            return outputs

        def eagerly(flat: array[float]) -> Any:
            outputs = flat_f([Value(x) for x in flat])
            return nester(result)([y.data if isinstance(y, Value) else y for y in outputs])

        if self._engine == "eager":
            return eagerly, ""
        engine, program = engines.choose(self._engine, trace(flat_f, len(names), names))
        signature = Signature(self.__name__, parameters, tuple(shapes), result)
        return engines.back_end(engine).function(program, signature)  # type: ignore[no-any-return]


def jit(f: Function, engine: str | None = None) -> Jitted:
    """Compile a function of numbers and flat sequences, once for each shape of its arguments.

    Plain numbers that `f` closes over are read when it is traced. Given Values, it just calls `f`.

    >>> fast = jit(lambda x, y: x * y + 1)
    >>> fast(2, 3)
    7.0
    """
    if not callable(f):
        raise TypeError(f"jit takes a function, but got {f!r:.40}")
    engines.check(engine)
    return Jitted(f, engine)
