"""How good a model's answers are, and how good they would be with no model at all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from .heads import Head, Output
from .tables import dataset

WRONG = 0.48  # An output that misses its label by more is wrong, or undecided.


def quality(head: Head, guesses: Sequence[float], labels: Sequence[float]) -> float:
    """The share of right guesses or, for regression, the root of the mean squared error."""
    if not head.classes:
        return math.dist(guesses, labels) / math.sqrt(len(labels))
    return sum(guess == round(y) for guess, y in zip(guesses, labels, strict=True)) / len(labels)


def blind_guess(head: Head, labels: Sequence[float]) -> float:
    """The best guess that ignores the inputs: the commonest class, or the mean."""
    if not head.classes:
        return dataset.mean_and_deviation(labels)[0]
    return Counter(map(round, labels)).most_common(1)[0][0]


def spread(head: Head, labels: Sequence[float]) -> float:
    """What counts as a large miss: a whole class, or the deviation of the labels."""
    return 1.0 if head.classes else dataset.mean_and_deviation(labels)[1]


def wrong_rows(head: Head, outputs: Sequence[Output], labels: Sequence[float]) -> list[int]:
    """The rows that are wrong or undecided. At an output of 0.5, a cut at 0.5 would be chance."""
    most, pairs = WRONG * spread(head, labels), zip(outputs, labels, strict=True)
    return [i for i, (output, y) in enumerate(pairs) if head.miss(output, y) > most]
