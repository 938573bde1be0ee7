"""What the page needs in order to ask about a step, and to mark the answers."""

from __future__ import annotations

import json

from ...transforms.tape import BUILT_IN
from ..look import typed
from .step import DIGITS, BackwardStep, Step, rounded


def asked_steps(steps: list[Step]) -> list[int]:
    """A node that no gradient reached leaves nothing to work out."""
    return [k for k, step in enumerate(steps) if isinstance(step, BackwardStep) and step.reached]


def exact_numbers(step: BackwardStep) -> dict[str, str]:
    """The numbers that answers and slips are made of, as JavaScript spells them."""
    numbers = {
        "upstream": step.upstream,
        "local": step.local,
        "localByHand": _local_by_hand(step),
        "before": step.before,
        "total": step.total,
        "output": step.node.seen[0],
        "input": step.node.seen[step.position + 1],
    }
    return {name: json.dumps(x) for name, x in numbers.items()}


def _local_by_hand(step: BackwardStep) -> float:
    """The rule on the page's rounded numbers. Near tanh's limits that is far from the true one."""
    op, (result, *inputs) = step.node.op, step.node.seen
    if op is None or op not in BUILT_IN or step.reason:
        return step.local
    shown = [typed(result, DIGITS), *rounded(op, inputs, result)[0]]
    return float(op.partials[step.position](*map(float, shown)))
