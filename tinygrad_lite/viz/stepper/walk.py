"""The steps of both passes, heard from the engine itself."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from ...value import Value, backpropagate
from .. import look
from ..graph import Graph
from .names import Names, derivative
from .rules import Rule, why_unused
from .step import BackwardStep, ForwardStep, Step


def walk(graph: Graph, names: Names) -> list[Step]:
    """A forward step for each operation, and then a backward step for each edge."""
    return [*_forward(graph, names), *_backward(graph, names)]


def _forward(graph: Graph, names: Names) -> Iterator[ForwardStep]:
    for n, node in enumerate(graph.values):
        if node.op:
            name, formula = names.terms[n].text, names.formulas[n]
            formula = "" if formula == name else formula
            yield ForwardStep(node, node.seen[0], name=name, formula=formula, place=names.places[n])


def _backward(graph: Graph, names: Names) -> Iterator[BackwardStep]:
    """The engine tells of the edges that it uses. Each of the others gets its reason here."""
    heard: dict[tuple[Value, int], tuple[float, float]] = {}

    def watch(node: Value, i: int, local: float, grads: dict[Value, float]) -> None:
        heard[node, i] = local, grads[node.inputs[i]]

    grads = backpropagate(graph.order, watch)
    rules = functools.cache(Rule)
    so_far = [0.0] * len(graph.values)
    for n, node in reversed(list(enumerate(graph.values))):
        term, inputs = names.terms[n], graph.inputs[n]
        terms = [term, *names.operands(n)]
        for i, x in enumerate(inputs):
            if x is None:
                continue
            before, local, rule, here, reason = so_far[x], 0.0, "0", "", ""
            if (node, i) in heard:
                local, so_far[x] = heard[node, i]
                rule, here = rules(node.op, i).texts(node.seen, terms)
                if here == look.typed(local):  # A bare number would stand twice, rounded two ways.
                    here = ""
            elif node in grads:
                reason = why_unused(node, i, terms[1:])
            else:
                reason = f"no gradient reached {term.text}"
            yield BackwardStep(
                node=node,
                input=node.inputs[i],
                position=i,
                name=term.text,
                input_name=names.terms[x].text,
                place=names.places[n],
                use=f"operand {i + 1}" if inputs.count(x) > 1 else "",
                held=_held_fixed(graph, names, n, i),
                gradient=names.gradient(x),
                derivative=derivative(term, names.terms[x]),
                upstream=grads.get(node, 0.0),
                before=before,
                total=so_far[x],
                local=local,
                rule=rule,
                here=here,
                reason=reason,
                reached=node in grads,
            )


def _held_fixed(graph: Graph, names: Names, n: int, i: int) -> str:
    """The other operands that may depend on the input. The local derivative ignores that."""
    x, held = graph.inputs[n][i], []
    if x is not None and len(graph.users[x]) > 1:
        for j, other in enumerate(graph.inputs[n]):
            if other == x and j != i:
                held.append(f"the other {names.terms[x].text}")
            elif other is not None and other > x and graph.inputs[other]:
                held.append(names.terms[other].text)
    return " and ".join(held)
