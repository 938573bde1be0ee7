"""Whether a custom operation's own code may be run on tracers, or must be given floats."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..ops import Op, Rule
from ..value import as_value
from .outside import Outside
from .tape import Tape, replay

TELLS_TYPES_APART = {"isinstance", "type", "hasattr", "getattr", "__class__", "str", "repr"}
PROBES = (0.0, 1.0, -1.0, 2.0, 0.37, -2.6)


def is_traceable(f: Rule, args: Sequence[float | None]) -> bool:
    """Whether one trace of `f` is the same function as `f`. In `args`, None is any number."""
    outside = Outside(f)
    if outside.inspects or outside.iterators or outside.names & TELLS_TYPES_APART:
        return False
    tape = Tape(len(args), parameters=len(args))  # So no tracer passes for a float.
    try:
        result = f(*[t if x is None else x for t, x in zip(tape.inputs, args, strict=True)])
        output = tape.operand(as_value(result))
    except Exception:  # It needs real numbers. If it is broken, it will say so on those.
        return False
    if tape.refusal or tape.index_errors or outside.drawn_from() or not outside.is_unchanged():
        return False
    for turn in range(len(PROBES)):
        point = [PROBES[(turn + i) % len(PROBES)] if x is None else x for i, x in enumerate(args)]
        try:
            expected = float(f(*point))
            (found,) = replay(tape.code, point, [output], Op.__call__)
        except (ArithmeticError, ValueError, TypeError):  # Compiled code gives inf or NaN there.
            continue
        if not (math.isclose(found, expected) or (math.isnan(found) and math.isnan(expected))):
            return False
    return True
