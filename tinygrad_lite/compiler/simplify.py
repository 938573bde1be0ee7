"""Make a Program shorter. No rewrite may change what inf and NaN do: 0 * x stays."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence

from .. import ops
from ..ops import Op, Rule
from ..transforms.custom import is_traceable
from ..transforms.tape import (
    BUILT_IN,
    CONDITIONS,
    Instruction,
    Operand,
    both,
    either,
    gate,
    not_equal,
    variable,
)
from .trace import Note, Primitive, Program, trace

Operands = tuple[Operand, ...]

ZERO, ONE = (0.0).hex(), (1.0).hex()
NOTHING = (-0.0).hex()  # Adding it changes no number.
SMALL_POWERS: dict[Operand, Rule] = {
    ZERO: lambda x: 1.0,
    ONE: lambda x: x,
    (2.0).hex(): lambda x: x * x,
    (3.0).hex(): lambda x: x * x * x,
    (4.0).hex(): lambda x: (x * x) * (x * x),
    (0.5).hex(): lambda x: ops.where(x == -float("inf"), -x, ops.sqrt(x + 0.0)),
    (-0.5).hex(): lambda x: 1 / ops.where(x == -float("inf"), -x, ops.sqrt(x + 0.0)),
    (-1.0).hex(): lambda x: 1 / x,
}


def simplify(program: Program, expansions: Mapping[Op, Rule] | None = None) -> Program:
    """Compute constants, share repeats and drop dead code.

    A custom operation is replaced by its forward function, where that can be traced, and an
    operation in `expansions` by the function given there.
    """
    builder = Builder(program.inputs, expansions)
    slots = builder.inline(program, range(program.inputs))
    notes = list(program.notes[: program.inputs])
    for old, note in enumerate(program.notes[program.inputs :], program.inputs):
        if isinstance(new := slots[old], int) and new >= len(notes):
            notes += [*[Note(note.section)] * (new - len(notes)), note]
    shorter = program._replace(
        code=(*builder.code,), outputs=renamed(program.outputs, slots), notes=(*notes,)
    )
    return without_dead_code(shorter)


def renamed(operands: Operands, slots: Mapping[Operand, Operand]) -> Operands:
    return tuple(map(slots.get, operands, operands))


@functools.lru_cache(maxsize=256)
def traced(f: Rule, arity: int) -> Program:
    """The program of one of our own functions of one result."""
    return trace(lambda *inputs: [f(*inputs)], arity)


class Builder:
    """Collects instructions, each only if no shorter way gives the same number."""

    def __init__(self, inputs: int, expansions: Mapping[Op, Rule] | None = None) -> None:
        self.inputs, self.expansions = inputs, expansions or {}
        self.code: list[Instruction] = []
        self.known: dict[Instruction, int] = {}
        self.custom: dict[tuple[Rule, tuple[str | None, ...]], Program | None] = {}

    def inline(self, program: Program, args: Iterable[Operand]) -> dict[Operand, Operand]:
        """Add the code of a program, and return what has become of each of its slots."""
        slots: dict[Operand, Operand] = dict(enumerate(args))
        for slot, (op, operands) in enumerate(program.code, program.inputs):
            slots[slot] = self.apply(op, renamed(operands, slots))
        return slots

    def call(self, program: Program, args: Sequence[Operand]) -> Operands:
        return renamed(program.outputs, self.inline(program, args[: program.inputs]))

    def apply(self, op: Op, args: Operands) -> Operand:
        if op in BUILT_IN:
            if int not in map(type, args):
                return float(op.forward(*[float.fromhex(str(x)) for x in args])).hex()
            if (shortcut := self._shortcut(op, args)) is not None:
                return shortcut
        if body := self._body(op, args):
            return self.call(body, args)[0]
        slot = self.inputs + len(self.code)
        is_pure = op in BUILT_IN or type(op) is Primitive  # A custom operation might not be.
        if is_pure and (known := self.known.setdefault((op, args), slot)) != slot:
            return known
        self.code.append((op, args))
        return slot

    def users_program(self, f: Rule, args: Operands) -> Program | None:
        """The program of a custom operation's function for these operands, if it has one."""
        key = f, tuple([None if isinstance(x, int) else x for x in args])
        if key not in self.custom:
            constants = [x if x is None else float.fromhex(x) for x in key[1]]

            def on(*inputs: object) -> list[float]:
                return [f(*[t if x is None else x for t, x in zip(inputs, constants, strict=True)])]

            self.custom[key] = None  # For a function that calls itself.
            if is_traceable(f, constants):
                self.custom[key] = trace(on, len(args))
        return self.custom[key]

    def _shortcut(self, op: Op, args: Operands) -> Operand | None:
        """An operand that already holds the result, if there is one."""
        first, last = args[0], args[-1]
        if op is ops.detach or op is variable:  # They matter only to the gradient.
            return first
        if op in (ops.where, gate) and isinstance(first, str):
            return args[1] if float.fromhex(first) else last if op is ops.where else NOTHING
        if (op is ops.mul and ONE in args) or (op is ops.add and NOTHING in args):
            return last if first == (ONE if op is ops.mul else NOTHING) else first
        if op is not_equal and last == ZERO and self._is_condition(first):
            return first
        if op is both and ZERO in args:
            return ZERO
        if op in (both, either) and first == last:
            return first
        return None

    def _is_condition(self, x: Operand) -> bool:
        return (
            isinstance(x, int) and x >= self.inputs and self.code[x - self.inputs][0] in CONDITIONS
        )

    def _body(self, op: Op, args: Operands) -> Program | None:
        """The program to put in the place of `op`, if there is one."""
        if op is ops.power and args[1] in SMALL_POWERS:
            return traced(SMALL_POWERS[args[1]], 1)
        if op in self.expansions:
            return traced(self.expansions[op], len(args))
        if op in BUILT_IN or type(op) is Primitive:
            return None
        return self.users_program(op.forward, args)


def without_dead_code(program: Program) -> Program:
    needed, kept = set(program.outputs), []
    for slot in reversed(range(program.inputs, program.inputs + len(program.code))):
        if slot in needed:
            needed.update(program.code[slot - program.inputs][1])
            kept.append(slot)
    return (
        program
        if len(kept) == len(program.code) and not program.notes
        else rearranged(program, kept[::-1])
    )


def rearranged(program: Program, slots: list[int]) -> Program:
    """The program with just the instructions of `slots`, in that order."""
    moved: dict[Operand, Operand] = {old: new for new, old in enumerate(slots, program.inputs)}
    code = [program.code[slot - program.inputs] for slot in slots]
    return program._replace(
        code=tuple([(op, renamed(operands, moved)) for op, operands in code]),
        outputs=renamed(program.outputs, moved),
        notes=program.notes and tuple([program.notes[i] for i in [*range(program.inputs), *slots]]),
    )
