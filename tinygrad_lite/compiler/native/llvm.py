"""Stage 3, the "native" engine: write a Program as LLVM IR, with one row in each vector lane.

Nothing here may be fused or reordered, so every processor computes the same bits.
"""

from __future__ import annotations

import functools
import os
import struct
from collections import defaultdict
from collections.abc import Iterable
from string import Template

from ... import ops
from ...ops import Op
from ...transforms import tape
from ...transforms.tape import Operand
from ..simplify import interleave, simplify
from ..trace import Program
from . import elementary

PART = 1000  # Instructions in each function. This bounds the stack, and keeps compiling linear.
WIDTH = 8  # Lanes of a running sum.

ARITHMETIC = {ops.add: "fadd", ops.sub: "fsub", ops.mul: "fmul", ops.div: "fdiv"}
COMPARISONS = {
    tape.less: "olt",
    tape.less_equal: "ole",
    tape.equal: "oeq",
    tape.not_equal: "une",
}
LOGIC = {tape.both: "and", tape.either: "or"}
INTRINSICS = {ops.absolute: "fabs", ops.sqrt: "sqrt", elementary.copysign: "copysign"}
C_LIBRARY = {elementary.far_sin: "sin", elementary.far_cos: "cos", ops.power: "pow"}

ARGUMENTS = (
    "ptr noalias %parameters, ptr noalias %row, i64 %stride, i64 %left, "
    "ptr noalias %out, ptr noalias %scratch"
)


def _hex(x: float) -> str:
    return f"0x{struct.pack('>d', x).hex()}"


def _indices(lanes: range) -> str:
    return f"<{len(lanes)} x i32> <{', '.join(f'i32 {i}' for i in lanes)}>"


class Module:
    """The IR of `@rows`, which runs a program on `lanes` rows at once, and a loop that calls it.

    The first inputs are parameters, which all rows share, and the rest are columns. Each output is
    stored in `%out` or, if `summed`, added to a running sum there.
    """

    def __init__(self, program: Program, parameters: int, lanes: int, summed: bool) -> None:
        self.program = program = interleave(simplify(program, elementary.EXPANSIONS))
        self.parameters, self.lanes, self.summed = parameters, lanes, summed
        self.outputs: dict[Operand, list[int]] = defaultdict(list)
        for i, operand in enumerate(program.outputs):
            self.outputs[operand].append(i)
        # A result that a later part needs waits in the scratch memory.
        self.scratch: dict[int, int] = {}
        for i, (_, operands) in enumerate(program.code):
            for x in operands:
                if isinstance(x, int) and program.inputs <= x < program.inputs + i - i % PART:
                    self.scratch.setdefault(x, len(self.scratch))
        self.cost = sum(200 if op in C_LIBRARY else 1 for op, _ in program.code) + len(
            program.outputs
        )

    def texts(self, loop: str, blocks: int) -> list[str]:
        """The IR, as units to compile in turn. The file `loop` has the code around `@rows`."""
        starts = range(0, len(self.program.code), PART)
        if len(starts) > 1:
            units = [_Part(self, start).text(f"part{start}") for start in starts]
            calls = [f"call void @part{start}({ARGUMENTS})" for start in starts]
            declarations = [f"declare void @part{start}({ARGUMENTS})" for start in starts]
            rows = "\n".join([_define("rows", calls), *declarations])
        else:
            units, rows = [], _Part(self, 0).text("rows")
        with open(os.path.join(os.path.dirname(__file__), loop), encoding="utf-8") as file:
            around = Template(file.read()).substitute(
                LANES=self.lanes,
                LAST_LANE=self.lanes - 1,
                LOSS_LANE=self.parameters % WIDTH,
                BLOCKS=blocks,
                PARAMETERS=self.parameters,
                COLUMNS=self.program.inputs - self.parameters,
                OUTPUTS=len(self.program.outputs),
                GROUPS=groups(self.parameters),
                **{f"EVEN{n}": _indices(range(0, n, 2)) for n in (64, 32, 16)},
                **{f"ODD{n}": _indices(range(1, n, 2)) for n in (64, 32, 16)},
            )
        return [*units, f"{rows}\n{around}"]


def groups(parameters: int) -> int:
    """How many vectors hold the gradient and, after it, the loss."""
    return parameters // WIDTH + 1


