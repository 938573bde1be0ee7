"""Writing LLVM IR as text. Pointers are spelled with their types, which every LLVM can read."""

from __future__ import annotations

import functools
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ... import functions, ops
from ...ops import Op
from ...transforms import tape
from ...transforms.tape import Operand
from ..simplify import rearranged, simplify
from ..trace import Program
from . import elementary

ARITHMETIC = {ops.add: "fadd", ops.sub: "fsub", ops.mul: "fmul", ops.div: "fdiv"}
COMPARISONS = {tape.less: "olt", tape.less_equal: "ole", tape.equal: "oeq", tape.not_equal: "une"}
LOGIC = {tape.both: "and", tape.either: "or"}
INTRINSICS = {ops.absolute: "fabs", ops.sqrt: "sqrt", elementary.copysign: "copysign"}
WHEN_FAR: dict[Op, str] = {elementary.far_sin: "sin", elementary.far_cos: "cos"}
C_LIBRARY = {ops.power: "pow", **WHEN_FAR, **{op: op.name for op in functions.FROM_MATH}}
# A double is a sign bit, 11 bits of exponent plus 1023, and 52 bits of mantissa.
ON_BITS: dict[Op, list[tuple[str, int]]] = {
    elementary.two_to: [("shl", 52)],
    elementary.mantissa: [("and", 2**52 - 1), ("or", 1023 << 52)],
    elementary.exponent: [("lshr", 52), ("or", (1023 + 52) << 52)],  # 2**52 + the field
}
TICK = 8  # See `lowered`.

# The arguments of `@rows`, which runs a program on `%count` vectors of rows. `%data` holds them
# as [vector][column][lane]. The outputs are added to `%out`, or stored there `%stride` apart.
ROWS = (
    "double* noalias %parameters, double* noalias %data, i64 %count, double* noalias %out, "
    "i64 %stride, double* noalias %scratch, i32* noalias %plan"
)


def lowered(program: Program) -> Program:
    """The program in operations that vectors have, ordered so that the processor seldom waits.

    Time passes at TICK instructions to a tick, and each waits a tick for its operands. So a
    long chain, such as one tanh, is spread out among the instructions that follow it.
    """
    program = simplify(program, elementary.EXPANSIONS)
    ticks: dict[Operand, float] = {}
    for i, (_, operands) in enumerate(program.code):
        ticks[program.inputs + i] = max(i / TICK, *[ticks.get(x, -1) + 1 for x in operands])
    return rearranged(program, sorted(map(int, ticks), key=ticks.__getitem__))


@functools.lru_cache(maxsize=1024)
def _repeated(item: str, lanes: int) -> str:
    return f"<{', '.join([item] * lanes)}>"


def _indices(lanes: Sequence[int]) -> str:
    return f"<{len(lanes)} x i32> <{', '.join(f'i32 {i}' for i in lanes)}>"


def _typed(kind: str, names: Iterable[str]) -> str:
    return ", ".join(f"{kind} {name}" for name in names)


class Loop:
    """Inside the loop, `values` are what a round starts with. Assign what it ends with."""

    def __init__(self, index: str, values: list[str]) -> None:
        self.index, self.values = index, values


