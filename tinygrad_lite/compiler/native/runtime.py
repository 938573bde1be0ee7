"""The "native" engine as the compiler sees it: a `backend.BackEnd`."""

from __future__ import annotations

import ctypes
import functools
from array import array
from typing import Any

from ...support import threads
from ...transforms import nested
from ..backend import Compiled, Data, Signature
from ..fuse import fuse
from ..simplify import simplify
from ..trace import Program
from .descent import SHARED_CALL
from .descent import Loop as loop
from .kernels import Kernel, Layout
from .memory import Memory, address, column_addresses

__all__ = ["columns", "function", "loop"]


@functools.lru_cache(maxsize=32)
def _call_kernel(program: Program) -> tuple[Kernel, Any]:
    kernel = Kernel(program, Layout(lanes=1), ["call.ll"])
    return kernel, kernel.function("call", 1, ctypes.PYFUNCTYPE)  # Too brief to release the GIL.


def function(program: Program, signature: Signature) -> Compiled:
    """Return a function from the flat inputs to the nested result, and its source."""
    kernel, run = _call_kernel(fuse(simplify(program._replace(notes=()))))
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
    kernel = Kernel(simplify(program), Layout(lanes=8), ["gather.ll", "map.ll"])
    return kernel, kernel.function("map", 9)


def columns(program: Program, parameters: list[float], data: Data) -> list[list[float]]:
    """Run a program on each row, and return a column for each output."""
    if len(parameters) != program.parameters:
        raise ValueError(f"the function was compiled for {program.parameters} parameters")
    kernel, run = _map_kernel(program)
    addresses = column_addresses(data, program.inputs - program.parameters)
    lanes, rows, numbers = kernel.layout.lanes, data.length, array("d", parameters)
    vectors = -(-rows // lanes)
    stride, at_once = vectors * lanes, SHARED_CALL // (lanes * kernel.cost) + 1
    results = array("d", [0.0]) * (stride * kernel.outputs)
    tasks = iter(range(0, vectors, at_once))

    def work() -> None:
        own = Memory(kernel.body.scratch, kernel.vector)
        for first in tasks:
            run(
                address(numbers), address(addresses), rows, first, min(first + at_once, vectors),
                address(results), stride, *own.addresses,
            )  # fmt: skip

    try:
        threads.together(work, threads.cores() if vectors > at_once else 1, join_in=True)
    finally:
        list(tasks)  # After Ctrl-C, this leaves nothing for the other threads to take.
    return [results[start : start + rows].tolist() for start in range(0, len(results), stride)]
