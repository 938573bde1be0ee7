"""What the steps call each Value and each scope: the user's own names, wherever there are any."""

from __future__ import annotations

import functools
from itertools import permutations

from ...ops import Op
from ...transforms import notation
from ...transforms.notation import Term
from .. import look, titles
from ..graph import Graph
from ..groups import Group, classes
from ..statements import statements

LONGEST_FORMULA = 28  # Characters, in the name of a Value that has no label.
DOTS = Term("…")


class Names:
    """A Value is called by its label, after the call or scope that gave it, or by its formula."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.numbers = _numbers_of_namesakes(graph.top)
        paths = {group: self._path(group) for group in graph.top.tree()}
        self.places = [paths[group] for group in graph.group_of]
        self.terms: list[Term] = []
        self.formulas: list[str] = []  # A leaf has none.
        given = self._variables() | self._outputs("call")
        given |= {n: look.shortened(label) for n, label in enumerate(graph.labels) if label}
        # A scope's name is used in place of a long formula.
        labels = self._outputs("scope") | given
        namesakes = self._namesakes(labels)
        for n, value in enumerate(graph.values):
            formula = _brief(value.op, self.operands(n)) if value.op else Term("")
            is_long = DOTS.text in formula.text or len(formula.text) > LONGEST_FORMULA
            if n in given or (n in labels and is_long):
                self.terms.append(self._told_apart(labels[n], n, namesakes.get(n, n)))
            else:
                self.terms.append(formula if value.op else Term(titles.name(graph, n)))
            self.formulas.append(formula.text)
        self.result = self.terms[graph.root] if graph.root in given else Term("result")

    def title(self, group: Group) -> str:
        """Scopes of one name inside the same scope are numbered from 1: "norm#2"."""
        if not group.parent:
            return "whole graph"
        name = titles.merged(self.graph, [group])
        space = " " if " " in name else ""
        return f"{name}{space}#{self.numbers[group]}" if group in self.numbers else name

    def operands(self, n: int) -> list[Term]:
        """The inputs of a node, with each constant as its number."""
        inputs = zip(self.graph.inputs[n], self.graph.values[n].seen[1:], strict=True)
        return [
            notation.literal(look.typed(number)) if x is None else self.terms[x]
            for x, number in inputs
        ]

    def gradient(self, n: int) -> str:
        """The derivative of the result with respect to a node: ∂loss/∂w."""
        return derivative(self.result, self.result if n == self.graph.root else self.terms[n])

    def _path(self, group: Group) -> str:
        """Such as "row 2 / hidden layer". A call around the whole graph tells nothing."""
        everything = self.graph.top.operations
        scopes = [g for g in _scopes(group) if g.kind == "scope" or g.operations < everything]
        return " / ".join(map(self.title, scopes))

    def _told_apart(self, label: str, n: int, namesake: int) -> Term:
        """The label, with the scope that tells it from a Value of the same name."""
        own, other = (self.graph.group_of[x] for x in (n, namesake))
        apart = [group for group in _scopes(own) if group not in other.path]
        text = f"{label} of {self.title(apart[0])}" if apart else label
        return Term(text, notation.LOOSEST if " " in text else notation.ATOM)

    def _namesakes(self, labels: dict[int, str]) -> dict[int, int]:
        """For each node that shares its label with another in the same step, that other node."""
        found = {}
        for n, inputs in enumerate(self.graph.inputs):
            labelled = [x for x in (self.graph.root, n, *inputs) if x is not None and x in labels]
            for x, other in permutations(labelled, 2):
                if other != x and labels[other] == labels[x]:
                    found[x] = other
        return found

    def _outputs(self, kind: str) -> dict[int, str]:
        """Name what comes out of such groups after the outermost that it leaves: "norm[3]"."""
        graph, found = self.graph, {}
        for group in reversed(graph.top.tree()[1:]):
            if group.kind == kind:
                outputs = [n for n in graph.outputs(group.members) if graph.inputs[n]]
                for i, n in enumerate(outputs):
                    found[n] = self.title(group) + (f"[{i}]" if len(outputs) > 1 else "")
        return found

    def _variables(self) -> dict[int, str]:
        """Name what a round of a loop hands on after its variable, unless that is a list."""
        graph, found, read = self.graph, {}, functools.cache(statements)

        def variable(n: int) -> str:
            line = graph.values[n].line
            statement = line and read(line.file).get(line.number)
            return look.shortened(statement.target) if statement else ""

        for loop in (group for group in graph.top.tree() if group.kind == "loop"):
            own = [n for n in graph.outputs(loop.members) if _scopes(graph.group_of[n])[-1] is loop]
            for n, *others in classes(own, variable):
                if variable(n) and not others:
                    found[n] = variable(n)
        return found


def derivative(of: Term, with_respect_to: Term) -> str:
    return f"∂{of.within(notation.ATOM)}/∂{with_respect_to.within(notation.ATOM)}"


def _scopes(group: Group) -> list[Group]:
    """The groups around a node that the user's code made, and not our way of drawing it."""
    return [outer for outer in group.path[1:] if outer.kind in ("scope", "call", "loop")]


def _brief(op: Op, operands: list[Term]) -> Term:
    """A formula. If it is long, the operands that are formulas become dots, one by one."""
    formula = notation.spell(op, operands)
    inner = [i for i, term in enumerate(operands) if " " in term.text or "(" in term.text]
    inner.sort(key=lambda i: DOTS.text not in operands[i].text)
    for i in inner:
        # The last one gets more room: it is what tells one step of a long sum from the next.
        is_last = i == inner[-1] and (len(inner) > 1 or DOTS.text not in operands[i].text)
        if len(formula.text) <= (2 if is_last else 1) * LONGEST_FORMULA:
            break
        operands[i] = DOTS
        formula = notation.spell(op, operands)
    return formula if formula.text.isprintable() else Term(look.printable(formula.text))


def _numbers_of_namesakes(top: Group) -> dict[Group, int]:
    numbers: dict[Group, int] = {}
    for group in top.tree():
        scopes = [child for child in group.children if child.is_scope]
        for same in classes(scopes, lambda child: child.name):
            if len(same) > 1:
                numbers |= {child: number for number, child in enumerate(same, start=1)}
    return numbers
