"""A rule as text, and why an edge passes nothing."""

from __future__ import annotations

from ... import ops
from ...support.bytecode import parameter_names
from ...transforms import notation
from ...transforms.custom import is_traceable
from ...transforms.notation import Term
from ...transforms.tape import BUILT_IN, Operand, Tape
from ...value import Value, as_value
from .. import look


class Rule:
    """One partial derivative of an operation. Its text is read off a trace of the rule itself."""

    def __init__(self, op: ops.Op, i: int) -> None:
        partial, count = op.partials[i], len(op.partials) + 1
        self.names = [Term(name) for name in parameter_names(partial, count)]
        self.tape = Tape(count)
        self.result: Operand | None = None  # It stays so if the rule works on plain floats only.
        if op in BUILT_IN or is_traceable(partial, [None] * count):
            self.result = self.tape.operand(as_value(partial(*self.tape.inputs)))

    def texts(self, seen: tuple[float, ...], terms: list[Term]) -> tuple[str, str]:
        """The rule in its own names, and in `terms`, which name the result and the inputs."""
        if self.result is None:
            return f"its own function of {', '.join(name.text for name in self.names)}", ""
        return self._spell(self.result, seen, self.names), self._spell(self.result, seen, terms)

    def _spell(self, result: Operand, seen: tuple[float, ...], names: list[Term]) -> str:
        """The rule as it ran on these numbers: of each `where`, just the branch that was taken."""
        slots = list(zip(seen, names, strict=True))

        def read(x: Operand) -> tuple[float, Term]:
            if isinstance(x, int):
                return slots[x]
            return float.fromhex(x), notation.literal(f"{float.fromhex(x):.6g}")

        for op, operands in self.tape.code:
            numbers, terms = zip(*map(read, operands), strict=True)
            term = terms[1 if numbers[0] else 2] if op is ops.where else notation.spell(op, terms)
            slots.append((op.forward(*numbers), term))
        return look.printable(read(result)[1].text)


def why_unused(node: Value, i: int, inputs: list[Term]) -> str:
    """Why the operation of `node` passes no gradient to its input number `i`."""
    assert node.op
    numbers = node.seen[1:]
    if node.op is ops.relu:
        x = look.typed(numbers[0])
        return f"relu is flat where its input is not positive, and here it is {x}"
    if node.op in (ops.maximum, ops.minimum):
        return f"{node.op.name} chose its other input, {inputs[1 - i].text}"
    if node.op is ops.where and i == 0:
        return "a condition only chooses a branch"
    if node.op is ops.where:
        truth = "true" if numbers[0] else "false"
        return f"the condition is {truth} and where took the other branch, {inputs[3 - i].text}"
    return f"the result of {look.printable(node.op.name)} did not come from this input"
