"""Checks of arguments, shared by the public entrances. Each error names the argument."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

from ..protocols import NUMBERS, number
from ..value import Constant, Scalar, Value


def is_bool(x: Any) -> bool:
    """Whether `x` is Python's bool or NumPy's."""
    return type(x).__name__ in ("bool", "bool_")


def is_integer(x: Any) -> bool:
    """Whether `x` is an integer of Python's or NumPy's."""
    if type(x) is int:
        return True
    return hasattr(x, "__index__") and not (isinstance(x, Value) or is_bool(x) or is_sequence(x))


def integer(name: str, x: Any, least: int | None = None) -> int:
    """Return `x` as an int, if it is an integer of Python's or NumPy's, and at least `least`."""
    if not is_integer(x):
        raise TypeError(f"{name} must be an integer, but is {x!r:.40}")
    if least is not None and x < least:
        raise ValueError(f"{name} must be at least {least}, but is {x}")
    return operator.index(x)


def real(name: str, x: Any) -> float:
    """Return the number `x` as a float."""
    try:
        return number(x)
    except (TypeError, OverflowError):
        raise TypeError(f"{name} must be a number, but is {x!r:.40}") from None


def finite(name: str, x: Any) -> float:
    """Return `x` as a float that is neither NaN nor infinite."""
    result = real(name, x)
    if not math.isfinite(result):
        raise ValueError(f"{name} is {result}: it must be a finite number")
    return result


def positive(name: str, x: Any) -> float:
    """Return `x` as a finite float above 0."""
    if finite(name, x) <= 0:
        raise ValueError(f"{name} must be above 0, but is {x}")
    return number(x)


def not_negative(name: str, x: Any) -> float:
    """Return `x` as a finite float that is 0 or more."""
    if finite(name, x) < 0:
        raise ValueError(f"{name} must not be negative, but is {x}")
    return number(x)


def is_sequence(x: Any) -> bool:
    """Whether `x` holds items in an order, as a list, an array or a generator does."""
    if isinstance(x, (list, tuple)):
        return True
    if isinstance(x, (float, int, Value, str, bytes, Mapping, Set)):
        return False
    return isinstance(x, Iterable) and getattr(x, "shape", None) != ()


def is_array(x: Any) -> bool:
    """Whether `x` is an array of NumPy's, or can become one, and is not a single number."""
    return hasattr(x, "__array__") and "numpy" in sys.modules and getattr(x, "ndim", 1) > 0


def like(original: Any, items: list[Any]) -> Any:
    """The items as an array, if `original` is one: its user expects `2 * x` to double it."""
    return sys.modules["numpy"].stack(items) if is_array(original) else items


def function(name: str, f: Any) -> None:
    if not callable(f):
        raise TypeError(f"{name} must be a function, but is {f!r:.40}")


def sequence(name: str, x: Any) -> list[Any]:
    """Return the items of `x` as a list."""
    if not is_sequence(x):
        raise TypeError(f"{name} must be a list, a tuple or an array, but is {x!r:.40}")
    return list(x.tolist() if hasattr(x, "tolist") else x)


def scalars(name: str, x: Any) -> list[Scalar]:
    """Return a number or a flat sequence as a list of floats and Values."""
    if not is_sequence(x):
        return [x if isinstance(x, Value) else real(name, x)]
    return [
        item
        if isinstance(item, Value)
        else (float(item) if isinstance(item, float) else real(f"{name}[{i}]", item))
        for i, item in enumerate(x if type(x) is list else sequence(name, x))
    ]


def value(name: str, x: Any) -> Value:
    """Return `x`, if it is a Value."""
    if not isinstance(x, Value):
        advice = ": plain numbers make no graph, so start from Value(number)"
        found = f"{type(x).__name__} {x!r:.40}{advice if isinstance(x, NUMBERS) else ''}"
        raise TypeError(f"{name} must be a Value, but is {found}")
    return x


def one_value(name: str, result: Any) -> Value:
    """Return what the function `name` returned, which must be one number, as a Value."""
    return result if isinstance(result, Value) else Constant(real(f"the result of {name}", result))
