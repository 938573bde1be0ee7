"""The "python" engine: write a Program as Python source that is meant to be read."""

from __future__ import annotations

import functools
import keyword
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from .. import ops
from ..ops import Op
from ..transforms import nested, notation
from ..transforms.nested import Branch, Shape
from ..transforms.notation import Term
from ..transforms.tape import BUILT_IN, CONDITIONS, Operand, gate
from .backend import Compiled, Data, Epochs, Job, Signature
from .fuse import size, unfuse
from .simplify import ONE, Builder, simplify
from .trace import Note, Program

LONGEST_INLINE = 48  # Characters. A longer expression gets a line of its own.
NOT_IN_A_NAME = re.compile(r"\W+", re.ASCII)
TABLE_NAMES = {op: name for name, op in ops.TABLE.items()}
RESERVED = {*keyword.kwlist, *ops.TABLE, "abs", "float", "inf", "nan", "ops"}


class _Writer:
    """Writes the lines that compute a program, and keeps a term for each slot."""

    def __init__(self, program: Program, reserved: Iterable[str] = ()) -> None:
        self.program = program = simplify(unfuse(program))
        self.taken, self.repeats = {*RESERVED, *reserved}, Counter[str]()
        self.header: dict[str, None] = {}  # An ordered set of lines.
        self.custom: dict[Op, str] = {}
        self.bools: set[Operand] = set()  # Slots that may hold a bool or an int.
        self.lines: list[str] = []
        self.terms: list[Term] = []
        self.notes = program.notes or [Note("")] * (program.inputs + len(program.code))

    def fresh(self, wish: str) -> str:
        """A new identifier. Users' text never gets into the code as anything else."""
        stem = NOT_IN_A_NAME.sub("_", wish.replace("[", "", 1)).strip("_")[:40] or "v"
        name = stem = f"v{stem}" if stem[0].isdigit() else stem
        while name in self.taken:
            self.repeats[stem] += 1
            name = f"{stem}_{self.repeats[stem] + 1}"
        self.taken.add(name)
        return name

    def write(self, input_names: list[str]) -> None:
        program, section, temporaries = self.program, "", 0
        uses = Counter(x for _, operands in program.code for x in operands)
        uses.update(program.outputs)
        self.terms = [Term(name) for name in input_names]
        for slot, (op, operands) in enumerate(program.code, program.inputs):
            term, note = self._spell(op, operands), self.notes[slot]
            self._note_bools(slot, op, operands)
            if note.section != section:
                section = note.section
                self.lines += ["", f"# {section.capitalize()}"]
            if note.name or uses[slot] > 1 or len(term.text) > LONGEST_INLINE:
                temporaries += not note.name
                name = self.fresh(note.name or f"t{temporaries}")
                self.lines.append(f"{name} = {term.text}")
                term = Term(name)
            self.terms.append(term)

    def term(self, operand: Operand) -> Term:
        if isinstance(operand, int):
            return self.terms[operand]
        if not math.isfinite(float.fromhex(operand)):
            self.header["from math import inf, nan"] = None
        return notation.literal(repr(float.fromhex(operand)))

    def number(self, operand: Operand) -> str:
        text = self.term(operand).text
        return f"float({text})" if operand in self.bools else text

    def _note_bools(self, slot: int, op: Op, operands: tuple[Operand, ...]) -> None:
        picks_one = op in (ops.where, gate, ops.maximum, ops.minimum)
        found = [x in self.bools for x in (operands[1:] if op in (ops.where, gate) else operands)]
        if op in CONDITIONS or (any(found) if picks_one else all(found)):
            self.bools.add(slot)

    def _spell(self, op: Op, operands: tuple[Operand, ...]) -> Term:
        args = [self.term(x) for x in operands]
        if op is ops.where:
            condition, a, b = (x.within(notation.LOGIC) for x in args)
            return Term(f"{a} if {condition} else {b}", notation.LOOSEST)
        if op is gate:
            condition, a = (x.within(notation.LOGIC) for x in args)
            return Term(f"{a} if {condition} else -0.0", notation.LOOSEST)
        if op not in BUILT_IN:
            if op not in self.custom:
                self.custom[op] = self.fresh(op.name)
                self._provide(self.custom[op], op)
            floats = [Term(self.number(x)) for x in operands]
            return notation.call("float", [notation.call(self.custom[op], floats)])
        may_raise = op is ops.power or (op is ops.div and not _is_nonzero(operands[1]))
        if may_raise or not (op in notation.INFIX or op in (ops.neg, ops.absolute)):
            self._provide(TABLE_NAMES[op], op)
            return notation.call(TABLE_NAMES[op], args)
        return notation.spell(op, args)

    def _provide(self, name: str, op: Op) -> None:
        """Add to the header what makes `name` mean the forward function of `op`."""
        own = getattr(op.forward, "__name__", "")
        if getattr(math, own, None) is op.forward:
            self.header[f"from math import {own}" + ("" if own == name else f" as {name}")] = None
        elif op in BUILT_IN:
            self.header["from tinygrad_lite import ops"] = None
            self.header[f'{name} = ops.TABLE["{name}"].forward  # On floats. It never raises.'] = (
                None
            )
        else:
            self.header[f"# Define {name}: it is a custom operation's own function."] = None

    def define(self, name: str, parameters: list[str], body: list[str]) -> tuple[Any, str]:
        """Return the function with this body, and its source."""
        header = sorted(self.header, key=lambda line: (not line.startswith("from"), line))
        lines = [*header, *(["", ""] if header else []), f"def {name}({', '.join(parameters)}):"]
        source = "\n".join([*lines, *_indent(body if body[0] else body[1:]), ""])
        namespace = {own: op.forward for op, own in self.custom.items()}
        exec(_bytecode(source), namespace)
        return namespace[name], source


