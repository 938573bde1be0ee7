"""Where a Value was made: in which `scope`, and under `record()` in which call, loop and line."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import NamedTuple, final

from .loops import Loop, loops

# These have frames of their own, but a reader sees them as part of a statement.
_INLINE = {"<lambda>", "<genexpr>", "<listcomp>", "<dictcomp>", "<setcomp>"}


class Line(NamedTuple):
    """A line of the user's code."""

    file: str
    number: int


class Scope:
    """One visit to a `with scope(...)` block, one call of a function, or one round of a loop."""

    kind = "scope"  # Or "call", or "loop".
    # Under record(), where it was entered. For a loop, the line of its function.
    line: Line | None = None
    offset = 0  # In the bytecode. It tells apart the calls on one line.

    def __init__(self, name: str, parent: Scope | None) -> None:
        self.name, self.parent = name, parent


_place: ContextVar[Scope | _Recorder | None] = ContextVar("place", default=None)


class scope:  # A class, since @contextmanager would slow every neuron down.
    """Name the Values made in a `with` block, so that a picture can fold them. Scopes nest."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        place = _place.get()
        if type(place) is _Recorder:
            parent, line = place.here()
            named = Scope(self.name, parent)
            named.line = line
            _place.set(_Recorder(named, place))
        else:
            _place.set(Scope(self.name, place))

    def __exit__(self, *exception: object) -> None:
        place = _place.get()
        _place.set(place.outer if type(place) is _Recorder else place and place.parent)


@contextmanager
def record() -> Iterator[None]:
    """Make the Values of a `with` block remember their line of source.

    Each call of one of your functions, and each round of one of your loops, also becomes a scope.
    """
    place = _place.get()
    token = _place.set(place if isinstance(place, _Recorder) else _Recorder(place, place))
    try:
        yield
    finally:
        _place.reset(token)


def here() -> tuple[Scope | None, Line | None]:
    """The hook that each new Value calls."""
    place = _place.get()
    return place.here() if type(place) is _Recorder else (place, None)


def named_scope() -> Scope | None:
    """The innermost `with scope(...)` block. Unlike `here`, this is cheap under `record()` too."""
    place = _place.get()
    return place.base if isinstance(place, _Recorder) else place


@final
class _Recorder:
    """Finds the calls and loops that began inside the scope `base`, by reading Python's stack."""

    def __init__(self, base: Scope | None, outer: Scope | _Recorder | None) -> None:
        self.base, self.outer = base, outer
        self.before = {frame: frame.f_lasti for frame in _stack(sys._getframe(1))}
        self.calls: dict[FrameType, _Call] = {}  # The stack as it last was, the outermost first.

    def here(self) -> tuple[Scope | None, Line | None]:
        frames = []  # The user's, from the innermost to the first one that we have met before.
        for frame in _stack(sys._getframe(1)):
            if _is_users(frame):
                frames.append(frame)
                if frame in self.calls or frame in self.before:
                    break
        if not frames:
            return self.base, None
        while self.calls and next(reversed(self.calls)) is not frames[-1]:
            self.calls.popitem()  # That call has returned.
        inner, caller = self.base, frames[-1]
        for frame in reversed(frames):
            if frame.f_code.co_name not in _INLINE:
                if frame not in self.calls:
                    self.calls[frame] = self._begin(frame, caller, inner)
                inner = self.calls[frame].scope_now(frame)
            caller = frame
        return inner, _line(frames[0])

    def _begin(self, frame: FrameType, caller: FrameType, parent: Scope | None) -> _Call:
        if frame in self.before:
            return _Call(frame, self.base, self.before[frame])
        called = Scope(_function_name(frame), parent)
        called.kind, called.line, called.offset = "call", _line(caller), caller.f_lasti
        return _Call(frame, called, -1)


class _Round(NamedTuple):
    loop: Loop
    items: list[object]  # What the loop's variables hold.
    number: int
    scope: Scope


class _Call:
    """Follows one frame through its loops, but for those around the offset `start`."""

    def __init__(self, frame: FrameType, scope: Scope | None, start: int) -> None:
        self.scope, self.last = scope, start  # The offset at which we last saw it.
        self.loops = [loop for loop in loops(frame.f_code) if start not in loop.body]
        self.rounds: list[_Round] = []

    def scope_now(self, frame: FrameType) -> Scope | None:
        now, last, self.last = frame.f_lasti, self.last, frame.f_lasti
        around = [loop for loop in self.loops if now in loop.body]
        current = [loop for loop in around if not loop.is_comprehension]
        items = [_values(frame, loop.variables) for loop in current]
        running = [r for r, loop in zip(self.rounds, current, strict=False) if r.loop is loop]
        changed = [i for i, r in enumerate(running) if not _same(r.items, items[i])]
        # A loop has also come round if the code ran backwards, unless a comprehension explains it.
        explained = any(loop.is_comprehension and last in loop.body for loop in around)
        if running and now < last and not explained:
            changed.append(len(running) - 1)
        self.rounds = running[: min(changed, default=None)]
        for i in range(len(self.rounds), len(current)):
            number = running[i].number + 1 if changed and i == min(changed) else 0
            begun = Scope(_round_name(current[i], items[i], number), self._innermost())
            begun.kind, begun.offset = "loop", current[i].body.start
            begun.line = Line(frame.f_code.co_filename, frame.f_code.co_firstlineno)
            self.rounds.append(_Round(current[i], items[i], number, begun))
        return self._innermost()

    def _innermost(self) -> Scope | None:
        return self.rounds[-1].scope if self.rounds else self.scope


def _values(frame: FrameType, names: tuple[str, ...]) -> list[object]:
    own, module = frame.f_locals, frame.f_globals
    return [own[name] if name in own else module.get(name) for name in names]


def _same(these: list[object], those: list[object]) -> bool:
    return all(a is b for a, b in zip(these, those, strict=True))


def _round_name(loop: Loop, items: list[object], number: int) -> str:
    """From the loop's first variable: "t = 3", "layer 3", or for want of a word "round 3"."""
    name = loop.variables[0] if loop.variables else "_"
    if name != "_" and type(items[0]) is int:
        return f"{name} = {items[0]}"
    return f"{name if len(name) > 2 else 'round'} {number}"


def _function_name(frame: FrameType) -> str:
    """A method that makes or calls an object is named after the object's class."""
    code = frame.f_code
    if code.co_name in ("__init__", "__call__", "forward") and "self" in code.co_varnames[:1]:
        return type(frame.f_locals.get("self")).__name__
    return code.co_name


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _line(frame: FrameType) -> Line:
    return Line(frame.f_code.co_filename, frame.f_lineno)


def _is_users(frame: FrameType) -> bool:
    """Our models count as a user's code, unless their file says `NAMES_ITS_SCOPES = True`."""
    module = frame.f_globals
    return not (_is_library(module.get("__name__", "")) or "NAMES_ITS_SCOPES" in module)


@functools.cache
def _is_library(module: str) -> bool:
    package, _, rest = module.partition(".")
    if package == "tinygrad_lite":
        return not rest.startswith("models.")
    return package == "numpy" or package in sys.stdlib_module_names
