"""Find the loops in a large program: groups of like instructions, as a table of their operands.

Dot products that share operands are set side by side in tiles, as in a product of matrices. The
machine code is then one small loop for each kind of group, whatever the size of the model.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, product
from typing import NamedTuple

from ... import ops
from ...ops import Op
from ...transforms.tape import Operand
from ..fuse import SUM, TERM, dot, parts
from ..simplify import NOTHING, ONE, Operands
from ..trace import Primitive, Program
from .elementary import EXPANSIONS

# Where a number lives. The first two hold one number for all rows, and the others one for each.
CONSTANT, PARAMETER, ROW, WORK = range(4)

# For each number of lanes: how many dot products fit in the registers of any processor at once.
TILES = {1: (4, 2), 4: (4, 2), 8: (4, 1)}
output = Primitive("output")  # Copies a number to its place among the results.


class Kind(NamedTuple):
    """What one loop does."""

    op: Op
    regions: tuple[int, ...]  # Of its operands. For a sum: of its start, and of either side.
    is_total: bool = False  # Whether it adds up all rows, straight into an output's running sum.
    tile: tuple[int, int] = (1, 1)
    in_line: bool = False  # Whether the left operands of each sum lie one after another.


class Task(NamedTuple):
    """An instruction. Its target is a slot or, for an output or a total, the output's number."""

    target: int
    operands: Operands


Key = tuple[Kind, int]  # Like instructions have one kind, and as many terms.


