"""Find the dot products: a chain such as `b + w0 * x0 + w1 * x1` becomes one instruction.

The additions keep their order, so no result changes. A large model is almost all dot products,
and the later stages then have a tenth as many instructions to look at.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from .. import ops
from ..ops import Op
from ..transforms.tape import Instruction, Operand, gate
from .simplify import NOTHING, Builder, Operands, renamed, without_dead_code
from .trace import Primitive, Program

# Their operands are (start, a1, ..., an, b1, ..., bn), for start + term(a1, b1) + ... term(an, bn).
dot, gated_sum = Primitive("dot"), Primitive("gated_sum")
TERM: dict[Op, Op] = {dot: ops.mul, gated_sum: gate}
SUM: dict[Op, Op] = {term: total for total, term in TERM.items()}


def parts(operands: Operands) -> tuple[Operand, Operands, Operands]:
    """The start of a sum, and the left and the right operands of its terms."""
    middle = len(operands) // 2 + 1
    return operands[0], operands[1:middle], operands[middle:]


def joined(start: Operand, terms: Sequence[Operands]) -> Operands:
    """Undo `parts`, from the two operands of each term."""
    left, right = zip(*terms, strict=True)
    return (start, *left, *right)


class _Chain(NamedTuple):
    term: Op
    start: Operand
    terms: list[Operands]


def fuse(program: Program) -> Program:
    code, first = list(program.code), program.inputs
    uses = Counter(chain(program.outputs, *[operands for _, operands in code]))
    products: dict[Operand, Instruction] = {
        slot: found for slot, found in enumerate(code, first) if found[0] in SUM
    }
    chains: dict[Operand, _Chain] = {}
    for slot, (op, operands) in enumerate(code, first):
        if op is not ops.add:
            continue
        so_far, new = operands if operands[1] in products else operands[::-1]
        if new not in products:
            continue
        term, factors = products[new]
        if so_far in chains and uses[so_far] == 1 and chains[so_far].term is term:
            found = chains.pop(so_far)
        elif so_far in products and products[so_far][0] is term:
            found = _Chain(term, NOTHING, [products[so_far][1]])
        else:
            found = _Chain(term, so_far, [])
        found.terms.append(factors)
        chains[slot] = found
    for end, (term, start, terms) in chains.items():
        if len(terms) > 1:
            code[int(end) - first] = SUM[term], joined(start, terms)
    return without_dead_code(program._replace(code=tuple(code)))


def unfuse(program: Program) -> Program:
    """Write each sum out again. Nothing else changes, so the result can be differentiated."""
    code: list[tuple[Op, Operands]] = []
    slots: dict[Operand, Operand] = {}

    def add(op: Op, operands: Operands) -> int:
        code.append((op, operands))
        return program.inputs + len(code) - 1

    for slot, (op, old) in enumerate(program.code, program.inputs):
        if op in TERM:
            total, left, right = parts(renamed(old, slots))
            for factors in zip(left, right, strict=True):
                total = add(ops.add, (total, add(TERM[op], factors)))
            slots[slot] = total
        else:
            slots[slot] = add(op, renamed(old, slots))
    if len(code) == len(program.code):
        return program
    return program._replace(code=tuple(code), outputs=renamed(program.outputs, slots))


def add_terms(builder: Builder, start: Operand, term: Op, terms: Sequence[Operands]) -> Operand:
    """start + term(a1, b1) + ..., as one instruction if there are several terms."""
    if len(terms) == 1:
        return builder.apply(ops.add, (start, builder.apply(term, terms[0])))
    return builder.apply(SUM[term], joined(start, terms)) if terms else start


def size(program: Program) -> int:
    """How many operations the program has, when its sums are written out."""
    return sum(len(operands) - 1 if op in TERM else 1 for op, operands in program.code)
