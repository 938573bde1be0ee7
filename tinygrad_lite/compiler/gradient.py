"""The program of a loss's gradient, from the table of rules.

It has one more input than the loss: the row's weight, which is 1, or 0 in a lane that holds no row.
Its outputs are the weighted gradient of each parameter, and then the weighted loss.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict

from .. import ops
from ..ops import Op
from ..transforms import modes
from ..transforms.tape import BUILT_IN, CONDITIONS, Operand, Tracer, gate, replay
from ..value import Scalar, as_value, topological_order
from .fuse import TERM, add_terms, dot, fuse, parts, unfuse
from .simplify import NOTHING, ONE, ZERO, Builder, Operands, renamed, simplify, without_dead_code
from .trace import Program, trace


def exact_gradient(loss: Program) -> Program:
    """The backward pass of modes.py, in which a branch that is not taken passes nothing back."""
    loss = unfuse(loss)

    def both(*inputs: Tracer) -> list[Scalar]:
        root, *bad_index = replay(loss.code, inputs[:-1], loss.outputs, Op.__call__)
        root = as_value(root * inputs[-1])
        grads = modes.reverse(topological_order(root), root, list(inputs[: loss.parameters]))
        return [*grads, ops.where(bad_index[0], math.nan, root) if bad_index else root]

    program = trace(both, loss.inputs + 1)._replace(parameters=loss.parameters)
    return fuse(simplify(program))


def quick_gradient(loss: Program) -> Program | None:
    """A shorter program, or None if it has a custom operation that is not plain arithmetic.

    A branch that is not taken gets a gradient of 0, and passes that on like any other. So the
    result is exact, unless that 0 meets inf or NaN, and then the result is NaN.
    """
    try:
        return _Backward(loss).program()
    except _NotQuick:
        return None


def has_branches(loss: Program) -> bool:
    """Whether the two programs could ever differ."""
    return any(TERM.get(op, op).used for op, _ in loss.code)


class _NotQuick(Exception):
    pass


@functools.cache
def _built_in_used(op: Op) -> Program:
    return trace(lambda *args: op.used(*args), len(op.partials) + 1)  # type: ignore[misc]


@functools.cache
def _built_in_partial(op: Op, i: int) -> Program:
    return trace(lambda *args: [op.partials[i](*args)], len(op.partials) + 1)


class _Backward:
    """A gradient is a sum of upstream * local, so it is collected as the terms of a dot product."""

    def __init__(self, loss: Program) -> None:
        self.loss, self.builder = loss, Builder(loss.inputs + 1)
        self.slots = self.builder.inline(loss, range(loss.inputs))  # The forward pass.
        self.varying: set[Operand] = set(range(loss.parameters))
        for slot, (op, operands) in enumerate(loss.code, loss.inputs):
            if op not in CONDITIONS and not self.varying.isdisjoint(operands):
                self.varying.add(slot)
        self.products: dict[Operand, list[Operands]] = defaultdict(list)
        self.gated: dict[Operand, list[Operands]] = defaultdict(list)

    def program(self) -> Program:
        loss, apply, weight = self.loss, self.builder.apply, self.loss.inputs
        self.products[loss.outputs[0]].append((weight, ONE))
        for slot in reversed(range(loss.inputs, loss.inputs + len(loss.code))):
            if slot in self.varying and (slot in self.products or slot in self.gated):
                self._pass_back(slot, self._gradient(slot))
        result, *bad_index = renamed(loss.outputs, self.slots)
        result = apply(ops.mul, (result, weight))
        if bad_index:
            result = apply(ops.where, (bad_index[0], math.nan.hex(), result))
        outputs = (*map(self._gradient, range(loss.parameters)), result)
        code = tuple(self.builder.code)
        return without_dead_code(Program(loss.inputs + 1, code, outputs, loss.parameters))

    def _gradient(self, x: Operand) -> Operand:
        total: Operand = NOTHING
        products = self.products.pop(x, [])
        for plain in [a for a, b in products if b == ONE]:
            total = self.builder.apply(ops.add, (total, plain))
        total = add_terms(self.builder, total, ops.mul, [ab for ab in products if ab[1] != ONE])
        return add_terms(self.builder, total, gate, self.gated.pop(x, []))

    def _pass_back(self, slot: int, upstream: Operand) -> None:
        op, operands = self.loss.code[slot - self.loss.inputs]
        if op not in TERM:
            self._edges(op, self.slots[slot], operands, upstream)
            return
        # Each term of a sum has the gradient of the whole sum.
        start, left, right = parts(operands)
        self.products[start].append((upstream, ONE))
        if op is dot:  # The rules of mul only choose an input, so they can run on slot numbers.
            arguments = [ZERO] * len(left), renamed(left, self.slots), renamed(right, self.slots)
            for inputs, partial in zip((left, right), ops.mul.partials, strict=True):
                for x, local in zip(inputs, map(partial, *arguments), strict=True):
                    if x in self.varying:
                        self.products[x].append((upstream, local))
        else:
            for factors in zip(left, right, strict=True):
                self._edges(TERM[op], ZERO, factors, upstream)

    def _edges(self, op: Op, out: Operand, operands: Operands, upstream: Operand) -> None:
        arguments = (out, *renamed(operands, self.slots))
        for i, x in enumerate(operands):
            if x not in self.varying or (used := self._used(op, i, arguments)) in (ZERO, NOTHING):
                continue
            if op in BUILT_IN:
                (local,) = self.builder.call(_built_in_partial(op, i), arguments)
            else:
                local = self._custom(op.partials[i], arguments)
            if used == ONE:
                self.products[x].append((upstream, local))
            else:
                self.gated[x].append((used, self.builder.apply(ops.mul, (upstream, local))))

    def _used(self, op: Op, i: int, arguments: Operands) -> Operand:
        if op.used is None:
            return ONE
        if op not in BUILT_IN:
            raise _NotQuick
        return self.builder.call(_built_in_used(op), arguments)[i]

    def _custom(self, rule: ops.Rule, arguments: Operands) -> Operand:
        if (program := self.builder.users_program(rule, arguments)) is None:
            raise _NotQuick
        return self.builder.call(program, arguments)[0]
