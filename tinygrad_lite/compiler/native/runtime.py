"""The "native" engine's Python side: lay the data out in memory, and call the machine code."""

from __future__ import annotations

import ctypes
import functools
import os
import threading
from array import array
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_double, c_int64, c_void_p
from typing import Any

from ...training.rows import Rows
from .. import engines
from ..shapes import Compiled, Signature, nester
from ..trace import Program
from . import llvm, machine

BLOCKS = 8  # A large batch is cut into this many blocks, however many threads there are.
LONG_PROGRAM = 400  # Instructions. Up to here, 16 rows at once are faster than 8.
# Work is counted in instructions times rows. A core does some 10**10 of them in a second.
SHARED_STEP = 400_000  # The least work in one step that pays for threads,
SHARED_CALL = 20_000_000  # and the least in one call.
SHORT_CALL = 500_000_000  # A call this short does not keep Ctrl-C waiting.

POINTER, INT = c_void_p, c_int64
SIGNATURES: dict[str, dict[str, Any]] = {
    "call.ll": {"run": ctypes.PYFUNCTYPE(None, POINTER)},  # Too brief to release the GIL for.
    "map.ll": {"run": CFUNCTYPE(None, POINTER, POINTER, INT, INT, INT, POINTER, POINTER)},
    "descent.ll": {
        "run": CFUNCTYPE(None, POINTER, POINTER, INT, INT, INT, INT, c_double, *[POINTER] * 7),
        "shuffle": CFUNCTYPE(None, POINTER, INT, INT, POINTER),
    },
}
_YIELD = ctypes.cast(ctypes.CDLL(None).sched_yield, POINTER) if os.name == "posix" else None


class _Kernel:
    """A compiled program, and the sizes that its callers need."""

    def __init__(
        self, program: Program, parameters: int, loop: str, lanes: int, blocks: int
    ) -> None:
        module = llvm.Module(program, parameters, lanes, summed=loop == "descent.ll")
        units = module.texts(loop, blocks)
        self.source = "\n".join(units)
        self.cost, self.scratch = module.cost, len(module.scratch) * lanes
        self._code = machine.Code(units, machine.HOST)
        self.calls = {
            name: kind(self._code.addresses[name]) for name, kind in SIGNATURES[loop].items()
        }


_kernel = functools.lru_cache(maxsize=32)(_Kernel)


class _Memory:
    """Zeroed floats that start on a cache line."""

    def __init__(self, size: int) -> None:
        floats = array("d", [0.0]) * (size + 7)
        start = floats.buffer_info()[0]
        skip = -start % 64
        self.address = start + skip
        self.view: Any = memoryview(floats)[skip // 8 : skip // 8 + size]


def _address(numbers: array[Any] | None) -> int | None:
    return numbers.buffer_info()[0] if numbers else None


def _pack(table: Rows, lanes: int) -> tuple[_Memory, int]:
    """Copy the columns, each with room to read a whole vector from any row. Return the stride."""
    stride = (len(table) // lanes + 2) * lanes
    memory = _Memory(stride * len(table.columns))
    for j, column in enumerate(table.columns):
        memory.view[j * stride : j * stride + len(table)] = column
    return memory, stride


def function(program: Program, signature: Signature) -> Compiled:
    """Return a function from the flat inputs to the nested result, and its source."""
    kernel = _kernel(program._replace(notes=()), program.inputs, "call.ll", 1, 1)
    outputs = slice(program.inputs, program.inputs + len(program.outputs))
    room, nest = (
        array("d", [0.0]) * (len(program.outputs) + kernel.scratch),
        nester(signature.result),
    )

    def call(flat: array[float]) -> Any:
        memory = flat + room
        kernel.calls["run"](memory.buffer_info()[0])
        return nest(memory[outputs].tolist())

    return call, kernel.source


def mapper(program: Program, parameters: int, table: Rows) -> Callable[[list[float]], Any]:
    """Return a function from the parameters to a column of numbers for each output."""
    lanes, rows = llvm.WIDTH, len(table)
    kernel = _kernel(program, parameters, "map.ll", lanes, 1)
    columns, stride = _pack(table, lanes)
    size = stride * len(program.outputs)
    at_once = lanes * (SHORT_CALL // (lanes * kernel.cost) + 1)

    def outputs(values: list[float]) -> Any:
        numbers, results, scratch = array("d", values), _Memory(size), _Memory(kernel.scratch)
        for start in range(0, rows, at_once):
            stop = min(start + at_once, rows)
            kernel.calls["run"](
                _address(numbers), columns.address, stride, start, stop,
                results.address, scratch.address,
            )  # fmt: skip
        return [results.view[start : start + rows].tolist() for start in range(0, size, stride)]

    return outputs


class Loop:
    """Epochs of gradient descent in machine code. It means what `loops.Loop` means."""

    def __init__(
        self, program: Program, parameters: int, table: Rows, batch: int, threads: int
    ) -> None:
        self.rows, self.parameters, self.batch = len(table), parameters, batch
        # Lanes and blocks set the order of the additions, so they depend on the job alone.
        lanes = 8 if batch <= 8 or len(program.code) > LONG_PROGRAM else 16
        self.blocks = (
            BLOCKS if batch >= BLOCKS * lanes and batch * len(program.code) >= SHARED_STEP else 1
        )
        self.threads = min(threads or engines.cores(), self.blocks) if _YIELD else 1
        self.kernel = _kernel(program, parameters, "descent.ll", lanes, self.blocks)
        self.columns, self.stride = _pack(table, lanes)
        self.epoch_cost = self.kernel.cost * (self.rows + 32 * (self.rows // batch))
        self.chunk = max(1, SHORT_CALL // self.epoch_cost)

    def epochs(
        self, values: list[float], lr: float, count: int, draws: array[int] | None
    ) -> array[float]:
        return self._run(values, lr, count, self.batch, draws)

    def loss(self, values: list[float]) -> float:
        return self._run(list(values), 0.0, 1, self.rows, None)[0]

    def _run(
        self, values: list[float], lr: float, count: int, batch: int, draws: array[int] | None
    ) -> array[float]:
        kernel, size = self.kernel, llvm.groups(self.parameters) * llvm.WIDTH
        work = self.epoch_cost * count
        threads = self.threads if work >= SHARED_CALL else 1
        # One allocation: the parameters, the blocks' totals, the counters, each thread's own part.
        own = size * llvm.WIDTH + kernel.scratch
        counters = size * (1 + self.blocks)
        memory, history = _Memory(counters + 16 + threads * own), array("d", [0.0]) * count
        memory.view[: self.parameters] = array("d", values)
        if draws:
            kernel.calls["shuffle"](self.columns.address, self.stride, self.rows, _address(draws))

        def run(thread: int) -> None:
            sums = memory.address + 8 * (counters + 16 + thread * own)
            kernel.calls["run"](
                memory.address, self.columns.address, self.stride, self.rows, batch, count, lr,
                _address(history), _address(draws), memory.address + 8 * size,
                memory.address + 8 * counters, _YIELD, sums, sums + 8 * size * llvm.WIDTH,
            )  # fmt: skip

        # Python cannot see Ctrl-C from inside machine code, so it only waits on a long call.
        joins_in = work <= SHORT_CALL
        workers = [
            threading.Thread(target=run, args=[i]) for i in range(1 if joins_in else 0, threads)
        ]
        try:
            for worker in workers:
                worker.start()
            if joins_in:
                run(0)
            for worker in workers:
                worker.join()
        finally:
            memory.view[counters] = 1.0  # The stop signal.
        values[:] = memory.view[: self.parameters].tolist()
        return history
