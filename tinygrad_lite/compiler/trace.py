"""Stage 1: run a function on tracers, and write down what it did as a straight-line Program."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..ops import Op
from ..transforms import modes
from ..transforms.derivatives import variable
from ..transforms.tape import BUILT_IN, Instruction, Operand, Tape, Tracer
from ..value import Scalar, Value, as_value, topological_order


class Note(NamedTuple):
    """What a reader of the code is told about a slot."""

    section: str
    name: str = ""


class Program(NamedTuple):
    """The first slots hold the inputs, and each instruction fills the next one."""

    inputs: int
    code: tuple[Instruction, ...]
    outputs: tuple[Operand, ...]
    notes: tuple[Note, ...] = ()  # One for each slot, or none at all.

    def custom_ops(self) -> list[Op]:
        return [op for op, _ in self.code if op not in BUILT_IN]


def trace(
    f: Callable[[list[Tracer]], Sequence[Scalar]], inputs: int, names: list[str] | None = None
) -> Program:
    """Record `f`, from a list of Values to a list of Values. With `names`, keep notes too."""
    tape = Tape(inputs)
    outputs = [tape.operand(as_value(y)) for y in f(tape.slots[:])]
    notes = _notes(tape.slots, names) if names else ()
    tape.slots.clear()  # The tracers and their tape refer to each other.
    return Program(inputs, tuple(tape.code), tuple(outputs), notes)


def _notes(slots: list[Tracer], input_names: list[str]) -> tuple[Note, ...]:
    """Name the forward pass v1, v2, ... or by its labels, and the derivative by v1 d_v1."""
    notes: dict[Value | None, Note] = {
        x: Note("", name) for x, name in zip(slots, input_names, strict=False)
    }
    count = itertools.count(1)
    for node in slots[len(notes) :]:
        section = node.scope.name if node.scope else ""
        if section in (modes.BACKWARD, modes.FORWARD):
            name = notes.get(node.gradient_of, Note("")).name
            notes[node] = Note(section, name and f"d_{name}")
        elif node.op is variable:
            notes[node] = notes[node.inputs[0]]
        else:
            notes[node] = Note("forward pass", str(node.label or f"v{next(count)}"))
    return tuple(notes.values())


def replay(program: Program, inputs: Sequence[Any], apply: Callable[..., Any]) -> list[Any]:
    """Run a program, with `apply(op, *operands)` doing each instruction, and return its outputs."""
    slots = list(inputs)

    def read(operand: Operand) -> Any:
        return slots[operand] if isinstance(operand, int) else float.fromhex(operand)

    for op, operands in program.code:
        slots.append(apply(op, *map(read, operands)))
    return [read(output) for output in program.outputs]


def with_gradient(loss: Program, parameters: int) -> Program:
    """Return a program for the derivatives by the first `parameters` inputs, and then the loss."""

    def both(inputs: list[Tracer]) -> list[Scalar]:
        (root,) = replay(loss, inputs, Op.__call__)
        if not isinstance(root, Value):
            return [0.0] * parameters + [root]
        return [*modes.reverse(topological_order(root), root, list(inputs[:parameters])), root]

    return trace(both, loss.inputs)
