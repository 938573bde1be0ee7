"""A rule as text. It is read off the rule itself, by running it on tracers."""

from __future__ import annotations

from typing import Any

from ... import ops
from ...transforms import notation
from ...transforms.notation import Term
from ...transforms.tape import Tape
from ...value import as_value
from .. import look


class Rule:
    """One partial derivative of an operation."""

    def __init__(self, op: ops.Op, i: int) -> None:
        partial, count = op.partials[i], len(op.partials) + 1
        code = getattr(partial, "__code__", None)
        own = code.co_varnames[:count] if code and code.co_argcount >= count else ()
        self.names = list(own or ["out", *[f"x{k}" for k in range(1, count)]])
        forward = notation.spell(op, [*map(Term, self.names[1:])])
        self.formula = look.printable(f"{self.names[0]} = {forward.text}")
        tape = Tape(count)
        try:
            result = partial(*tape.slots)
            self.result: Any = tape.operand(as_value(result))
        except Exception:  # It works on plain floats only.
            self.result = None
        self.code = tape.code

    def text(self, seen: tuple[float, ...], inputs: list[Term] | None = None) -> str:
        """The rule as it ran on these numbers: of each `where`, just the branch that was taken.

        It speaks of `inputs` if they are given, and else of its own names for them.
        """
        if self.result is None:
            return f"its own function of {', '.join(self.names)}"
        out, *own = map(Term, self.names)
        slots = list(zip(seen, [out, *(inputs or own)], strict=True))

        def read(x: Any) -> tuple[float, Term]:
            if isinstance(x, int):
                return slots[x]
            return float.fromhex(x), notation.literal(f"{float.fromhex(x):.6g}")

        for op, operands in self.code:
            numbers, terms = zip(*map(read, operands), strict=True)
            term = terms[1 if numbers[0] else 2] if op is ops.where else notation.spell(op, terms)
            slots.append((op.forward(*numbers), term))
        return look.printable(read(self.result)[1].text)
