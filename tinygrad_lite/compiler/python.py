"""Stage 3, the "python" engine: write a Program as Python source that is meant to be read."""

from __future__ import annotations

import functools
import keyword
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from .. import ops
from ..ops import Op
from ..training.rows import Rows
from ..transforms import notation
from ..transforms.notation import Term
from ..transforms.tape import BUILT_IN, CONDITIONS, Operand
from .shapes import Compiled, Shape, Signature, nester
from .simplify import simplify
from .trace import Note, Program

LONGEST_INLINE = 48  # Characters. A longer expression gets a line of its own.
TABLE_NAMES = {op: name for name, op in ops.TABLE.items()}
RESERVED = {*keyword.kwlist, *ops.TABLE, "abs", "float", "inf", "nan", "ops"}


class _Writer:
    """Writes the lines that compute a program, and keeps a term for each slot."""

    def __init__(self, program: Program, reserved: Iterable[str] = ()) -> None:
        self.program = program = simplify(program)
        self.taken, self.repeats = {*RESERVED, *reserved}, Counter[str]()
        self.header: dict[str, None] = {}  # An ordered set of lines.
        self.custom: dict[Op, str] = {}
        self.bools: set[Operand] = set()  # Slots that may hold a bool or an int.
        self.lines: list[str] = []
        self.terms: list[Term] = []
        self.notes = program.notes or [Note("")] * (program.inputs + len(program.code))

    def fresh(self, wish: str) -> str:
        """A new identifier. Users' text never gets into the code as anything else."""
        stem = re.sub(r"\W+", "_", wish, flags=re.ASCII).strip("_")[:40] or "v"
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

    def output(self, i: int) -> str:
        operand = self.program.outputs[i]
        text = self.term(operand).text
        return f"float({text})" if operand in self.bools else text

    def _note_bools(self, slot: int, op: Op, operands: tuple[Operand, ...]) -> None:
        picks_one = op in (ops.where, ops.maximum, ops.minimum)
        found = [x in self.bools for x in (operands[1:] if op is ops.where else operands)]
        if op in CONDITIONS or (any(found) if picks_one else all(found)):
            self.bools.add(slot)

    def _spell(self, op: Op, operands: tuple[Operand, ...]) -> Term:
        args = [self.term(x) for x in operands]
        if op is ops.where:
            condition, a, b = (x.within(notation.LOGIC) for x in args)
            return Term(f"{a} if {condition} else {b}", notation.LOOSEST)
        if op not in BUILT_IN:
            if op not in self.custom:
                self.custom[op] = self.fresh(op.name)
                self._provide(self.custom[op], op)
            return notation.call("float", [notation.call(self.custom[op], args)])
        may_raise = op is ops.power or (op is ops.div and not _is_nonzero(operands[1]))
        if may_raise or not (op in notation.INFIX or op in (ops.neg, ops.absolute)):
            self._provide(TABLE_NAMES[op], op)
            return notation.call(TABLE_NAMES[op], args)
        return notation.spell(op, args)

    def _provide(self, name: str, op: Op) -> None:
        """Add to the header what makes `name` mean the forward function of `op`."""
        own = getattr(op.forward, "__name__", "")
        if getattr(math, own, None) is op.forward:
            self.header[f"from math import {own}" + f" as {name}" * (own != name)] = None
        elif op in BUILT_IN:
            self.header["from tinygrad_lite import ops"] = None
            self.header[f"{name} = ops.{name}.forward  # On floats, and it never raises."] = None
        else:
            self.header[f"# Define {name}: it is a custom operation's own function."] = None

    def define(self, name: str, parameters: list[str], body: list[str]) -> tuple[Any, str]:
        """Return the function with this body, and its source."""
        header = sorted(self.header, key=lambda line: (not line.startswith("from"), line))
        lines = [*header, *[""] * 2 * bool(header), f"def {name}({', '.join(parameters)}):"]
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


def function(program: Program, signature: Signature) -> Compiled:
    """Return a function from the flat inputs to the nested result, and its source."""
    writer = _Writer(program)
    name = writer.fresh(signature.name)
    parameters, inputs, unpacking = [writer.fresh(p) for p in signature.parameters], [], []
    for parameter, shape in zip(parameters, signature.arguments, strict=True):
        if isinstance(shape, int):
            inputs.append(parameter)
        else:
            items = [writer.fresh(program.notes[i].name) for i in shape]
            inputs += items
            unpacking.append(f"{_unpack(items)} = {parameter}")
    writer.write(inputs)

    def nested(shape: Shape) -> str:
        if isinstance(shape, int):
            return writer.output(shape)
        items = ", ".join(map(nested, shape))
        return f"[{items}]" if isinstance(shape, list) else f"({items}{',' * (len(shape) == 1)})"

    body = [*unpacking, *writer.lines, "", f"return {nested(signature.result)}"]
    compiled, source = writer.define(name, parameters, body)
    arguments = nester(signature.arguments)
    return lambda flat: compiled(*arguments(flat.tolist())), source


def _row_loop(program: Program, parameters: int, summed: bool) -> Any:
    """Compile a loop over rows: for each output, it returns either the sum or a list."""
    writer = _Writer(program, ["parameters", "rows", "over_rows"])
    names = [writer.fresh(f"p{i}" if i < parameters else f"x{i}") for i in range(program.inputs)]
    writer.write(names)
    results = [writer.fresh(f"out{i}") for i in range(len(program.outputs))]
    empty, add = ("0.0", "{} += {}") if summed else ("[]", "{}.append({})")
    each = [add.format(name, writer.output(i)) for i, name in enumerate(results)]
    body = [
        f"{_unpack(names[:parameters])} = parameters",
        *[f"{name} = {empty}" for name in results],
        f"for {_unpack(names[parameters:])} in rows:",
        *_indent(writer.lines + each),
        f"return [{', '.join(results)}]",
    ]
    return writer.define("over_rows", ["parameters", "rows"], body)[0]


def mapper(program: Program, parameters: int, table: Rows) -> Callable[[list[float]], Any]:
    """Return a function from the parameters to a column of numbers for each output."""
    return functools.partial(_row_loop(program, parameters, summed=False), rows=table)


def summer(program: Program, parameters: int) -> Callable[[list[float], Any], list[float]]:
    """Return a function from parameters and rows to each output's sum over the rows."""
    return _row_loop(program, parameters, summed=True)  # type: ignore[no-any-return]
