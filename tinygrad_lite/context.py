"""Where a Value was made: in which `scope`, and under `record()` on which line of source."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Line(NamedTuple):
    """A line of the user's code."""

    file: str
    number: int


class Scope:
    """One visit to a `with scope(...)` block."""

    def __init__(self, name: str, parent: Scope | None) -> None:
        self.name, self.parent = name, parent


_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)
_recording = ContextVar("recording", default=False)


class scope:  # A class, since @contextmanager would slow every neuron down.
    """Name the Values made in a `with` block, so that a picture can fold them. Scopes nest."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        _scope.set(Scope(self.name, _scope.get()))

    def __exit__(self, *exception: object) -> None:
        current = _scope.get()
        _scope.set(current.parent if current else None)


@contextmanager
def record() -> Iterator[None]:
    """Make the Values of a `with` block remember their line, for `steps` and `find_nonfinite`."""
    token = _recording.set(True)
    try:
        yield
    finally:
        _recording.reset(token)


def here() -> tuple[Scope | None, Line | None]:
    """The hook that each new Value calls."""
    return _scope.get(), _users_line() if _recording.get() else None


def _users_line() -> Line:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("tinygrad_lite."):
        frame = frame.f_back
    return Line(frame.f_code.co_filename, frame.f_lineno)