def _is_nonzero(operand: Operand) -> bool:
    return isinstance(operand, str) and float.fromhex(operand) != 0


def _indent(lines: list[str]) -> list[str]:
    return [line and f"    {line}" for line in lines]


def _unpack(names: list[str]) -> str:
    return ", ".join(names) if len(names) > 1 else f"[{''.join(names)}]"


@functools.lru_cache(maxsize=32)
def _bytecode(source: str) -> Any:
    return compile(source, "<tinygrad_lite>", "exec")


def _as_lists(shape: Shape) -> Shape:
    """The generated function knows lists and tuples. Any other container is a list to it."""
    if shape is None:
        return None
    return Branch(tuple if shape.kind is tuple else list, (), tuple(map(_as_lists, shape.children)))


def _literal(shape: Shape, items: Iterator[str]) -> str:
    if shape is None:
        return next(items)
    inside = ", ".join([_literal(child, items) for child in shape.children])
    if shape.kind is list:
        return f"[{inside}]"
    return f"({inside},)" if len(shape.children) == 1 else f"({inside})"


def function(program: Program, signature: Signature) -> Compiled:
    """Return a function from the flat inputs to the nested result, and its source."""
    writer = _Writer(program)
    name = writer.fresh(signature.name)
    shapes, returned = (
        tuple(map(_as_lists, signature.arguments.children)),
        _as_lists(signature.result),
    )
    parameters, inputs, unpacking = [writer.fresh(p) for p in signature.parameters], [], []
    for parameter, shape in zip(parameters, shapes, strict=True):
        if shape is None:
            inputs.append(parameter)
            continue
        notes = program.notes[len(inputs) :][: len(nested.paths("", shape))]
        items = [writer.fresh(note.name) for note in notes]
        inputs += items
        pattern = _literal(shape, iter(items)) if any(shape.children) else _unpack(items)
        unpacking.append(f"{pattern} = {parameter}")
    writer.write(inputs)
    outputs = map(writer.number, writer.program.outputs)
    result = _literal(returned, outputs)
    if program.index_errors:
        result = ", ".join([result, *outputs])
    compiled, source = writer.define(
        name, parameters, [*unpacking, *writer.lines, "", f"return {result}"]
    )
    arguments, nest = nested.nester(Branch(tuple, (), shapes)), nested.nester(signature.result)
    is_ready = returned == signature.result

    def call(flat: array[float]) -> Any:
        found = compiled(*arguments(flat.tolist()))
        if program.index_errors:
            found, *bad_index = found
            program.check_index(*bad_index)
        return found if is_ready else nest(nested.flatten("the result", found)[0])

    return call, source


