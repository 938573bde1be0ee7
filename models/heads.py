"""The three kinds of output. A head turns the network's last scores into an answer and a loss.

Training, sweeps, diagnosis and plots ask the head, so they need not know which kind it is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from tinygrad_lite import Scalar, Value, cross_entropy, scope, sigmoid, softmax, softplus
from tinygrad_lite.support import checks

NAMES_ITS_SCOPES = True  # So record() adds none for the calls in this file.

Output = Any  # The answer for one row: a float or, with several classes, a list of them.


@dataclass(frozen=True)
class TwoClasses:
    """One score. Its sigmoid is the probability of the label 1."""

    size, classes, measure = 1, 2, "accuracy"
    rule = "a label must lie between 0 and 1. For other labels, use classes= or regression=True"

    def output(self, z: Value) -> Value:
        return sigmoid(z)

    def loss(self, z: Value, y: Scalar) -> Value:
        with scope("log loss"):
            return softplus(z) - y * z  # From the score: log(sigmoid(z)) would round.

    def allows(self, y: float) -> bool:
        return 0 <= y <= 1

    def guess(self, p: Output) -> int:
        return int(p > 0.5)

    def miss(self, p: Output, y: float) -> float:
        return float(abs(p - y))


@dataclass(frozen=True)
class ManyClasses:
    """A score for each class. Their softmax gives the probabilities."""

    classes: int
    measure = "accuracy"

    @property
    def size(self) -> int:
        return self.classes

    @property
    def rule(self) -> str:
        return f"a label must be a whole number from 0 to {self.classes - 1}"

    def output(self, z: list[Value]) -> list[Value]:
        return softmax(z)

    def loss(self, z: list[Value], y: Scalar) -> Value:
        return cross_entropy(z, y)

    def allows(self, y: float) -> bool:
        return y.is_integer() and 0 <= y < self.classes

    def guess(self, p: Output) -> int:
        return max(range(self.classes), key=p.__getitem__)

    def miss(self, p: Output, y: float) -> float:
        """As for two classes, between the label and its strongest rival."""
        rival = max(q for k, q in enumerate(p) if k != y)
        return float(rival / (rival + p[int(y)]))


@dataclass(frozen=True)
class Regression:
    """One score, which is the prediction."""

    size, classes, measure = 1, 0, "rmse"
    rule = "a label must be a finite number"

    def output(self, z: Value) -> Value:
        return z

    def loss(self, z: Value, y: Scalar) -> Value:
        with scope("squared error"):
            return (z - y) ** 2

    def allows(self, y: float) -> bool:
        return math.isfinite(y)

    def guess(self, prediction: Output) -> float:
        return float(prediction)

    def miss(self, prediction: Output, y: float) -> float:
        return float(abs(prediction - y))


Head = TwoClasses | ManyClasses | Regression


def choose(classes: int, regression: bool) -> Head:
    """The head for the arguments of `MLP`."""
    classes = checks.integer("classes", classes, least=2)
    if not isinstance(regression, bool):
        raise TypeError(f"regression must be True or False, but is {regression!r:.40}")
    if regression and classes != 2:
        raise ValueError("regression predicts a number, so it cannot have classes too")
    return Regression() if regression else TwoClasses() if classes == 2 else ManyClasses(classes)


def arguments(classes: int) -> dict[str, Any]:
    """The arguments of `MLP` for a head with this many classes. With none, it is regression."""
    return {"classes": classes} if classes else {"regression": True}
