"""The loops that run a Schedule: one function for each kind of group."""

from __future__ import annotations

import functools
from itertools import product

from ...ops import Op
from ..fuse import TERM
from ..simplify import traced
from ..trace import Program
from .ir import ROWS, Body, Function, lowered
from .schedule import CONSTANT, PARAMETER, ROW, WORK, Kind, Schedule, output

CACHED = 128_000  # Floats that are taken to stay in a core's cache. It must not follow the machine.
LONGEST_SPAN = 16
GROUP = f"{ROWS}, i32* noalias %records, i64 %size, i64 %terms"


@functools.cache
def _alone(op: Op) -> Program:
    return lowered(traced(op, len(op.partials)))


@functools.cache
def _one_more_term(op: Op) -> Program:
    return lowered(traced(lambda total, a, b: total + TERM[op](a, b), 3))


class Loops(Body):
    def __init__(self, program: Program, lanes: int, summed: bool) -> None:
        schedule = Schedule(program, lanes, summed)
        self.lanes, self.plan = lanes, schedule.table.tobytes()
        # The floats from one vector of rows to the next. An odd number spreads them over the cache.
        self.spacing = {
            ROW: (program.inputs - program.parameters) * lanes,
            WORK: (schedule.slots | 1) * lanes,
        }
        # A total costs as much as its terms, unless it takes in several vectors at once.
        fits = CACHED // sum(self.spacing.values())
        self.span = max(1, min(LONGEST_SPAN, fits)) if summed and lanes == 8 else 1
        self.scratch = self.span * self.spacing[WORK]
        self.functions = [self._group(k, kind) for kind, k in schedule.kinds.items()]
        self.functions.append(self._rows(schedule))

    def _rows(self, schedule: Schedule) -> Function:
        f = Function("rows", ROWS, self.lanes)
        if not schedule.count:
            return f
        place = f.emit("alloca i32*")
        f.do(f"store i32* {f.at('%plan', schedule.start, kind='i32')}, i32** {place}")
        with f.loop(schedule.count):
            group = f.emit(f"load i32*, i32** {place}")
            kind, length, size, terms = (f.entry(group, i) for i in range(4))
            f.do(f"store i32* {f.at(group, length, kind='i32')}, i32** {place}")
            records = f.at(group, 4, kind="i32")
            cases = " ".join(f"i64 {k}, label %kind{k}" for k in schedule.kinds.values())
            f.do(f"switch i64 {kind}, label %next [{cases}]")
            for k in schedule.kinds.values():
                f.label(f"kind{k}")
                f.do(f"call void @group{k}({ROWS}, i32* {records}, i64 {size}, i64 {terms})")
                f.do("br label %next")
            f.label("next")
        return f

    def _group(self, number: int, kind: Kind) -> Function:
        f = Function(f"group{number}", GROUP, self.lanes)
        vectors = "%count" if self.span > 1 else 1
        if kind.is_total:
            self._totals(f, kind, vectors)
            return f
        with f.loop(vectors) as vector:
            memory = _Memory(f, self.spacing, vector.index)
            with f.loop("%size") as record:
                write = self._tile if kind.op in TERM else self._single
                write(memory, kind, record.index)
        return f

    def _single(self, memory: _Memory, kind: Kind, index: str) -> None:
        f = memory.f
        record = f.at("%records", index, 1 + len(kind.regions), "i32")
        target, *operands = (f.entry(record, i) for i in range(1 + len(kind.regions)))
        values = list(map(memory.load, kind.regions, operands))
        if kind.op is output:
            f.store(values[0], f.at("%out", target, "%stride"))
        else:
            f.run(_alone(kind.op), values.__getitem__, lambda _, value: memory.store(value, target))

    def _tile(self, memory: _Memory, kind: Kind, index: str) -> None:
        f, (height, width) = memory.f, kind.tile
        sides, cells = height + width, height * width
        record = f.at("%records", index, sides + 2 * cells, "i32")
        lists = [f.at("%plan", f.entry(record, i), kind="i32") for i in range(sides)]
        starts = [memory.load(kind.regions[0], f.entry(record, sides + i)) for i in range(cells)]
        firsts = [f.entry(operands, 0) for operands in lists[:height] if kind.in_line]
        with f.loop("%terms", starts) as term:
            offsets = [f.emit(f"add nuw nsw i64 {first}, {term.index}") for first in firsts]
            offsets += [f.entry(operands, term.index) for operands in lists[len(firsts) :]]
            term.values = _with_term(memory, kind, offsets, term.values)
        for i, value in enumerate(term.values):
            memory.store(value, f.entry(record, sides + cells + i))

    def _totals(self, f: Function, kind: Kind, vectors: int | str) -> None:
        height, width = kind.tile
        sides, cells = height + width, height * width
        with f.loop("%size") as each:
            record = f.at("%records", each.index, sides + cells, "i32")
            lists = [f.at("%plan", f.entry(record, i), kind="i32") for i in range(sides)]
            with f.loop("%terms", ["zeroinitializer"] * cells) as term:
                offsets = [f.entry(operands, term.index) for operands in lists]
                with f.loop(vectors, term.values) as vector:
                    memory = _Memory(f, self.spacing, vector.index)
                    vector.values = _with_term(memory, kind, offsets, vector.values)
                term.values = vector.values
            sums = f.lane_sums(term.values, self.lanes)
            for i in range(cells):
                f.add_into(f.at("%out", f.entry(record, sides + i)), f.shuffle(sums, cells, [i]), 1)


def _with_term(memory: _Memory, kind: Kind, offsets: list[str], sums: list[str]) -> list[str]:
    """Add one term to each sum of a tile."""
    lefts = [memory.load(kind.regions[1], offset) for offset in offsets[: kind.tile[0]]]
    rights = [memory.load(kind.regions[2], offset) for offset in offsets[kind.tile[0] :]]
    found: list[str] = []
    for total, (b, a) in zip(sums, product(rights, lefts), strict=True):
        inputs = total, a, b
        memory.f.run(_one_more_term(kind.op), inputs.__getitem__, lambda _, x: found.append(x))
    return found


class _Memory:
    """The four regions, as one vector of rows sees them."""

    def __init__(self, f: Function, spacing: dict[int, int], vector: str) -> None:
        self.f = f
        self.bases = {
            CONSTANT: f.emit("bitcast i32* %plan to double*"),
            PARAMETER: "%parameters",
            ROW: f.at("%data", vector, spacing[ROW]),
            WORK: f.at("%scratch", vector, spacing[WORK]),
        }

    def load(self, region: int, offset: str) -> str:
        address = self.f.at(self.bases[region], offset)
        return self.f.load(address) if region >= ROW else self.f.broadcast(address)

    def store(self, value: str, offset: str) -> None:
        self.f.store(value, self.f.at(self.bases[WORK], offset))