class Function:
    """One function that works on vectors of `lanes` doubles."""

    def __init__(self, name: str, arguments: str, lanes: int) -> None:
        self.head, self.lanes = f"define void @{name}({arguments}) nounwind {{", lanes
        self.floats, self.ints, self.bits = (f"<{lanes} x {t}>" for t in ("double", "i64", "i1"))
        self.block = "entry"
        self.lines = ["entry:"]
        self.needs: dict[str, None] = {}  # An ordered set of declarations and helpers.

    def text(self) -> str:
        return "\n".join([self.head, *self.lines, "  ret void", "}"])

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def emit(self, instruction: str) -> str:
        name = f"%t{len(self.lines)}"
        self.do(f"{name} = {instruction}")
        return name

    def label(self, block: str) -> None:
        self.block = block
        self.lines.append(f"{block}:")

    @contextmanager
    def loop(self, count: int | str, starts: Sequence[str] = ()) -> Iterator[Loop]:
        """Repeat a `with` block at least once, and carry vectors from each round to the next."""
        if count == 1:
            yield Loop("0", list(starts))
            return
        before, top = self.block, f"loop{len(self.lines)}"
        self.do(f"br label %{top}")
        self.label(top)
        first = len(self.lines)
        index, *carried = [self.emit("") for _ in range(1 + len(starts))]
        loop = Loop(index, list(carried))
        yield loop
        following = self.emit(f"add nuw nsw i64 {index}, 1")
        more = self.emit(f"icmp ne i64 {following}, {count}")
        self.do(f"br i1 {more}, label %{top}, label %{top}.end")
        kinds = ["i64", *[self.floats] * len(starts)]
        for k, phi in enumerate(zip(kinds, ["0", *starts], [following, *loop.values], strict=True)):
            self.lines[first + k] += "phi {} [{}, %{a}], [{}, %{b}]".format(
                *phi, a=before, b=self.block
            )
        self.label(f"{top}.end")

    def at(self, base: str, index: int | str, times: int | str = 1, kind: str = "double") -> str:
        """The address of base[index * times]."""
        if times != 1:
            index = self.emit(f"mul i64 {index}, {times}")
        return self.emit(f"getelementptr {kind}, {kind}* {base}, i64 {index}")

    def entry(self, table: str, index: int | str) -> str:
        """table[index], from a table of 32-bit integers."""
        found = self.emit(f"load i32, i32* {self.at(table, index, kind='i32')}")
        return self.emit(f"zext i32 {found} to i64")

    def load(self, address: str, lanes: int = 0) -> str:
        kind = f"<{lanes or self.lanes} x double>"
        pointer = self.emit(f"bitcast double* {address} to {kind}*")
        return self.emit(f"load {kind}, {kind}* {pointer}, align 8")

    def store(self, value: str, address: str, lanes: int = 0) -> None:
        kind = f"<{lanes or self.lanes} x double>"
        pointer = self.emit(f"bitcast double* {address} to {kind}*")
        self.do(f"store {kind} {value}, {kind}* {pointer}, align 8")

    def add_into(self, address: str, value: str, lanes: int) -> None:
        total = self.emit(f"fadd <{lanes} x double> {self.load(address, lanes)}, {value}")
        self.store(total, address, lanes)

    def broadcast(self, address: str) -> str:
        """One number from memory, in every lane."""
        return self.shuffle(self.load(address, 1), 1, [0] * self.lanes)

    def constant(self, x: float) -> str:
        return _repeated(f"double 0x{struct.pack('>d', x).hex()}", self.lanes)

    def shuffle(self, value: str, lanes: int, picks: Sequence[int], second: str = "undef") -> str:
        kind = f"<{lanes} x double>"
        return self.emit(f"shufflevector {kind} {value}, {kind} {second}, {_indices(picks)}")

    def halved(self, value: str, lanes: int, wanted: int) -> str:
        """Add the upper half of the lanes to the lower, until there are `wanted` lanes."""
        while lanes > wanted:
            low, high = (self.shuffle(value, lanes, range(lanes)[h]) for h in _halves(lanes))
            lanes //= 2
            value = self.emit(f"fadd <{lanes} x double> {low}, {high}")
        return value

    def lane_sums(self, values: Sequence[str], lanes: int) -> str:
        """One vector that holds the sum of the lanes of each of 1, 2, 4 or 8 vectors."""
        width = min(lanes, 4)
        values, size = [self.halved(value, lanes, width) for value in values], width
        while len(values) > 1:
            pairs = zip(values[::2], values[1::2], strict=True)
            values, size = [self.shuffle(a, size, range(2 * size), b) for a, b in pairs], 2 * size
        (value,) = values
        while width > 1:
            even, odd = (self.shuffle(value, size, range(k, size, 2)) for k in (0, 1))
            width, size = width // 2, size // 2
            value = self.emit(f"fadd <{size} x double> {even}, {odd}")
        return value

    def run(
        self, program: Program, load: Callable[[int], str], store: Callable[[int, str], None]
    ) -> None:
        """Write out a program that is `lowered`. It gets and gives its numbers by their places."""
        _Instructions(self, load).write(program, store)