def _define(name: str, lines: list[str]) -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f"define void @{name}({ARGUMENTS}) nounwind {{\n{body}  ret void\n}}\n"


def _each(pattern: str, names: Iterable[str]) -> str:
    return ", ".join(pattern.format(name) for name in names)


@functools.cache
def _lane_by_lane(name: str, lanes: int) -> str:
    """Define a function of two vectors that calls a C function on each lane.

    For pow they are its two inputs. The others do nothing unless the first has a true lane.
    """
    floats, inputs, result = f"<{lanes} x double>", "ab" if name == "pow" else "b", "poison"
    lines = [f"define internal {floats} @{name}.lanes({floats} %a, {floats} %b) {{"]
    if name != "pow":
        lines += [
            f"  %wanted = fcmp une {floats} %a, zeroinitializer",
            f"  %bits = bitcast <{lanes} x i1> %wanted to i{lanes}",
            f"  %none = icmp eq i{lanes} %bits, 0",
            "  br i1 %none, label %skip, label %call",
            f"skip:\n  ret {floats} %b\ncall:",
        ]
    for i in range(lanes):
        lines += [f"  %{x}{i} = extractelement {floats} %{x}, i32 {i}" for x in inputs]
        lines.append(f"  %y{i} = call double @{name}({_each('double %{}' + str(i), inputs)})")
        lines.append(f"  %r{i} = insertelement {floats} {result}, double %y{i}, i32 {i}")
        result = f"%r{i}"
    declaration = f"declare double @{name}({_each('double', inputs)}) nobuiltin"
    return "\n".join([*lines, f"  ret {floats} {result}", "}", declaration])


