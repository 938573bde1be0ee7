"""Stage 2: make a Program shorter. No rewrite may change what inf and NaN do: 0 * x stays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

from .. import ops
from ..ops import Op, Rule
from ..transforms.tape import BUILT_IN, CONDITIONS, Instruction, Operand, both, either, not_equal
from .trace import Note, Program, replay, trace

Slot = int  # Here an operand is a slot if it is an int, and a constant if it is a float.

TICK = 8  # See `interleave`.
SMALL_POWERS: dict[float, Rule] = {
    0: lambda x: 1.0,
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    4: lambda x: (x * x) * (x * x),
    -1: lambda x: 1 / x,
}


class Primitive(Op):
    """An instruction that only a back end can compute. It is never differentiated or replaced."""

    def __init__(self, name: str, arity: int = 1) -> None:
        def unavailable(*_: object) -> NoReturn:
            raise NotImplementedError(name)

        super().__init__(name, unavailable, *[unavailable] * arity)


def simplify(program: Program, expansions: Mapping[Op, Rule] | None = None) -> Program:
    """Compute constants, share repeats and drop dead code.

    A custom operation is replaced by its forward function, where that can be traced, and an
    operation in `expansions` by the function given there.
    """
    inputs = program.inputs
    builder = _Builder(inputs, expansions or {})
    notes, old_notes = list(program.notes[:inputs]), iter(program.notes[inputs:])

    def apply_with_note(op: Op, *args: Any) -> Any:
        result, note = builder.apply(op, *args), next(old_notes)
        for slot in range(len(notes), inputs + len(builder.code)):
            notes.append(note if slot == result else Note(note.section))
        return result

    outputs = replay(program, range(inputs), apply_with_note if notes else builder.apply)
    return _without_dead_code(Program(inputs, tuple(builder.code), _operands(outputs), (*notes,)))


def _operands(args: Any) -> tuple[Operand, ...]:
    return tuple([x if isinstance(x, Slot) else x.hex() for x in args])


class _Builder:
    """Collects instructions, each only if no shorter way gives the same number."""

    def __init__(self, inputs: int, expansions: Mapping[Op, Rule]) -> None:
        self.inputs, self.expansions = inputs, expansions
        self.code: list[Instruction] = []
        self.known: dict[Instruction, Slot] = {}
        self.bodies: dict[Rule, Program | None] = {}

    def apply(self, op: Op, *args: Any) -> Any:
        if op in BUILT_IN and not any(isinstance(x, Slot) for x in args):
            return float(op.forward(*args))
        if (shortcut := self._shortcut(op, args)) is not None:
            return shortcut
        if body := self._body(op, args):
            return replay(body, args[: body.inputs], self.apply)[0]
        instruction = (op, _operands(args))
        if instruction not in self.known:
            self.known[instruction] = self.inputs + len(self.code)
            self.code.append(instruction)
        return self.known[instruction]

    def _shortcut(self, op: Op, args: tuple[Any, ...]) -> Any:
        """An operand that already holds the result, if there is one."""
        constants = [None if isinstance(x, Slot) else x for x in args]
        if op is ops.detach:  # Its work was done when the gradient was traced.
            return args[0]
        if op is ops.where and constants[0] is not None:
            return args[1] if args[0] else args[2]
        if op is ops.mul and 1 in constants:
            return args[1 - constants.index(1)]
        if op is not_equal and constants[1] == 0 and self._is_condition(args[0]):
            return args[0]
        if op is both and 0 in constants:
            return 0.0
        if op in (both, either) and constants == [None, None] and args[0] == args[1]:
            return args[0]
        return None

    def _is_condition(self, slot: Slot) -> bool:
        return slot >= self.inputs and self.code[slot - self.inputs][0] in CONDITIONS

    def _body(self, op: Op, args: tuple[Any, ...]) -> Program | None:
        """The program to put in the place of `op`, if there is one."""
        if op is ops.power and not isinstance(args[1], Slot) and args[1] in SMALL_POWERS:
            f, arity = SMALL_POWERS[args[1]], 1
        elif op in self.expansions:
            f, arity = self.expansions[op], len(args)
        elif op not in BUILT_IN and not isinstance(op, Primitive):
            f, arity = op.forward, len(args)
        else:
            return None
        if f not in self.bodies:
            try:
                self.bodies[f] = trace(lambda inputs: [f(*inputs)], arity)
            except Exception:  # It needs real numbers. If it is broken, it will say so on those.
                self.bodies[f] = None
        return self.bodies[f]


def _without_dead_code(program: Program) -> Program:
    needed = set(program.outputs)
    for slot, (_, operands) in reversed(list(enumerate(program.code, program.inputs))):
        if slot in needed:
            needed.update(operands)
    slots = range(program.inputs, program.inputs + len(program.code))
    return _rearranged(program, [slot for slot in slots if slot in needed])


def interleave(program: Program) -> Program:
    """Reorder a program so that the processor need not wait for one result to start on the next.

    Time passes at TICK instructions to a tick, and each waits a tick for its operands. So a
    long chain, such as one tanh, is spread out among the instructions that follow it.
    """
    ticks: dict[Operand, float] = {}
    for i, (_, operands) in enumerate(program.code):
        ticks[program.inputs + i] = max(i / TICK, *[ticks.get(x, -1) + 1 for x in operands])
    return _rearranged(program, sorted(map(int, ticks), key=ticks.__getitem__))


def _rearranged(program: Program, slots: list[int]) -> Program:
    """The program with just the instructions of `slots`, in that order."""
    moved: dict[Operand, Operand] = {old: new for new, old in enumerate(slots, program.inputs)}
    code = [program.code[slot - program.inputs] for slot in slots]
    return Program(
        program.inputs,
        tuple([(op, tuple([moved.get(x, x) for x in operands])) for op, operands in code]),
        tuple([moved.get(x, x) for x in program.outputs]),
        program.notes and tuple([program.notes[i] for i in [*range(program.inputs), *slots]]),
    )
