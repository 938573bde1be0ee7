"""Which engine runs a program."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
from typing import Any

from .simplify import simplify
from .trace import Program

NAMES = ("eager", "python", "native")


@functools.cache
def _has_llvmlite() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check(engine: str | None) -> None:
    """Refuse an engine that does not exist, or is not installed."""
    if engine is not None and engine not in NAMES:
        raise ValueError(f'engine must be "eager", "python" or "native", but is {engine!r:.40}')
    if engine == "native" and not _has_llvmlite():
        raise ValueError('engine="native" needs llvmlite, which is not installed: use "python"')


def choose(engine: str | None, program: Program) -> tuple[str, Program]:
    """Return the engine for a program, and the program with its custom operations written out."""
    if program.custom_ops():
        program = simplify(program)
    opaque = program.custom_ops()
    if opaque and engine == "native":
        raise ValueError(
            f'engine="native" cannot compile {opaque[0].name}, which needs plain floats: write it '
            'with tinygrad_lite\'s exp, log, where, ..., or use engine="python"'
        )
    return engine or ("native" if _has_llvmlite() and not opaque else "python"), program


@functools.cache
def back_end(engine: str) -> Any:
    """The module of a compiled engine. It is imported on first use, and llvmlite with it."""
    return importlib.import_module(
        ".native.runtime" if engine == "native" else ".python", __package__
    )