class Schedule:
    """The table is a list of groups: [kind, size in the table, records, terms, *the records]."""

    def __init__(self, program: Program, lanes: int, summed: bool) -> None:
        self.program, self.lanes = program, lanes
        self.kinds: dict[Kind, int] = {}
        self.regions: dict[Operand, int] = {}
        self.offsets: dict[Operand, int] = {}  # Of each number, in its region.
        constants = self._place_inputs()
        self.tasks: list[tuple[Key, Task]] = []
        self.results: dict[Key, list[Task]] = defaultdict(list)
        self._make_tasks(summed)
        # The lists of operands come after the constants. Each is stored once.
        self.table = array("i", constants.tobytes())
        self.lists: dict[Operands, int] = {}
        self.groups = array("i")
        self.count = 0  # Of the groups.
        self.slots = 0  # Of the work region.
        self._write([*self._in_order(), *self.results.items()])
        self.start = len(self.table)
        self.table += self.groups

    def _place_inputs(self) -> array[float]:
        program = self.program
        found = {ONE, *program.outputs, *chain.from_iterable(x for _, x in program.code)}
        constants = sorted(x for x in found if isinstance(x, str))
        inputs: list[tuple[int, Sequence[Operand], int]] = [
            (CONSTANT, constants, 1),
            (PARAMETER, range(program.parameters), 1),
            (ROW, range(program.parameters, program.inputs), self.lanes),
        ]
        for region, names, spacing in inputs:
            self.regions |= dict.fromkeys(names, region)
            self.offsets |= {x: i * spacing for i, x in enumerate(names)}
        self.regions |= dict.fromkeys(
            range(program.inputs, program.inputs + len(program.code)), WORK
        )
        return array("d", map(float.fromhex, constants))

    # ---- Instructions

    def _make_tasks(self, summed: bool) -> None:
        program = self.program
        code: dict[Operand, tuple[Op, Operands]] = dict(enumerate(program.code, program.inputs))
        uses = Counter(chain(program.outputs, *[operands for _, operands in program.code]))
        for i, x in enumerate(program.outputs):
            if not summed:
                self.results[Kind(output, (self.regions[x],)), 0].append(Task(i, (x,)))
                continue
            pieces = [x]
            while pieces:  # An output's own additions can go straight into its running sum.
                x = pieces.pop()
                op, operands = code.get(x, (output, ()))
                if uses[x] == 1 and (op in SUM or op in TERM):
                    del code[x]
                    start, left, right = parts(operands if op in TERM else (NOTHING, *operands))
                    self._add_total(i, SUM.get(op, op), left, right)
                    pieces.append(start)
                elif uses[x] == 1 and op is ops.add:
                    del code[x]
                    pieces += operands
                elif x != NOTHING:
                    self._add_total(i, dot, (x,), (ONE,))
        for slot, (op, operands) in code.items():
            if op in TERM:
                self._add_sum(int(slot), op, operands)
            else:
                regions = tuple(map(self.regions.__getitem__, operands))
                self.tasks.append(((Kind(op, regions), 0), Task(int(slot), operands)))

    def _runs(self, op: Op, left: Operands, right: Operands) -> Iterator[tuple[Operands, Operands]]:
        """Cut a sum where its operands change regions. The factor of a lower region goes left."""
        region = self.regions.__getitem__
        if len(left) == 1 or len({*map(region, left)}) == len({*map(region, right)}) == 1:
            swap = op is dot and region(left[0]) > region(right[0])
            yield (right, left) if swap else (left, right)
            return
        terms = zip(left, right, strict=True)
        pairs = [sorted(term, key=region) if op is dot else term for term in terms]
        for _, run in groupby(pairs, lambda term: (region(term[0]), region(term[1]))):
            left, right = zip(*run, strict=True)
            yield left, right

    def _add_total(self, place: int, op: Op, left: Operands, right: Operands) -> None:
        for a, b in self._runs(op, left, right):
            kind = Kind(op, (CONSTANT, self.regions[a[0]], self.regions[b[0]]), is_total=True)
            self.results[kind, len(a)].append(Task(place, (ONE, *a, *b)))

    def _add_sum(self, slot: int, op: Op, operands: Operands) -> None:
        start, left, right = parts(operands)
        runs = list(self._runs(op, left, right))
        for count, (a, b) in enumerate(runs, 1):
            target = slot if count == len(runs) else -len(self.regions)  # A new name.
            kind = Kind(op, (self.regions[start], self.regions[a[0]], self.regions[b[0]]))
            self.tasks.append(((kind, len(a)), Task(target, (start, *a, *b))))
            self.regions[target], start = WORK, target

    # ---- Groups

    def _in_order(self) -> Iterator[tuple[Key, list[Task]]]:
        """Of the instructions that are ready, run the cheapest kind, so that long dots pile up."""
        made = {task.target for _, task in self.tasks}
        users: dict[Operand, list[int]] = defaultdict(list)
        missing, ready = [], defaultdict[Key, list[int]](list)
        for k, (key, task) in enumerate(self.tasks):
            needed = made.intersection(task.operands)
            missing.append(len(needed))
            for x in needed:
                users[x].append(k)
            if not needed:
                ready[key].append(k)
        while ready:
            key = min(ready, key=lambda key: key[1] or (key[0].op in EXPANSIONS) / 2)
            group = [self.tasks[k][1] for k in sorted(ready.pop(key))]
            for task in group:
                for k in users[task.target]:
                    missing[k] -= 1
                    if not missing[k]:
                        ready[self.tasks[k][0]].append(k)
            yield key, group

    def _write(self, groups: list[tuple[Key, list[Task]]]) -> None:
        """Give each result a place, and take it back after the last group that reads it."""
        last_use: dict[Operand, int] = {}
        for g, (_, group) in enumerate(groups):
            last_use |= dict.fromkeys(chain.from_iterable(task.operands for task in group), g)
        dying: dict[int, list[int]] = defaultdict(list)
        free: list[int] = []
        for g, ((kind, terms), group) in enumerate(groups):
            if not (kind.is_total or kind.op is output):
                while len(free) < len(group):
                    free.append(self.slots * self.lanes)
                    self.slots += 1
                places = sorted(free[-len(group) :])
                del free[-len(group) :]
                for (target, _), place in zip(group, places, strict=True):
                    self.offsets[target] = place
                    dying[last_use.get(target, g)].append(place)
                group = [
                    Task(place, task.operands) for task, place in zip(group, places, strict=True)
                ]
            if terms:
                lefts = {parts(task.operands)[1] for task in group}
                kind = kind._replace(in_line=all(map(self._is_in_line, lefts)))
                for tile, records in self._tiles(kind, group).items():
                    self._add_group(kind._replace(tile=tile), terms, records)
            else:
                offset = self.offsets.__getitem__
                self._add_group(kind, 0, [[t.target, *map(offset, t.operands)] for t in group])
            free += dying.pop(g, [])

    def _add_group(self, kind: Kind, terms: int, records: list[list[int]]) -> None:
        entries = list(chain.from_iterable(records))
        number = self.kinds.setdefault(kind, len(self.kinds))
        self.groups.extend([number, 4 + len(entries), len(records), terms, *entries])
        self.count += 1

    def _is_in_line(self, operands: Operands) -> bool:
        """So it is for a row of weights. A loop then need not look up where each one is."""
        first = operands[0]
        return self.regions[first] == PARAMETER and operands == tuple(
            range(int(first), int(first) + len(operands))
        )

    def _list(self, operands: Operands) -> int:
        """Where the table holds the offsets of these operands."""
        if operands not in self.lists:
            self.lists[operands] = len(self.table)
            self.table.extend(map(self.offsets.__getitem__, operands))
        return self.lists[operands]

    def _tiles(self, kind: Kind, group: list[Task]) -> dict[tuple[int, int], list[list[int]]]:
        """A record is [*left lists, *right lists, *starts, *targets]: each left by each right."""
        by_right: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for target, operands in group:
            start, left, right = parts(operands)
            by_right[self._list(right)].append((self._list(left), self.offsets[start], target))
        blocks: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for right_list, sums in by_right.items():
            sums.sort()
            blocks[tuple([left_list for left_list, _, _ in sums])].append(right_list)
        tiles: dict[tuple[int, int], list[list[int]]] = defaultdict(list)
        spare = len(self.program.outputs)  # A running sum that nothing reads.
        for lefts, rights in blocks.items():
            height, width = tile = self._tile(kind, len(lefts), len(rights))
            corners = product(range(0, len(rights), width), range(0, len(lefts), height))
            # The shorter side is gone through again and again, since it can stay in the cache.
            is_tall = len(lefts) > len(rights) and kind.regions[1] >= ROW
            for j, i in sorted(corners, key=lambda corner: corner[is_tall]):
                # A tile that sticks out repeats the last row or column.
                rows = [min(k, len(lefts) - 1) for k in range(i, i + height)]
                columns = [rights[min(k, len(rights) - 1)] for k in range(j, j + width)]
                cells = [by_right[column][row] for column in columns for row in rows]
                targets = [target for _, _, target in cells]
                if kind.is_total and (i + height > len(lefts) or j + width > len(rights)):
                    inside = product(range(j, j + width), range(i, i + height))
                    targets = [
                        target if column < len(rights) and row < len(lefts) else spare
                        for target, (column, row) in zip(targets, inside, strict=True)
                    ]
                starts = [] if kind.is_total else [start for _, start, _ in cells]
                tiles[tile].append([*[lefts[row] for row in rows], *columns, *starts, *targets])
        return tiles

    def _tile(self, kind: Kind, lefts: int, rights: int) -> tuple[int, int]:
        long, short = TILES[self.lanes]
        if min(lefts, rights) == 1:
            return (long, 1) if lefts > 2 else (1, long) if rights > 2 else (1, 1)
        if short == 1 and (kind.regions[1] >= ROW or lefts < long):  # A square loads least.
            return 2, 2
        return (long, short) if lefts >= long else (short, long)
