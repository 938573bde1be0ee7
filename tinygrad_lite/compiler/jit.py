"""jit: trace a function once for each shape of input, and call the compiled code from then on."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable, Hashable
from operator import countOf
from types import MethodType
from typing import Any

from ..support import bytecode, checks
from ..transforms import nested
from ..transforms.data import Number
from ..transforms.nested import Branch, Shape
from ..transforms.outside import Outside
from ..transforms.tape import Tape, TooLarge, TraceError
from ..value import Scalar, Value
from . import engines
from .backend import Compiled, Signature
from .trace import trace_faithfully

KEPT = 32  # Shapes for each function, and objects for each method.
PLAIN = {float, int}
HAS_VALUES = -1

Flags = tuple[tuple[int, Any], ...]  # The leaves that are bools, each with its place.
Kind = None | int | tuple[Shape, Flags]  # A float, a list of so many floats, or anything else.


class Jitted:
    """A compiled function. Call it as you would call the original."""

    def __init__(self, f: Callable[..., Any], engine: str | None) -> None:
        self.__wrapped__, self._engine, self._source = f, engine, ""
        self.__name__, self.__doc__ = getattr(f, "__name__", "f").strip("<>"), f.__doc__
        self._compiled: dict[Hashable, tuple[Compiled, Outside]] = {}
        self._methods: dict[int, Jitted] = {}

    def __reduce__(self) -> Any:
        module, name = getattr(self.__wrapped__, "__module__", ""), self.__name__
        if getattr(sys.modules.get(module), name, None) is self:  # @jit has taken f's name.
            return _by_name, (module, name)
        return Jitted, (self.__wrapped__, self._engine)

    def __get__(self, instance: object, owner: object = None) -> Jitted:
        """As a method, it is compiled for each object, whose attributes are outside state."""
        if instance is None:
            return self
        if (method := self._methods.get(id(instance))) is None:
            method = Jitted(MethodType(self.__wrapped__, instance), self._engine)
            _keep(self._methods, id(instance), method)
        return method

    @property
    def source(self) -> str:
        """The code that the last call ran: Python, or LLVM IR on the native engine."""
        if not self._source:
            raise ValueError(
                "there is no code yet: call the function with numbers, on a compiled engine"
            )
        return self._source

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        flat = array("d")
        kinds: list[Kind] = []
        for arg in (*args, *kwargs.values()) if kwargs else args:
            if type(arg) is float or type(arg) is int:  # The two common cases need no closer look.
                flat.append(arg)
                kinds.append(None)
            elif type(arg) is list and countOf(map(type, arg), float) == len(arg):
                flat.fromlist(arg)
                kinds.append(len(arg))
            elif (kind := self._read(arg, len(kinds), flat)) != HAS_VALUES:
                kinds.append(kind)
            else:
                return self.__wrapped__(*args, **kwargs)
        key = (*kinds, *kwargs) if kwargs else tuple(kinds)
        found = self._compiled.get(key)
        if found is None or not found[1].is_unchanged():
            found = self._compile(kinds, [*kwargs])
            _keep(self._compiled, key, found)
        run, self._source = found[0]
        return run(flat)

    def _read(self, arg: Any, place: int, flat: array[float]) -> Kind:
        """Append an argument's numbers to `flat`, and return its kind, or HAS_VALUES."""
        name = f"argument {place + 1}"
        if hasattr(arg, "__next__"):  # Looking for Values in it would use it up.
            raise TypeError(f"{name} must be a list, a tuple or an array, not an iterator")
        leaves, shape = nested.flatten(name, arg)
        flags: Flags = ()
        if not PLAIN.issuperset(map(type, leaves)):
            flags = tuple([(i, x) for i, x in enumerate(leaves) if checks.is_bool(x)])
            leaves = nested.checked(name, leaves, shape)
            if any(isinstance(x, Value) for x in leaves):
                return HAS_VALUES
        flat.fromlist(leaves)
        is_flat_list = shape and shape.kind is list and not any(shape.children)
        return (shape, flags) if flags or (shape and not is_flat_list) else shape and len(leaves)

    def _compile(self, kinds: list[Kind], keywords: list[str]) -> tuple[Compiled, Outside]:
        f, positional = self.__wrapped__, len(kinds) - len(keywords)
        parameters = [*bytecode.parameter_names(f, positional), *keywords]
        shapes, names, flags = [], list[str](), dict[int, Any]()
        for parameter, kind in zip(parameters, kinds, strict=True):
            flat_list = Branch(list, (), (None,) * kind) if isinstance(kind, int) else None
            shape, own_flags = kind if isinstance(kind, tuple) else (flat_list, ())
            flags |= {len(names) + i: flag for i, flag in own_flags}
            names += nested.paths(parameter, shape)
            shapes.append(shape)
        arguments = Branch(tuple, (), tuple(shapes))
        result: Shape = None

        def call(inputs: list[Any]) -> list[Scalar]:
            nonlocal result
            leaves = [flags.get(i, x) for i, x in enumerate(inputs)]
            args = nested.nest(arguments, leaves)
            returned = f(*args[:positional], **dict(zip(keywords, args[positional:], strict=True)))
            after, shape = nested.flatten("an argument", args)
            if shape != arguments or not all(map(_same, leaves, after)):
                raise TraceError(
                    "the function changes one of its arguments in place, and the caller would "
                    "not see that: work on a copy, and return it"
                )
            outputs, result = nested.scalars("the result", returned)
            return outputs

        def eagerly(flat: array[float]) -> Any:
            outputs = call([Number(x) for x in flat])
            return nested.nest(result, outputs)

        if self._engine == "eager":
            return (eagerly, ""), Outside()
        try:
            tape = Tape(len(names))
            program, outside = trace_faithfully(tape, lambda: call(tape.inputs), [f], names)
        except TooLarge as error:
            raise TooLarge(
                f"the function has {error}: compile a part of it, or leave out jit. To train on "
                "many rows, give sgd the loss of one row"
            ) from None
        back_end, (program,) = engines.choose(self._engine, program._replace(parameters=len(names)))
        signature = Signature(self.__name__, parameters, arguments, result)
        return back_end.function(program, signature), outside


def _same(before: object, after: object) -> bool:
    return before is after or (checks.is_bool(before) and before == after)


def _keep(cache: dict[Any, Any], key: Hashable, item: object) -> None:
    cache[key] = item
    for oldest in list(cache)[:-KEPT]:
        cache.pop(oldest, None)


def _by_name(module: str, name: str) -> Any:
    __import__(module)
    return getattr(sys.modules[module], name)


def jit(f: Callable[..., Any], engine: str | None = None) -> Jitted:
    """Compile a function of numbers in lists, tuples, dicts and arrays.

    It is traced for each shape of its arguments, and again when something that it reads from
    outside has changed. Given Values, it just calls `f`.

    >>> fast = jit(lambda x, y: x * y + 1)
    >>> fast(2, 3)
    7.0
    """
    checks.function("f", f)
    engines.check(engine)
    return Jitted(f, engine)