class _Part:
    """The instructions of one function."""

    def __init__(self, module: Module, start: int) -> None:
        self.module, program, lanes = module, module.program, module.lanes
        self.floats, self.ints, self.bits = (f"<{lanes} x {t}>" for t in ("double", "i64", "i1"))
        self.lines: list[str] = []
        self.declarations: dict[str, str] = {}
        self.numbers: dict[int, str] = {}  # Slots that are in registers,
        self.masks: dict[Operand, str] = {}  # and conditions, as one bit for each lane.
        if module.summed:
            count = ", ".join(f"double {_hex(i)}" for i in range(lanes))
            left = self._splat(self._emit("sitofp i64 %left to double"))
            self.real_rows = self._emit(f"fcmp olt {self.floats} <{count}>, {left}")
        if start == 0:
            for operand in module.outputs:
                if isinstance(operand, str) or operand < program.inputs:
                    self._output(operand)
        for slot, (op, args) in enumerate(
            program.code[start : start + PART], program.inputs + start
        ):
            if op in tape.CONDITIONS:
                self.masks[slot] = self._condition(op, args)
            else:
                self.numbers[slot] = self._operation(op, args)
            if slot in module.scratch:
                self._store(
                    self._number(slot), self._address("%scratch", module.scratch[slot] * lanes)
                )
            if slot in module.outputs:
                self._output(slot)

    def text(self, name: str) -> str:
        return "\n".join([_define(name, self.lines), *self.declarations.values()])

    def _emit(self, instruction: str) -> str:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def _address(self, base: str, index: int | str) -> str:
        return self._emit(f"getelementptr double, ptr {base}, i64 {index}")

    def _load(self, address: str, kind: str = "") -> str:
        return self._emit(f"load {kind or self.floats}, ptr {address}, align 8")

    def _store(self, value: str, address: str, kind: str = "") -> None:
        self.lines.append(f"store {kind or self.floats} {value}, ptr {address}, align 8")

    def _splat(self, scalar: str) -> str:
        one = self._emit(f"insertelement {self.floats} poison, double {scalar}, i32 0")
        everywhere = f"<{self.module.lanes} x i32> zeroinitializer"
        return self._emit(f"shufflevector {self.floats} {one}, {self.floats} poison, {everywhere}")

    def _number(self, x: Operand) -> str:
        module = self.module
        if isinstance(x, str):
            return f"splat (double {_hex(float.fromhex(x))})"
        if x in self.numbers:
            return self.numbers[x]
        if x in self.masks:
            value = self._emit(f"uitofp {self.bits} {self.masks[x]} to {self.floats}")
        elif x < module.parameters:
            value = self._splat(self._load(self._address("%parameters", x), "double"))
        elif x < module.program.inputs:
            offset = self._emit(f"mul i64 %stride, {x - module.parameters}")
            value = self._load(self._address("%row", offset))
        else:
            value = self._load(self._address("%scratch", module.scratch[x] * module.lanes))
        self.numbers[x] = value
        return value

    def _mask(self, x: Operand) -> str:
        if x not in self.masks:
            self.masks[x] = self._emit(f"fcmp une {self.floats} {self._number(x)}, zeroinitializer")
        return self.masks[x]

    def _condition(self, op: Op, args: tuple[Operand, ...]) -> str:
        if op in LOGIC:
            return self._emit(f"{LOGIC[op]} {self.bits} {', '.join(map(self._mask, args))}")
        return self._emit(
            f"fcmp {COMPARISONS[op]} {self.floats} {', '.join(map(self._number, args))}"
        )

    def _operation(self, op: Op, args: tuple[Operand, ...]) -> str:
        floats = self.floats
        if op is ops.where:
            return self._select(self._mask(args[0]), self._number(args[1]), self._number(args[2]))
        values = [self._number(x) for x in args]
        if op in ARITHMETIC:
            return self._emit(f"{ARITHMETIC[op]} {floats} {values[0]}, {values[1]}")
        if op is ops.neg:
            return self._emit(f"fneg {floats} {values[0]}")
        if op in INTRINSICS:
            return self._call(f"llvm.{INTRINSICS[op]}.v{self.module.lanes}f64", values)
        if op in C_LIBRARY:
            definition = _lane_by_lane(C_LIBRARY[op], self.module.lanes)
            return self._call(f"{C_LIBRARY[op]}.lanes", values, definition)
        return self._on_bits(op, self._emit(f"bitcast {floats} {values[0]} to {self.ints}"))

    def _select(self, mask: str, a: str, b: str) -> str:
        return self._emit(f"select {self.bits} {mask}, {self.floats} {a}, {self.floats} {b}")

    def _call(self, name: str, values: list[str], definition: str = "") -> str:
        floats = self.floats
        declaration = f"declare {floats} @{name}({_each(floats, values)})"
        self.declarations[name] = definition or declaration
        return self._emit(f"call {floats} @{name}({_each(floats + ' {}', values)})")

    def _on_bits(self, op: Op, bits: str) -> str:
        """A double is a sign bit, 11 bits of exponent plus 1023, and 52 bits of mantissa."""
        steps: dict[Op, list[tuple[str, int]]] = {
            elementary.two_to: [("shl", 52)],
            elementary.mantissa: [("and", 2**52 - 1), ("or", 1023 << 52)],
            elementary.exponent: [("lshr", 52), ("or", (1023 + 52) << 52)],  # 2**52 + the field
        }
        for instruction, operand in steps[op]:
            bits = self._emit(f"{instruction} {self.ints} {bits}, splat (i64 {operand})")
        value = self._emit(f"bitcast {self.ints} {bits} to {self.floats}")
        if op is elementary.exponent:
            return self._emit(f"fsub {self.floats} {value}, splat (double {_hex(2**52 + 1023)})")
        return value

    def _output(self, operand: Operand) -> None:
        value, lanes = self._number(operand), self.module.lanes
        if not self.module.summed:
            for i in self.module.outputs[operand]:
                self._store(value, self._address("%out", self._emit(f"mul i64 %stride, {i}")))
            return
        # Lanes past the last row add 0. The others are folded to the width of the running sum.
        value = self._select(self.real_rows, value, "zeroinitializer")
        while lanes > WIDTH:
            wide, lanes = f"<{lanes} x double>", lanes // 2
            low, high = (
                self._emit(f"shufflevector {wide} {value}, {wide} poison, {_indices(half)}")
                for half in (range(lanes), range(lanes, 2 * lanes))
            )
            value = self._emit(f"fadd <{lanes} x double> {low}, {high}")
        kind = f"<{WIDTH} x double>"
        for i in self.module.outputs[operand]:
            address = self._address("%out", i * WIDTH)
            self._store(
                self._emit(f"fadd {kind} {self._load(address, kind)}, {value}"), address, kind
            )