def _row_loop(program: Program, summed: bool) -> Any:
    """Compile a loop over rows: for each output, it returns either the sum or a list."""
    writer, shared = _Writer(program, ["parameters", "rows", "over_rows"]), program.parameters
    names = [writer.fresh(f"p{i}" if i < shared else f"x{i}") for i in range(program.inputs)]
    writer.write(names)
    results = [writer.fresh(f"out{i}") for i in range(len(program.outputs))]
    empty, add = ("0.0", "{} += {}") if summed else ("[]", "{}.append({})")
    each = list(map(add.format, results, map(writer.number, writer.program.outputs)))
    body = [
        f"{_unpack(names[:shared])} = parameters",
        *[f"{name} = {empty}" for name in results],
        f"for {_unpack(names[shared:])} in rows:",
        *_indent([*writer.lines, *each] or ["pass"]),
        f"return [{', '.join(results)}]",
    ]
    return writer.define("over_rows", ["parameters", "rows"], body)[0]


_known_row_loop = functools.lru_cache(maxsize=32)(_row_loop)


def rows_of(data: Data, picks: Iterable[int] | None = None) -> Iterable[tuple[float, ...]]:
    """All the rows, or those that are picked."""
    if picks is not None:
        return [tuple([column[i] for column in data.columns]) for i in picks]
    return zip(*data.columns, strict=True) if data.columns else [()] * data.length


def columns(program: Program, parameters: list[float], data: Data) -> list[list[float]]:
    """Run a program on each row, and return a column for each output."""
    found: list[list[float]] = _known_row_loop(program, False)(parameters, rows_of(data))
    return found


def shuffle(order: array[int], draws: array[int]) -> array[int]:
    """The Fisher-Yates shuffle, from one 32-bit draw for each row, once for each epoch."""
    orders = array("I")
    for start in range(0, len(draws), len(order)):
        for i, draw in enumerate(draws[start : start + len(order)]):
            j = draw * (i + 1) >> 32
            order[i], order[j] = order[j], order[i]
        orders += order
    return orders


class loop:
    """Gradient descent in generated Python. See `backend.Loop`."""

    shuffle = staticmethod(shuffle)

    def __init__(self, job: Job) -> None:
        self.data, self.batch = job.data, job.batch
        builder = Builder(job.gradient.inputs - 1)  # Without lanes, each row has the weight 1.
        outputs = builder.call(job.gradient, [*range(builder.inputs), ONE])
        gradient = Program(builder.inputs, (*builder.code,), outputs, job.gradient.parameters)
        self.sums, self.update = _known_row_loop(gradient, True), _known_row_loop(job.update, False)
        self.steps_at_once = 1 + 1_000_000 // (job.batch * (size(gradient) + 1) + 100)

    def run(self, state: list[array[float]], epochs: Epochs, steps: range) -> tuple[int, float]:
        rows, batch = self.data.length, self.batch
        for step in steps:
            epoch, nth = divmod(step, -(-rows // batch))
            first, count = epoch * rows + nth * batch, min(batch, rows - nth * batch)
            picks = epochs.picks[first : first + count] if epochs.picks else None
            *grads, loss = self.sums(state[0], rows_of(self.data, picks))
            if not (math.isfinite(loss) and all(map(math.isfinite, grads))):
                return step, loss
            epochs.history[epoch] += loss / rows
            shared = epochs.rates[step % len(epochs.rates)], 1 / count
            moved = self.update(shared, zip(state[0], grads, *state[1:], strict=True))
            state[:] = [array("d", numbers) for numbers in moved]
        return steps.stop, 0.0

    def loss(self, parameters: array[float]) -> float:
        total: float = self.sums(parameters, rows_of(self.data))[-1]
        return total / self.data.length
