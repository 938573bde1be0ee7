"""Which engine runs a program."""

from __future__ import annotations

import functools
import warnings

from ..support.locks import library_lock
from .backend import BackEnd
from .simplify import simplify
from .trace import Program

NAMES = ("eager", "python", "native")


@functools.cache
def _native() -> BackEnd | str:
    """The native engine, or why there is none. llvmlite, of any version, is loaded on first use."""
    try:
        with library_lock:
            from .native import runtime
    except (ImportError, OSError, AttributeError, RuntimeError) as error:
        missing = isinstance(error, ModuleNotFoundError) and error.name == "llvmlite"
        return "llvmlite is not installed" if missing else f"llvmlite cannot be used ({error})"
    return runtime


@functools.cache
def _default() -> str:
    if not isinstance(reason := _native(), str):
        return "native"
    message = f'{reason}, so the slower "python" engine runs in its place'
    warnings.warn_explicit(message, UserWarning, "tinygrad_lite", 0)  # No line of code is at fault.
    return "python"


def check(engine: str | None) -> None:
    """Refuse an engine that does not exist, or cannot run here."""
    if engine is not None and engine not in NAMES:
        raise ValueError(f'engine must be "eager", "python" or "native", but is {engine!r:.40}')
    if engine == "native" and isinstance(reason := _native(), str):
        raise ValueError(f'engine="native" is not available, since {reason}: use "python"')


def choose(engine: str | None, *programs: Program) -> tuple[BackEnd, list[Program]]:
    """Return the back end for some programs, and them with their custom operations written out."""
    written = [simplify(program) if program.custom_ops() else program for program in programs]
    opaque = [op for program in written for op in program.custom_ops()]
    if opaque and engine == "native":
        raise ValueError(
            f'engine="native" cannot compile {opaque[0].name}, which needs plain floats: write it '
            'with tinygrad_lite\'s exp, log, where, ..., or use engine="python"'
        )
    if not opaque and (engine or _default()) == "native":
        native = _native()
        assert not isinstance(native, str)
        return native, written
    with library_lock:
        from . import python
    return python, written
