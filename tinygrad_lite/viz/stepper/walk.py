"""The steps of both passes, heard from the engine itself."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from ...transforms import notation
from ...value import Value, backpropagate
from .. import look
from ..graph import Graph
from ..look import typed
from .rules import Rule

LONGEST_FORMULA = 28  # Characters, in the name of a Value that has no label.


class ForwardStep(NamedTuple):
    """One operation computes its result. It prints as a sentence."""

    node: Value
    data: float
    name: str
    work: str  # The operation with its numbers.
    phase: str = "forward"

    def lines(self) -> list[str]:
        return [f"Forward to {self.name}:", f"{self.work} = {typed(self.data)}."]

    def __str__(self) -> str:
        return " ".join(self.lines())


class BackwardStep(NamedTuple):
    """One use of the chain rule, from `node` to one of its inputs. It prints as a sentence."""

    node: Value
    input: Value
    position: int  # Of the input among the node's inputs.
    upstream: float  # The gradient of the node.
    local: float  # The derivative of the node by the input.
    total: float  # The input's gradient so far, with this contribution.
    name: str
    input_name: str
    formula: str  # out = tanh(x)
    variable: str  # x
    rule: str  # 1 - out * out
    here: str  # The rule in the graph's own names, if that differs.
    phase: str = "backward"

    @property
    def contribution(self) -> float:
        return self.upstream * self.local

    def lines(self) -> list[str]:
        return [
            f"Backward from {self.name} to {self.input_name}:",
            f"for {self.formula} the rule is {self.rule},{self.here and f' here {self.here},'}",
            f"so upstream {typed(self.upstream)} × local {typed(self.local)} = "
            f"{typed(self.contribution)}, and the gradient is now {typed(self.total)}.",
        ]

    def __str__(self) -> str:
        return " ".join(self.lines())


Step = ForwardStep | BackwardStep


def walk(graph: Graph) -> list[Step]:
    """Listen to the engine's own backward pass."""
    found: list[Step] = []
    operands: dict[Value, list[notation.Term]] = {}
    terms: dict[Value, notation.Term] = {}
    for n, node in enumerate(graph.values):
        label = look.shortened(graph.labels[n])
        terms[node] = notation.Term(label or f"leaf {n + 1}")
        if node.op:
            for x, number in zip([n, *graph.inputs[n]], node.seen, strict=True):
                if x is not None:  # Show what the passes saw, even if `.data` was assigned since.
                    graph.data[x] = number
            numbers = [notation.literal(typed(x)) for x in node.seen[1:]]
            operands[node] = [terms.get(x, k) for x, k in zip(node.inputs, numbers, strict=True)]
            if not label:
                terms[node] = _brief(node.op, list(operands[node]))
            work = look.printable(notation.spell(node.op, numbers).text)
            found.append(ForwardStep(node, node.seen[0], terms[node].text, work))
    rules = functools.cache(Rule)

    def watch(node: Value, i: int, local: float, grads: dict[Value, float]) -> None:
        upstream, total = grads[node], grads[node.inputs[i]]
        x, rule = node.inputs[i], rules(node.op, i)
        text, here = rule.text(node.seen), rule.text(node.seen, operands[node])
        step = BackwardStep(
            node, x, i, upstream, local, total, terms[node].text, terms[x].text,
            rule.formula, rule.names[i + 1], text, "" if here == text else here,
        )  # fmt: skip
        found.append(step)

    backpropagate(graph.order, watch)
    return found


def _brief(op: Any, args: list[notation.Term]) -> notation.Term:
    """The formula of a Value with no label. If it is long, its longest operands become dots."""
    for i in sorted(range(len(args)), key=lambda i: -len(args[i].text)):
        if len(notation.spell(op, args).text) > LONGEST_FORMULA:
            args[i] = notation.Term("…")
    term = notation.spell(op, args)
    return term._replace(text=look.printable(term.text))
