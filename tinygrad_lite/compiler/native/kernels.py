"""A Kernel is one compiled module: a program's `@rows`, and the code around it."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import CFUNCTYPE, c_void_p
from string import Template
from typing import Any, NamedTuple

from ..fuse import size
from ..trace import Program
from . import machine
from .elementary import EXPANSIONS
from .ir import C_LIBRARY, Body, Function, lowered
from .loops import Loops
from .memory import CACHE_LINE, padded
from .straight import Straight

LONGEST_STRAIGHT = 2000  # In the units of `cost`. A longer program runs as loops.
GROUP = CACHE_LINE  # The parameters are moved so many at a time.

# The arguments of every function of a step, in descent.ll.
JOB = (
    "double* %state, i64* %columns, double* %packed, i32* %picks, i64 %rows, i64 %batch, "
    "double* %rates, i64 %rate_spacing, double* %history, double* %totals, i64* %shared, "
    "double* %sums, double* %scratch, double* %chunk"
)


def cost(program: Program) -> int:
    """About how many vector instructions one run takes."""
    slow = sum(200 if op in C_LIBRARY else 25 for op, _ in program.code if _is_slow(op))
    return 1 + size(program) + slow + len(program.outputs)


def _is_slow(op: Any) -> bool:
    return op in C_LIBRARY or (op in EXPANSIONS and not op.used)


class Layout(NamedTuple):
    """How rows are dealt out. It orders the additions, so it depends on the job alone."""

    lanes: int
    blocks: int = 1  # Parts of a batch that threads can sum at the same time.


class Kernel:
    """With an `update`, the outputs are summed over the rows, and the last one is the loss."""

    def __init__(
        self, program: Program, layout: Layout, files: Sequence[str], update: Program | None = None
    ) -> None:
        self.layout, self.cost, self.outputs = layout, cost(program), len(program.outputs)
        kind = Straight if self.cost <= LONGEST_STRAIGHT else Loops
        self.body: Body = kind(program, layout.lanes, summed=update is not None)
        self.vector = (program.inputs - program.parameters) * layout.lanes  # Floats of data.
        functions = list(self.body.functions)
        if update:
            functions += [self._fold(), self._add_blocks(), _update(update, program.parameters)]
        self._plan = ctypes.create_string_buffer(self.body.plan)
        plan = ctypes.addressof(self._plan) if self.body.plan else 0
        sizes = {
            "PLAN": f"inttoptr (i64 {plan} to i32*)",
            "JOB": JOB,
            "LANES": layout.lanes,
            "LAST_LANE": layout.lanes - 1,
            "BLOCKS": layout.blocks,
            "SPAN": self.body.span,
            "COLUMNS": program.inputs - program.parameters - (update is not None),
            "WEIGHTED": "true" if update else "false",
            "VECTOR": self.vector,
            "INPUTS": program.inputs,
            "OUTPUTS": self.outputs,
            "LOSS": self.outputs - 1,
            "TOTALS": padded(self.outputs),
        }
        needs = {text: None for function in functions for text in function.needs}
        around = [Template(_read(name)).substitute(sizes) for name in files]
        self.source = "\n\n".join([*[function.text() for function in functions], *around, *needs])
        self._code = machine.Code(self.source, machine.HOST)

    def function(self, name: str, arguments: int, kind: Any = CFUNCTYPE) -> Any:
        """One of its functions, whose arguments are all addresses or integers."""
        function = kind(None, *[c_void_p] * arguments)(self._code.addresses[name])
        function.kernel = self  # The machine code must outlive it.
        return function

    def _fold(self) -> Function:
        """Turn the running sums into one number each, and clear them."""
        width = self.body.width
        f = Function("fold", "double* noalias %sums, double* noalias %totals", width)
        with f.loop(padded(self.outputs) // 4) as four:
            first = f.at("%sums", four.index, 4 * width)
            places = [f.at(first, k * width) for k in range(4)]
            sums = f.lane_sums([f.load(place) for place in places], width)
            f.store(sums, f.at("%totals", four.index, 4), 4)
            f.store("zeroinitializer", first, 4 * width)
        return f

    def _add_blocks(self) -> Function:
        """Add all the blocks' totals into the first. If one is not finite, a flaw is NaN."""
        f = Function("add_blocks", "double* noalias %totals, double* noalias %flaws", GROUP)
        spacing = padded(self.outputs)
        with f.loop(spacing // GROUP, ["zeroinitializer"]) as group:
            first = f.at("%totals", group.index, GROUP)
            total = f.load(first)
            for block in range(1, self.layout.blocks):
                total = f.emit(f"fadd {f.floats} {total}, {f.load(f.at(first, block * spacing))}")
            if self.layout.blocks > 1:
                f.store(total, first)
            zero_if_finite = f.emit(f"fsub {f.floats} {total}, {total}")
            group.values = [f.emit(f"fadd {f.floats} {group.values[0]}, {zero_if_finite}")]
        f.store(group.values[0], "%flaws")
        return f


def _update(update: Program, parameters: int) -> Function:
    """The optimiser's rule, with one parameter in each lane."""
    arguments = "double* noalias %state, double* noalias %totals, double* %lr, double* %scale"
    f, spacing = Function("update", arguments, GROUP), padded(parameters)
    shared = [f.broadcast("%lr"), f.broadcast("%scale")]
    with f.loop(spacing // GROUP) as group:
        first = f.at("%state", group.index, GROUP)
        places = [f.at(first, k * spacing) for k in range(len(update.outputs))]
        p, *state = map(f.load, places)
        inputs = [*shared, p, f.load(f.at("%totals", group.index, GROUP)), *state]
        f.run(lowered(update), inputs.__getitem__, lambda k, value: f.store(value, places[k]))
    return f


def _read(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()
