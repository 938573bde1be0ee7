"""Under Pyodide, free a long chain of Values in a loop.

Python frees a Value's inputs by recursion, and pauses before its stack runs out. In WebAssembly,
Python 3.14 cannot see the end of the stack, so a sum of 3,000 Values would crash it.
"""

from __future__ import annotations

import sys

from .value import Value

_waiting: list[tuple[Value, ...]] = []


def _free_inputs(value: Value) -> None:
    if not getattr(value, "inputs", ()):
        return
    is_outermost = not _waiting
    if is_outermost:
        _waiting.append(())  # This stays to the end, so that the calls below only join the queue.
    _waiting.append(value.inputs)
    value.inputs = ()
    while is_outermost and _waiting:
        _waiting.pop()


if sys.platform == "emscripten":
    Value.__del__ = _free_inputs
