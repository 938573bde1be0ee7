"""Snapshot: what some variables, containers and generators held, to compare with later."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import chain
from operator import is_
from typing import Any

from ..value import Value

Read = Callable[[], Any]


class Snapshot:
    """Each thing that it watches has a name, for errors."""

    def __init__(self) -> None:
        self._places: list[tuple[Read, object, str]] = []
        self._blocks: list[tuple[Read, object, str]] = []
        self._generators: list[tuple[Read, object, str]] = []
        # All the containers are compared in one go, so their items are kept in one list.
        self._containers: list[Collection[Any]] = []
        self._container_names: list[str] = []
        self._lengths: list[int] = []
        self._items: list[Any] = []

    def watch_place(self, read: Read, name: str) -> object:
        """A variable or an attribute, which must go on holding the object that this returns."""
        self._places.append((read, found := read(), name))
        return found

    def watch_block(self, read: Read, name: str) -> None:
        """Something that must stay equal, such as the bytes of an array."""
        self._blocks.append((read, read(), name))

    def watch_generator(self, read: Read, name: str) -> None:
        """The state of a random generator. Others may draw from it, but the function must not."""
        self._generators.append((read, read(), name))

    def watch_container(self, container: Collection[Any], name: str) -> None:
        self._containers.append(container)
        self._container_names.append(name)
        self._lengths.append(len(container))
        self._items += container

    def is_unchanged(self) -> bool:
        """The quick test, which runs before each call of a compiled function."""
        for read, old, _ in self._places:
            if read() is not old:
                return False
        for read, old, _ in self._blocks:
            if read() != old:
                return False
        return not self._containers or (
            list(map(len, self._containers)) == self._lengths
            and all(map(is_, chain.from_iterable(self._containers), self._items))
        )

    def drawn_from(self) -> list[str]:
        """The random generators that have moved on."""
        return [name for read, old, name in self._generators if read() != old]

    def counters(self) -> list[str]:
        """What holds other numbers than it did. A list that only grew is a log, and is left out."""
        found = [name for read, old, name in self._places if _differ(read(), old)]
        found += [name for read, old, name in self._blocks if read() != old]
        items = iter(self._items)
        for now, length, name in zip(
            self._containers, self._lengths, self._container_names, strict=True
        ):
            old = [next(items) for _ in range(length)]
            is_resized = len(now) < length if isinstance(now, list) else len(now) != length
            if is_resized or any(map(_differ, now, old)):
                found.append(name)
        return found


def _differ(new: object, old: object) -> bool:
    return new is not old and _numbers(new) != _numbers(old)


def _numbers(x: object) -> object:
    """The plain data in `x`. A model that keeps its last tracers is not counting anything."""
    if isinstance(x, (list, tuple)):
        return [_numbers(item) for item in x]
    if isinstance(x, Value):
        return None if x.is_tracer else x.data
    if hasattr(type(x), "tolist"):
        return _numbers(x.tolist())  # type: ignore[attr-defined]
    return repr(x) if isinstance(x, (int, float, str, bytes)) else type(x)
