"""Operations as text, with just the brackets they need: for generated code, and to show a rule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .. import ops
from ..ops import Op
from .tape import CONDITIONS, both, either

LOOSEST, LOGIC, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(8)

INFIX: dict[Op, int] = {
    **dict.fromkeys(CONDITIONS, COMPARISON),
    **dict.fromkeys([both, either], LOGIC),
    **dict.fromkeys([ops.add, ops.sub], SUM),
    **dict.fromkeys([ops.mul, ops.div], PRODUCT),
    ops.power: POWER,
}


class Term(NamedTuple):
    """An expression, and how tightly its outermost operator binds."""

    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def literal(text: str) -> Term:
    return Term(text, SIGN if text.startswith("-") else ATOM)


def call(name: str, args: Sequence[Term]) -> Term:
    return Term(f"{name}({', '.join(x.text for x in args)})")


def spell(op: Op, args: Sequence[Term]) -> Term:
    """`op` applied to `args`. Brackets on the right stay, since (a + b) + c rounds differently."""
    if op is ops.neg:
        return Term(f"-{args[0].within(POWER)}", SIGN)
    if op not in INFIX:
        return call(op.name, args)
    binding = INFIX[op]
    left = args[0].within(binding if binding in (SUM, PRODUCT) else binding + 1)
    name = {both: "and", either: "or"}.get(op, op.name)
    return Term(f"{left} {name} {args[1].within(binding + 1)}", binding)
