"""What the steps call each Value and each scope: the user's own names, wherever there are any."""

from __future__ import annotations

from collections import Counter

from ...ops import Op
from ...transforms import notation
from ...transforms.notation import Term
from .. import look
from ..graph import Graph
from ..groups import Group

LONGEST_FORMULA = 28  # Characters, in the name of a Value that has no label.
DOTS = Term("…")


class Names:
    """A Value is called by its label, or else by its formula, or else after its scope."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.scopes = _scope_titles(graph.top)
        paths = {
            group: " / ".join(self.scopes[outer] for outer in group.path[1:])
            for group in graph.top.tree()
        }
        self.places = [paths[group] for group in graph.group_of]
        self.terms: list[Term] = []
        self.formulas: list[str] = []  # A leaf has none.
        namesakes, outputs = self._namesakes(), self._outputs()
        for n, value in enumerate(graph.values):
            formula = _brief(value.op, self.operands(n)) if value.op else Term("")
            if graph.labels[n]:
                self.terms.append(self._label(n, namesakes.get(n, n)))
            elif not value.op:
                self.terms.append(Term(f"v{n + 1}"))
            elif n in outputs and (
                DOTS.text in formula.text or len(formula.text) > LONGEST_FORMULA
            ):
                self.terms.append(_words(outputs[n]))
            else:
                self.terms.append(formula)
            self.formulas.append(formula.text)
        self.result = self.terms[graph.root] if graph.labels[graph.root] else Term("result")

    def operands(self, n: int) -> list[Term]:
        """The inputs of a node, with each constant as its number."""
        inputs = zip(self.graph.inputs[n], self.graph.values[n].seen[1:], strict=True)
        return [
            notation.literal(look.typed(number)) if x is None else self.terms[x]
            for x, number in inputs
        ]

    def place(self, n: int) -> str:
        """The scopes around a node: "row 2 / hidden layer / neuron 0"."""
        return self.places[n]

    def gradient(self, n: int) -> str:
        """The derivative of the result with respect to a node: ∂loss/∂w."""
        return derivative(self.result, self.result if n == self.graph.root else self.terms[n])

    def _label(self, n: int, namesake: int) -> Term:
        """The label, with the scope that tells it from a Value of the same name."""
        label, group_of = look.shortened(self.graph.labels[n]), self.graph.group_of
        apart = [group for group in group_of[n].path if group not in group_of[namesake].path]
        return _words(f"{label} of {self.scopes[apart[0]]}" if apart else label)

    def _namesakes(self) -> dict[int, int]:
        """For each node that shares its label with another in the same step, that other node."""
        graph, found = self.graph, {}
        for n, inputs in enumerate(graph.inputs):
            labelled = [x for x in (graph.root, n, *inputs) if x is not None and graph.labels[x]]
            for x in labelled:
                for other in labelled:
                    if other != x and graph.labels[other] == graph.labels[x]:
                        found[x] = other
        return found

    def _outputs(self) -> dict[int, str]:
        """Name each node that is used outside its scope after that scope: "norm[3]"."""
        graph = self.graph
        leaving: dict[Group, list[int]] = {}
        for n, group in enumerate(graph.group_of):
            users = {graph.group_of[user] for user in graph.users[n]} - {group}
            left = [outer for outer in group.path if any(outer not in g.path for g in users)]
            if left and graph.inputs[n]:
                leaving.setdefault(left[0], []).append(n)
        return {
            n: f"{look.shortened(group.name)}[{i}]" if len(nodes) > 1 else self.scopes[group]
            for group, nodes in leaving.items()
            for i, n in enumerate(nodes)
        }


def derivative(of: Term, with_respect_to: Term) -> str:
    return f"∂{of.within(notation.ATOM)}/∂{with_respect_to.within(notation.ATOM)}"


def _words(text: str) -> Term:
    """A name with a space in it needs brackets inside a formula."""
    return Term(text, notation.LOOSEST if " " in text else notation.ATOM)


def _brief(op: Op, operands: list[Term]) -> Term:
    """A formula. If it is long, its longest operands become dots, but one of them stays."""
    formula = notation.spell(op, operands)
    longest_first = sorted(range(len(operands)), key=lambda i: -len(operands[i].text))
    for i in longest_first:
        slack = LONGEST_FORMULA // 2 if operands.count(DOTS) == len(operands) - 1 else 0
        if len(formula.text) <= LONGEST_FORMULA + slack:
            break
        operands[i] = DOTS
        formula = notation.spell(op, operands)
    return formula if formula.text.isprintable() else Term(look.printable(formula.text))


def _scope_titles(top: Group) -> dict[Group, str]:
    """Scopes of one name inside the same scope are numbered from 1: "norm #2"."""
    titles = {top: "whole graph"}
    for group in top.tree():
        counts, seen = Counter(child.name for child in group.children), Counter[str]()
        for child in group.children:
            seen[child.name] += 1
            number = f" #{seen[child.name]}" if counts[child.name] > 1 else ""
            titles[child] = look.shortened(child.name) + number
    return titles
