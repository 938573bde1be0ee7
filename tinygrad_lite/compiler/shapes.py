"""A Program sees one flat list of numbers. A shape says how to nest them for the caller."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

from ..support import checks
from ..value import Scalar

Shape = Any  # A position in the flat list, or a list or tuple of shapes.
Compiled = tuple[Callable[["array[float]"], Any], str]  # From flat inputs to result; its source.


class Signature(NamedTuple):
    """How a function is called, and what it returns."""

    name: str
    parameters: list[str]
    arguments: tuple[Shape, ...]
    result: Shape


def flatten(name: str, nested: Any, flat: list[Scalar]) -> Shape:
    """Append the numbers of `nested` to `flat`, and return its shape."""
    if not checks.is_sequence(nested):
        flat += checks.scalars(name, nested)
        return len(flat) - 1
    shapes = [flatten(f"{name}[{i}]", item, flat) for i, item in enumerate(nested)]
    return tuple(shapes) if isinstance(nested, tuple) else shapes


def nester(shape: Shape) -> Callable[[list[Any]], Any]:
    """Return a function that undoes `flatten`."""
    if isinstance(shape, int):
        return itemgetter(shape)
    if isinstance(shape, list) and shape and all(isinstance(item, int) for item in shape):
        return itemgetter(slice(shape[0], shape[-1] + 1))
    kind, parts = type(shape), [nester(item) for item in shape]
    return lambda flat: kind([part(flat) for part in parts])
