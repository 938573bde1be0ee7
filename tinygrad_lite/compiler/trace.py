"""Run a function on tracers, and write down what it did as a straight-line Program."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from ..ops import Op, div, power
from ..transforms import modes
from ..transforms.outside import Outside
from ..transforms.tape import BUILT_IN, Instruction, Operand, Tape, TraceError, Tracer, variable
from ..value import Scalar, as_value

Call = Callable[[], Sequence[Scalar]]

MAKES_A_GENERATOR = {"Random", "SystemRandom", "RandomState", "default_rng", "urandom"}
ARITHMETIC_ERRORS = {"ZeroDivisionError", "OverflowError", "ArithmeticError"}


class Note(NamedTuple):
    """What a reader of the code is told about a slot."""

    section: str
    name: str = ""


class Program(NamedTuple):
    """The first slots hold the inputs, and each instruction fills the next one."""

    inputs: int
    code: tuple[Instruction, ...]
    outputs: tuple[Operand, ...]
    parameters: int = 0  # How many of the inputs all rows share. The others are one row.
    notes: tuple[Note, ...] = ()  # One for each slot, or none at all.
    # If it uses `pick`, two more outputs say which of these errors to raise, and for what index.
    index_errors: tuple[str, ...] = ()

    def custom_ops(self) -> list[Op]:
        found = dict.fromkeys(map(itemgetter(0), self.code))
        return [op for op in found if op not in BUILT_IN and type(op) is not Primitive]

    def check_index(self, error: float, index: float, place: str = "") -> None:
        if error:
            raise IndexError(place + self.index_errors[int(error) - 1].format(index))


class Primitive(Op):
    """An instruction that the compiler brings in. It has no rules, and only a back end runs it."""

    def __init__(self, name: str, arity: int = 1) -> None:
        def unavailable(*_: object) -> float:
            raise NotImplementedError(name)

        super().__init__(name, unavailable, *[unavailable] * arity)


def trace(f: Callable[..., Sequence[Scalar]], inputs: int) -> Program:
    """Record a function that is known to be pure arithmetic, such as a rule."""
    tape = Tape(inputs, limit=float("inf"))
    return _record(tape, lambda: f(*tape.inputs), [])


def trace_faithfully(
    tape: Tape, call: Call, roots: Sequence[object], names: Sequence[str] = ()
) -> tuple[Program, Outside]:
    """Record a user's function, which `call` runs on the tape's inputs, or refuse it.

    The program is right for as long as the state that `roots` can reach stays as it is.
    """
    outside = Outside(*roots)
    if outside.own_iterators and outside.own_names & {"next", "__next__", "send"}:
        raise _unrepeatable(f"takes items from `{outside.own_iterators[0]}`")
    program = _record(tape, call, names)
    if (
        outside.inspects
        and (caught := outside.own_names & ARITHMETIC_ERRORS)
        and _may_raise(program)
    ):
        raise TraceError(
            f"the function catches {min(caught)}, but arithmetic on Values gives inf or NaN and "
            "never raises it: test for that case with where(condition, a, b)"
        )
    may_differ = outside.own_iterators or outside.own_names & MAKES_A_GENERATOR
    if may_differ or outside.drawn_from() or not outside.is_unchanged():
        # A first call may fill a cache or set a seed. It is a second change that tells.
        outside = Outside(*roots)
        tape.rewind()
        again = _record(tape, call, names)
        for name in outside.drawn_from():
            raise _unrepeatable(f"draws random numbers from `{name}`")
        for name in outside.counters():
            raise _unrepeatable(f"changes `{name}` at each call")
        if again != program:
            raise _unrepeatable("computes something else each time that it is called")
        outside = Outside(*roots)
    return program, outside


def _may_raise(program: Program) -> bool:
    """Whether the same arithmetic on floats could raise an error."""
    return any(op is power or (op is div and isinstance(x[1], int)) for op, x in program.code)


def _unrepeatable(what: str) -> TraceError:
    return TraceError(
        f"the function {what}, but compiled code would repeat its first call for ever: use "
        'engine="eager", or put the draws or counts in the rows or the arguments'
    )


def _record(tape: Tape, call: Call, names: Sequence[str]) -> Program:
    try:
        results = [*call(), *(tape.bad_index if tape.index_errors else ())]
    except Exception as error:
        if tape.refusal and tape.refusal is not error:  # Python's lists reword it, for one.
            raise tape.refusal from error
        raise
    outputs = tuple([tape.operand(as_value(y)) for y in results])
    if tape.refusal:
        raise TraceError(f"{tape.refusal} (the function caught this error, and went on)")
    notes = _notes(tape.slots, names) if names else ()
    return Program(
        len(tape.inputs), (*tape.code,), outputs, notes=notes, index_errors=(*tape.index_errors,)
    )


def _notes(slots: list[Tracer], input_names: Sequence[str]) -> tuple[Note, ...]:
    """Name the forward pass v1, v2, ... or by its labels, and the gradient of v1 d_v1."""
    notes = {x.serial: Note("", name) for x, name in zip(slots, input_names, strict=False)}
    count = itertools.count(1)
    for node in slots[len(notes) :]:
        section = node.scope.name if node.scope else ""
        if section in (modes.BACKWARD, modes.FORWARD):
            source = None if node.gradient_of is None else notes.get(node.gradient_of.serial)
            notes[node.serial] = Note(section, f"d_{source.name}" if source and source.name else "")
        elif node.op is variable:
            notes[node.serial] = notes[node.inputs[0].serial]
        else:
            notes[node.serial] = Note("forward pass", str(node.label or f"v{next(count)}"))
    return tuple(notes.values())
