"""The "native" engine's Python side: lay the data out in memory, and call the machine code."""

from __future__ import annotations

import ctypes
import functools
import sys
from array import array
from typing import Any

from ...support import threads
from ...transforms import nested
from ..backend import Compiled, Data, Epochs, Job, Signature
from ..fuse import fuse
from ..simplify import simplify, without_dead_code
from ..trace import Program
from . import kernels
from .kernels import Kernel, Layout, cost, padded

MOST_BLOCKS = 8
SHORT_PROGRAM = 700  # In the units of `cost`. Up to here, 16 rows at once are faster than 8.
# Work is counted as cost times rows. A core does some 10**10 of it in a second.
BLOCK = 60_000  # The least work that is worth a block of its own.
SHARED_CALL = 20_000_000  # The least work in one call that pays for threads.
SHORT_CALL = 500_000_000  # A call this short does not keep Ctrl-C waiting.
SIGNAL, NEXT_STEP, TAKEN = 0, 8, 9  # Places in the counters that threads share.

_kernel = functools.lru_cache(maxsize=32)(Kernel)
_cost = functools.lru_cache(maxsize=8)(cost)


@functools.cache
def _give_way() -> int | None:
    """The address of the system's function that lets another thread have the core."""
    if sys.platform == "win32":
        return ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p).value
    return ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value


class _Memory:
    """Zeroed pieces of floats, each of which starts on a cache line."""

    def __init__(self, *sizes: int) -> None:
        self.floats = array("d", [0.0]) * (sum(map(padded, sizes)) + 7)
        start = -_address(self.floats) % 64 // 8
        self.starts = []
        for size in sizes:
            self.starts.append(start)
            start += padded(size)
        self.addresses = [_address(self.floats) + 8 * start for start in self.starts]


def _address(numbers: array[Any] | None) -> int:
    return numbers.buffer_info()[0] if numbers else 0


def _addresses(data: Data) -> array[int]:
    if any(len(column) != data.length for column in data.columns):
        raise ValueError("the columns of the rows differ in length")
    return array("q", map(_address, data.columns))


def function(program: Program, signature: Signature) -> Compiled:
    """Return a function from the flat inputs to the nested result, and its source."""
    kernel = _kernel(fuse(simplify(program._replace(notes=()))), Layout(1), ("call.ll",))
    run = kernel.function("call", 1, ctypes.PYFUNCTYPE)  # Too brief to release the GIL for.
    outputs = slice(program.inputs, program.inputs + len(program.outputs))
    room = array("d", [0.0]) * (len(program.outputs) + kernel.body.scratch)
    nest, may_fail = nested.nester(signature.result), bool(program.index_errors)

    def call(flat: array[float]) -> Any:
        memory = flat + room
        run(memory.buffer_info()[0])
        results = memory[outputs].tolist()
        if may_fail:
            program.check_index(results[-2], results[-1])
        return nest(results)

    return call, kernel.source


@functools.lru_cache(maxsize=32)
def _map_kernel(program: Program) -> tuple[Kernel, Any]:
    kernel = Kernel(simplify(program), Layout(8), ("gather.ll", "map.ll"))
    return kernel, kernel.function("map", 10)


