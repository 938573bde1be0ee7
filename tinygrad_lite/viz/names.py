"""The caller's own names for Values, found in variables, lists, dicts, arrays and objects."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from ..value import Value
from . import look

DEEPEST = 8  # Containers inside containers.
INDEX = re.compile(r"\[(\d+)\]")


class Names:
    """`variables` has the Values that have a name of their own, and `paths` those like W[0][1]."""

    def __init__(self, names: object) -> None:
        self.variables: dict[Value, str] = {}
        self.paths: dict[Value, str] = {}
        self.lengths: dict[str, int] = {}  # Of each list on those paths.
        self._entered: dict[int, object] = {}
        if isinstance(names, Mapping):
            roots = _public(names.items())
        elif _is_list(names):
            roots = [("params", names)]
        elif _is_object(names):
            roots = _public(vars(names).items())
        elif names is None:
            roots = []
        else:
            raise TypeError(
                f"names must be a dict such as locals(), a list or a model, but is {names!r:.40}"
            )
        for name, x in roots:
            if isinstance(x, Value):
                self.variables.setdefault(x, name)
            else:
                self._search(name, x, DEEPEST)

    def of(self, value: Value) -> str:
        return self.variables.get(value) or self.paths.get(value, "")

    def _search(self, path: str, x: Any, depth: int) -> None:
        if isinstance(x, Value):
            self.paths.setdefault(x, path)
        elif depth and id(x) not in self._entered:
            self._entered[id(x)] = x  # Kept alive, so that no other object gets its id.
            for step, item in _contents(x):
                self._search(path + step, item, depth - 1)
            if _is_list(x):
                self.lengths[path] = len(x)


def _contents(x: Any) -> list[tuple[str, Any]]:
    """What `x` holds, and how each item is reached."""
    if isinstance(x, tuple) and hasattr(x, "_asdict"):
        x = x._asdict()
    if _is_list(x):
        return [(f"[{i}]", item) for i, item in enumerate(x) if not _is_plain(item)]
    items = x.items() if isinstance(x, dict) else vars(x).items() if _is_object(x) else []
    return [
        (f"[{key}]" if key.isdigit() else f".{key}", item)
        for key, item in _public(pair for pair in items if not _is_plain(pair[1]))
    ]


def _public(items: Iterable[tuple[Any, Any]]) -> list[tuple[str, Any]]:
    return [(look.printable(key), x) for key, x in items if not str(key).startswith("_")]


def _is_plain(x: object) -> bool:
    return isinstance(x, (float, int, str))


def _is_list(x: Any) -> bool:
    if hasattr(type(x), "__array_interface__"):  # Only an array of objects can hold Values.
        return bool(x.dtype == object and x.ndim)
    return isinstance(x, (list, tuple))


def _is_object(x: object) -> bool:
    is_code = isinstance(x, (type, ModuleType, FunctionType))
    return not is_code and type(x).__dictoffset__ != 0
