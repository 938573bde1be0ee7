"""A small program as straight-line code, with its numbers in registers."""

from __future__ import annotations

from ..fuse import unfuse
from ..trace import Program
from .ir import ROWS, Body, Function, lowered


class Straight(Body):
    span = 64

    def __init__(self, program: Program, lanes: int, summed: bool) -> None:
        f, shared = Function("vector", ROWS, lanes), program.parameters
        self.width = min(lanes, 8)

        def load(i: int) -> str:
            if i < shared:
                return f.broadcast(f.at("%parameters", i))
            return f.load(f.at("%data", (i - shared) * lanes))

        def store(i: int, value: str) -> None:
            if summed:
                narrow = f.halved(value, lanes, self.width)
                f.add_into(f.at("%out", i * self.width), narrow, self.width)
            else:
                f.store(value, f.at("%out", i, "%stride"))

        f.run(lowered(unfuse(program)), load, store)
        rows = Function("rows", ROWS, lanes)
        with rows.loop("%count") as vector:
            data = rows.at("%data", vector.index, (program.inputs - shared) * lanes)
            out = "%out" if summed else rows.at("%out", vector.index, lanes)
            rows.do(f"call void @vector({ROWS.replace('%data', data).replace('%out', out)})")
        self.functions = [f, rows]
