"""A forward step and a backward step: their numbers, and the sentences that they print as."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ... import ops
from ...transforms import notation
from ...transforms.tape import BUILT_IN
from ...value import Value
from ..look import printable, typed

DIGITS = 4  # Significant digits of a result.
EXACT = 17  # With this many digits, any float is read back unchanged.


class ForwardStep(NamedTuple):
    """One operation computes its result. It prints as a sentence."""

    node: Value
    data: float
    name: str
    formula: str  # The operation with the names of its inputs, unless that is the name.
    place: str  # The scopes around the node.
    phase: str = "forward"

    def lines(self) -> list[str]:
        formula = f" = {self.formula}" if self.formula else ""
        heading = f"Forward to {self.name}{formula}{_within(self.place)}:"
        return [heading, " = ".join(work(self.node)) + "."]

    def __str__(self) -> str:
        return " ".join(self.lines())


class Digits(NamedTuple):
    """The numbers of a backward step, as text."""

    upstream: str
    local: str
    contribution: str
    before: str
    total: str


class BackwardStep(NamedTuple):
    """One use of the chain rule, from `node` to one of its inputs. It prints as a sentence."""

    node: Value
    input: Value
    position: int  # Of the input among the node's inputs.
    name: str
    input_name: str
    place: str  # The scopes around the node.
    use: str  # Which operand the input is, if the node uses it more than once.
    held: str  # The operands that are held fixed, if that needs saying.
    gradient: str  # ∂loss/∂n
    derivative: str  # ∂h/∂n
    upstream: float  # The gradient of the node.
    before: float  # The input's gradient so far,
    total: float  # and with this contribution.
    local: float = 0.0  # The derivative of the node with respect to the input.
    rule: str = "0"  # As the table has it: 1 - out * out
    here: str = ""  # In the user's names: 1 - h * h
    reason: str = ""  # Why nothing passes, if nothing does.
    reached: bool = True  # Whether any gradient arrived at the node.
    phase: str = "backward"

    @property
    def contribution(self) -> float:
        return 0.0 if self.reason else self.upstream * self.local

    def digits(self) -> Digits:
        """The numbers, with enough digits that a reader who checks the arithmetic agrees."""
        total = typed(self.total, DIGITS)
        if self.reason:
            upstream = typed(self.upstream, DIGITS)
            return Digits(upstream, local="0", contribution="0", before=total, total=total)
        terms, factors = (self.before, self.contribution), (self.upstream, self.local)
        (before, contribution), precision = rounded(ops.add, terms, self.total)
        (upstream, local), _ = rounded(ops.mul, factors, self.contribution, precision)
        return Digits(upstream, local, contribution, before=before, total=total)

    def lines(self) -> list[str]:
        shown, use = self.digits(), f" ({self.use})" if self.use else ""
        heading = f"Backward from {self.name} to {self.input_name}{use}{_within(self.place)}:"
        if self.reason:
            outcome = f"so {self.gradient} stays {shown.total}."
            return [heading, "nothing passes,", f"because {self.reason},", outcome]
        local = " = ".join(dict.fromkeys(filter(None, [self.derivative, self.here, shown.local])))
        addition = f"{shown.before} + {shown.contribution}".replace("+ -", "- ")
        return [
            heading,
            f"{local} with {self.held} held fixed," if self.held else f"{local},",
            f"and upstream {shown.upstream} × local {shown.local} = {shown.contribution},",
            f"so {self.gradient} is now {addition} = {shown.total}.",
        ]

    def __str__(self) -> str:
        return " ".join(self.lines())


Step = ForwardStep | BackwardStep


def work(node: Value) -> tuple[str, str]:
    """A node's operation on its numbers, and the result: "-6 + 6.8814" and "0.8814"."""
    assert node.op
    result, *inputs = node.seen
    numbers, _ = rounded(node.op, inputs, result)
    formula = notation.spell(node.op, [notation.literal(text) for text in numbers])
    return printable(formula.text), typed(result, DIGITS)


def rounded(
    op: ops.Op, inputs: Sequence[float], result: float, least: int = DIGITS
) -> tuple[list[str], int]:
    """The inputs in the fewest digits that give the result to `least` digits, and that count.

    With four digits for every number, a step would say that -6 + 6.881 = 0.8814.
    """
    for precision in range(least, EXACT + 1):
        texts = [typed(x, precision) for x in inputs]
        if op not in BUILT_IN:  # A user's function is not run again.
            break
        if typed(op.forward(*map(float, texts)), least) == typed(result, least):
            break
    return texts, precision


def _within(place: str) -> str:
    return f", in {place}" if place else ""
