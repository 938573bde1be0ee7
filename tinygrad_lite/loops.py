"""The loops of a function, read from its bytecode, since Python may not have kept its source."""

from __future__ import annotations

import dis
import functools
from itertools import takewhile
from types import CodeType
from typing import NamedTuple

_COLLECTING = ("LIST_APPEND", "SET_ADD", "MAP_ADD")  # A comprehension's round ends with one.
_CLOSING = ("END_FOR", "POP_TOP", "POP_ITER", "JUMP_BACKWARD", "EXTENDED_ARG")


class Loop(NamedTuple):
    body: range  # The offsets of its instructions.
    variables: tuple[str, ...]  # Those that only the loop itself sets.
    is_comprehension: bool  # From Python 3.12 on, those are loops in the function's own code.


@functools.lru_cache(maxsize=256)
def loops(code: CodeType) -> list[Loop]:
    """A loop is a jump backwards. Of nested loops, the outermost comes first."""
    steps = list(dis.get_instructions(code))
    ends = {}
    for i, step in enumerate(steps):
        ends_handler = any(before.opname == "POP_EXCEPT" for before in steps[max(i - 4, 0) : i])
        if "JUMP" in step.opname and step.argval < step.offset and not ends_handler:
            ends[step.argval] = step.offset
    bodies = [range(start, ends[start] + 1) for start in sorted(ends)]
    return [_loop(body, [step for step in steps if step.offset in body]) for body in bodies]


def _loop(body: range, steps: list[dis.Instruction]) -> Loop:
    first, *rest = [step for step in steps if step.opname not in _CLOSING] or steps
    stores = takewhile(lambda step: step.opname.startswith(("STORE", "UNPACK")), rest)
    head = list(stores) if first.opname == "FOR_ITER" else []  # A while loop has no variables.
    others = _assigned(rest[len(head) :])
    variables = tuple(name for name in _assigned(head) if name not in others)
    return Loop(body, variables, bool(rest) and rest[-1].opname in _COLLECTING)


def _assigned(steps: list[dis.Instruction]) -> list[str]:
    names: list[str] = []
    for step in steps:
        if step.opname.startswith(("STORE_FAST", "STORE_NAME", "STORE_DEREF")):
            both = step.argval if isinstance(step.argval, tuple) else [step.argval]
            names += both[: step.opname.count("STORE")]  # One instruction may do the work of two.
    return names
