"""Gradient descent in machine code: the Python side of descent.ll and threads.ll."""

from __future__ import annotations

import ctypes
import functools
import sys
from array import array

from ...support import threads
from ..backend import Epochs, Job
from ..simplify import without_dead_code
from ..trace import Program
from . import kernels
from .kernels import Kernel, Layout
from .memory import Memory, address, column_addresses, padded

MOST_BLOCKS = 8
SHORT_PROGRAM = 700  # In the units of `kernels.cost`. Up to here, 16 rows at once beat 8.
# Work is counted as cost times rows. A core does some 10**10 of it in a second.
BLOCK = 60_000  # The least work that is worth a block of its own.
SHARED_CALL = 20_000_000  # The least work in one call that pays for threads.
SHORT_CALL = 500_000_000  # A call this short does not keep Ctrl-C waiting.
SIGNAL, NEXT_STEP, TAKEN = 0, 8, 9  # Places in the counters that threads share.

_cost = functools.lru_cache(maxsize=8)(kernels.cost)


def _work(cost: int, batch: int) -> int:
    """Of one step."""
    return cost * (batch + 8) + 1000


def _layout(gradient: Program, batch: int) -> Layout:
    cost, blocks = _cost(gradient), MOST_BLOCKS
    # Each block ends with a pass over all the parameters, so it must have far more than that to do.
    least = max(BLOCK, 100 * gradient.parameters)
    while blocks > 1 and (batch * cost < blocks * least or batch < 8 * (blocks - 1)):
        blocks //= 2
    widest = 16 if cost <= min(SHORT_PROGRAM, kernels.LONGEST_STRAIGHT) else 8
    lanes = next((lanes for lanes in (1, 4, 8) if lanes * blocks >= batch), widest)
    return Layout(lanes, blocks)


class _Code:
    """The machine code of a job."""

    def __init__(self, gradient: Program, update: Program, layout: Layout, shuffles: bool) -> None:
        files = ["gather.ll", "descent.ll"]
        files += ["threads.ll"] if layout.blocks > 1 else []
        files += ["shuffle.ll"] if shuffles else []
        self.kernel = kernel = Kernel(gradient, layout, files, update)
        self.gather, self.alone = kernel.function("gather", 6), kernel.function("alone", 15)
        self.together = kernel.function("together", 16) if layout.blocks > 1 else None
        self.shuffle = kernel.function("shuffle", 5) if shuffles else None


_code = functools.lru_cache(maxsize=32)(_Code)


@functools.lru_cache(maxsize=8)
def _loss_alone(gradient: Program) -> Program:
    return without_dead_code(gradient._replace(outputs=gradient.outputs[-1:]))


@functools.cache
def _give_way() -> int | None:
    """The address of the system's function that lets another thread have the core."""
    if sys.platform == "win32":
        return ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p).value
    return ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value


class Loop:
    """See `backend.Loop`. Several threads may use one at the same time."""

    def __init__(self, job: Job) -> None:
        gradient, self.job, self.rows = job.gradient, job, job.data.length
        self.columns = column_addresses(job.data, gradient.inputs - gradient.parameters - 1)
        cost, shuffles = _cost(gradient), job.batch < self.rows
        self.steps_at_once = max(1, SHORT_CALL // _work(cost, job.batch))
        self.packed: Memory | None = None
        if job.takes_steps or cost <= kernels.LONGEST_STRAIGHT:
            self.stepper = _code(gradient, job.update, _layout(gradient, job.batch), shuffles)
            if not shuffles:  # Every step has the same rows, so they are gathered once.
                self.packed = self._gathered()
        # The loss comes with the gradient. Leaving that out pays if it is much of all the work.
        if self.packed or cost <= kernels.LONGEST_STRAIGHT:
            self.summer = self.stepper
        else:
            loss = _loss_alone(gradient)
            self.summer = _code(loss, job.update, _layout(loss, self.rows), False)

    def _gathered(self) -> Memory:
        kernel = self.stepper.kernel
        vectors = -(-self.rows // kernel.layout.lanes)
        packed = Memory(vectors * kernel.vector)
        self.stepper.gather(address(self.columns), 0, self.rows, 0, vectors, *packed.addresses)
        return packed

    def shuffle(self, order: array[int], draws: array[int]) -> array[int]:
        orders, shuffle = array("I", draws), self.stepper.shuffle
        assert shuffle
        shuffle(address(order), self.rows, address(draws), len(draws) // self.rows, address(orders))
        return orders

    def run(self, state: list[array[float]], epochs: Epochs, steps: range) -> tuple[int, float]:
        return self._run(self.stepper, state, epochs, steps)

    def loss(self, parameters: array[float]) -> float:
        return self._run(self.summer, [parameters], None, range(1))[1] / self.rows

    def _run(
        self, code: _Code, state: list[array[float]], epochs: Epochs | None, steps: range
    ) -> tuple[int, float]:
        """With no `epochs`, it only sums all the rows."""
        kernel, count = code.kernel, self.job.gradient.parameters
        body, blocks, totals = kernel.body, kernel.layout.blocks, padded(kernel.outputs)
        memory = Memory(*[count] * len(state), totals * blocks)
        places = [slice(start, start + count) for start in memory.starts[:-1]]
        for place, numbers in zip(places, state, strict=True):
            memoryview(memory.floats)[place] = numbers
        shared = array("q", [0]) * 16
        shared[NEXT_STEP], shared[TAKEN] = steps.start, steps.start * blocks
        picks, rates, history = epochs or (None, None, None)
        batch = self.job.batch if epochs else self.rows
        work = _work(kernel.cost, batch) * len(steps)
        cores = min(self.job.threads, blocks) if work >= SHARED_CALL else 1

        def take_steps() -> None:
            packed = self.packed.addresses[0] if self.packed else 0
            chunk = 0 if packed else body.span * kernel.vector
            own = Memory(totals * body.width, body.scratch, chunk)
            job = (
                memory.addresses[0], address(self.columns), packed,
                address(picks), self.rows, batch, address(rates), int(len(rates or ()) > 1),
                address(history), memory.addresses[-1], address(shared), *own.addresses,
            )  # fmt: skip
            if code.together and cores > 1:
                code.together(*job, steps.stop, _give_way())
            else:
                code.alone(*job, steps.stop)

        try:
            threads.together(take_steps, cores, join_in=work <= 2 * SHORT_CALL)
        finally:
            shared[SIGNAL] = 1
        state[:] = [memory.floats[place] for place in places]
        return shared[NEXT_STEP], memory.floats[memory.starts[-1] + kernel.outputs - 1]