def _halves(lanes: int) -> tuple[slice, slice]:
    return slice(lanes // 2), slice(lanes // 2, None)


class _Instructions:
    def __init__(self, function: Function, load: Callable[[int], str]) -> None:
        self.f, self.load = function, load
        self.numbers: dict[int, str] = {}  # Slots that are in registers,
        self.masks: dict[Operand, str] = {}  # and conditions, as one bit for each lane.

    def write(self, program: Program, store: Callable[[int, str], None]) -> None:
        outputs: dict[Operand, list[int]] = defaultdict(list)
        for i, operand in enumerate(program.outputs):
            outputs[operand].append(i)
        for slot, (op, args) in enumerate(program.code, program.inputs):
            if op in tape.CONDITIONS:
                self.masks[slot] = self._condition(op, args)
            else:
                self.numbers[slot] = self._operation(op, args)
            for i in outputs.pop(slot, ()):
                store(i, self._number(slot))
        for operand, places in outputs.items():  # Inputs and constants.
            for i in places:
                store(i, self._number(operand))

    def _number(self, x: Operand) -> str:
        f = self.f
        if isinstance(x, str):
            return f.constant(float.fromhex(x))
        if x not in self.numbers:
            mask = self.masks.get(x)
            self.numbers[x] = (
                f.emit(f"uitofp {f.bits} {mask} to {f.floats}") if mask else self.load(x)
            )
        return self.numbers[x]

    def _mask(self, x: Operand) -> str:
        if x not in self.masks:
            self.masks[x] = self.f.emit(
                f"fcmp une {self.f.floats} {self._number(x)}, zeroinitializer"
            )
        return self.masks[x]

    def _condition(self, op: Op, args: tuple[Operand, ...]) -> str:
        f = self.f
        if op in LOGIC:
            return f.emit(f"{LOGIC[op]} {f.bits} {', '.join(map(self._mask, args))}")
        return f.emit(f"fcmp {COMPARISONS[op]} {f.floats} {', '.join(map(self._number, args))}")

    def _operation(self, op: Op, args: tuple[Operand, ...]) -> str:
        f, floats = self.f, self.f.floats
        if op is ops.where:
            branches = _typed(floats, [self._number(x) for x in args[1:]])
            return f.emit(f"select {f.bits} {self._mask(args[0])}, {branches}")
        values = [self._number(x) for x in args]
        if op in ARITHMETIC:
            return f.emit(f"{ARITHMETIC[op]} {floats} {values[0]}, {values[1]}")
        if op is ops.neg:
            return f.emit(f"fneg {floats} {values[0]}")
        if op in ON_BITS:
            return self._on_bits(op, values[0])
        if op in INTRINSICS:
            name = f"llvm.{INTRINSICS[op]}.v{f.lanes}f64"
            f.needs[f"declare {floats} @{name}({', '.join([floats] * len(values))})"] = None
        else:
            name = f"{C_LIBRARY[op]}.{f.lanes}"
            f.needs |= dict.fromkeys(_lane_by_lane(op, f.lanes))
        return f.emit(f"call {floats} @{name}({_typed(floats, values)})")

    def _on_bits(self, op: Op, value: str) -> str:
        f = self.f
        bits = f.emit(f"bitcast {f.floats} {value} to {f.ints}")
        for instruction, operand in ON_BITS[op]:
            bits = f.emit(f"{instruction} {f.ints} {bits}, {_repeated(f'i64 {operand}', f.lanes)}")
        value = f.emit(f"bitcast {f.ints} {bits} to {f.floats}")
        if op is elementary.exponent:
            return f.emit(f"fsub {f.floats} {value}, {f.constant(2**52 + 1023)}")
        return value


@functools.cache
def _lane_by_lane(op: Op, lanes: int) -> tuple[str, str]:
    """Declare a function of the C library, and define one that calls it on each lane."""
    name, floats, result = C_LIBRARY[op], f"<{lanes} x double>", "undef"
    inputs = ["%a", "%b"][: len(op.partials)]
    lines = [f"define internal {floats} @{name}.{lanes}({_typed(floats, inputs)}) {{"]
    if op in WHEN_FAR:  # It does nothing unless its first input has a true lane.
        inputs = ["%b"]
        lines += [
            f"  %wanted = fcmp une {floats} %a, zeroinitializer",
            f"  %bits = bitcast <{lanes} x i1> %wanted to i{lanes}",
            f"  %none = icmp eq i{lanes} %bits, 0",
            "  br i1 %none, label %skip, label %call",
            f"skip:\n  ret {floats} %b\ncall:",
        ]
    for i in range(lanes):
        lines += [f"  {x}{i} = extractelement {floats} {x}, i32 {i}" for x in inputs]
        lines.append(
            f"  %y{i} = call double @{name}({_typed('double', [f'{x}{i}' for x in inputs])})"
        )
        lines.append(f"  %r{i} = insertelement {floats} {result}, double %y{i}, i32 {i}")
        result = f"%r{i}"
    declaration = f"declare double @{name}({', '.join(['double'] * len(inputs))}) nobuiltin"
    return declaration, "\n".join([*lines, f"  ret {floats} {result}", "}"])


class Body:
    """The function `@rows` of one program, with the sizes that its callers need."""

    functions: list[Function]
    span: int  # The most vectors in one call.
    width = 1  # Lanes of each running sum in `%out`.
    scratch = 0  # Floats.
    plan = b""