def columns(program: Program, parameters: list[float], data: Data) -> list[list[float]]:
    """Run a program on each row, and return a column for each output."""
    if (len(parameters), len(data.columns)) != (
        program.parameters,
        program.inputs - program.parameters,
    ):
        raise ValueError("the parameters or the rows are not those that the function was made for")
    kernel, run = _map_kernel(program)
    lanes, rows, addresses = kernel.layout.lanes, data.length, _addresses(data)
    vectors, numbers = -(-rows // lanes), array("d", parameters)
    stride = vectors * lanes
    results = array("d", [0.0]) * (stride * kernel.outputs)
    at_once = SHARED_CALL // (lanes * kernel.cost) + 1
    tasks = iter(range(0, vectors, at_once))

    def work() -> None:
        own = _Memory(kernel.body.scratch, kernel.vector)
        for first in tasks:
            run(
                _address(numbers), _address(addresses), rows, first, min(first + at_once, vectors),
                _address(results), stride, kernel.plan, *own.addresses,
            )  # fmt: skip

    try:
        threads.together(work, min(threads.cores(), -(-vectors // at_once)), join_in=True)
    finally:
        list(tasks)  # After Ctrl-C, this leaves nothing for the other threads to take.
    return [results[start : start + rows].tolist() for start in range(0, len(results), stride)]


def _layout(gradient: Program, batch: int) -> Layout:
    work = cost(gradient)
    blocks = MOST_BLOCKS
    # Each block ends with a pass over all the parameters, so it must have much more to do.
    least = max(BLOCK, 100 * gradient.parameters)
    while blocks > 1 and (batch * work < blocks * least or batch < 8 * blocks - 8):
        blocks //= 2
    rows = -(-batch // blocks)
    return Layout(
        1
        if rows == 1
        else 4
        if rows <= 4
        else 8
        if rows <= 8 or work > min(SHORT_PROGRAM, kernels.LONGEST_STRAIGHT)
        else 16,
        blocks,
    )


class _Steps:
    """The machine code of a job."""

    def __init__(self, gradient: Program, update: Program, batch: int, shuffles: bool) -> None:
        layout = _layout(gradient, batch)
        files = ["gather.ll", "descent.ll"]
        files += ["threads.ll"] if layout.blocks > 1 else []
        files += ["shuffle.ll"] if shuffles else []
        self.kernel = kernel = _kernel(gradient, layout, tuple(files), update)
        self.gather, self.alone = kernel.function("gather", 6), kernel.function("alone", 16)
        self.together = kernel.function("together", 17) if layout.blocks > 1 else None
        self.shuffle = kernel.function("shuffle", 5) if shuffles else None
        self.parameters = gradient.parameters


_steps = functools.lru_cache(maxsize=32)(_Steps)


@functools.lru_cache(maxsize=8)
def _loss_alone(gradient: Program) -> Program:
    return without_dead_code(gradient._replace(outputs=gradient.outputs[-1:]))


def _work(cost: int, batch: int) -> int:
    """Of one step."""
    return cost * (batch + 8) + 1000


class loop:
    """Gradient descent in machine code. See `backend.Loop`. Threads may share one."""

    def __init__(self, job: Job) -> None:
        self.job, self.rows, self.columns = job, job.data.length, _addresses(job.data)
        if len(self.columns) != job.gradient.inputs - job.gradient.parameters - 1:
            raise ValueError("the rows are not those that the loss was made for")
        self.cost = _cost(job.gradient)
        self.steps_at_once = max(1, SHORT_CALL // _work(self.cost, job.batch))

    @functools.cached_property
    def steps(self) -> _Steps:
        job = self.job
        return _steps(job.gradient, job.update, job.batch, job.batch < self.rows)

    @functools.cached_property
    def packed(self) -> _Memory | None:
        """If every step has the same rows, they are gathered once."""
        if self.job.batch < self.rows:
            return None
        vectors = -(-self.rows // self.steps.kernel.layout.lanes)
        packed = _Memory(vectors * self.steps.kernel.vector)
        self.steps.gather(_address(self.columns), 0, self.rows, 0, vectors, *packed.addresses)
        return packed

    def shuffle(self, order: array[int], draws: array[int]) -> array[int]:
        orders, shuffle = array("I", draws), self.steps.shuffle
        assert shuffle
        shuffle(
            _address(order), self.rows, _address(draws), len(draws) // self.rows, _address(orders)
        )
        return orders

    def run(self, state: list[array[float]], epochs: Epochs, steps: range) -> tuple[int, float]:
        return self._run(self.steps, state, epochs, steps)

    def loss(self, parameters: array[float]) -> float:
        # One more backward pass is not worth avoiding, unless it would be much of all the work.
        if self.cost <= kernels.LONGEST_STRAIGHT or vars(self).get("packed"):
            code = self.steps
        else:
            code = _steps(_loss_alone(self.job.gradient), self.job.update, self.rows, False)
        return self._run(code, [parameters], None, range(1))[1] / self.rows

    def _run(
        self, code: _Steps, state: list[array[float]], epochs: Epochs | None, steps: range
    ) -> tuple[int, float]:
        """With no `epochs`, only sum all the rows."""
        kernel, count = code.kernel, code.parameters
        if any(len(numbers) != count for numbers in state):
            raise ValueError(f"the loss was made for {count} parameters")
        batch, totals = self.job.batch if epochs else self.rows, padded(kernel.outputs)
        memory = _Memory(padded(count) * len(state), totals * kernel.layout.blocks)
        places = [
            slice(start, start + count)
            for start in range(memory.starts[0], memory.starts[1], padded(count))
        ]
        for place, numbers in zip(places, state, strict=False):
            memory.floats[place] = numbers
        shared = array("q", [0]) * 16
        shared[NEXT_STEP], shared[TAKEN] = steps.start, steps.start * kernel.layout.blocks
        packed = self.packed if epochs or code is vars(self).get("steps") else None
        picks, rates, history = epochs or (None, None, None)
        work = _work(kernel.cost, batch) * len(steps)
        cores = min(self.job.threads, kernel.layout.blocks) if work >= SHARED_CALL else 1

        def take_steps() -> None:
            own = _Memory(
                totals * kernel.body.width,
                kernel.body.scratch,
                kernel.body.span * kernel.vector * (not packed),
            )
            job = (
                memory.addresses[0], _address(self.columns),
                packed.addresses[0] if packed else 0, _address(picks), self.rows, batch,
                _address(rates), len(rates or ()) > 1, _address(history), memory.addresses[1],
                _address(shared), kernel.plan, *own.addresses, steps.stop,
            )  # fmt: skip
            if code.together and cores > 1:
                code.together(*job, _give_way())
            else:
                code.alone(*job)

        try:
            threads.together(take_steps, cores, join_in=work <= 2 * SHORT_CALL)
        finally:
            shared[SIGNAL] = 1
        state[:] = [memory.floats[place] for place in places[: len(state)]]
        return shared[NEXT_STEP], memory.floats[memory.starts[1] + kernel.outputs - 1]
