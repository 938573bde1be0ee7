"""From a file to rows that a network can train on. All scaling is fitted to the training rows."""

from __future__ import annotations

import math
import random
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, filterfalse
from typing import Any, NamedTuple

from tinygrad_lite.training import Rows

from . import cells, columns, dataset
from .csvfile import CsvFile
from .schema import Feature, Label, Numeric, Schema, Text


class Choices(NamedTuple):
    """What the user has said about a file. None leaves a matter to the rules."""

    target: str | None = None
    features: list[str] | None = None
    positive: str | None = None
    task: str | None = None  # "classify" or "regress".
    decimal: str | None = None
    standardize: bool = True
    holdout: float | None = None
    seed: int = 0


class Examples(NamedTuple):
    """The rows of a file as a network takes them, each with its label last."""

    rows: Rows
    held_out: Rows | None
    lines: Sequence[int]  # Where each of `rows` is in the file.
    schema: Schema
    left_out: dict[str, str]  # Columns, each with the reason.
    gaps: dict[str, int]  # How many were filled, in each column that had any.
    unlabelled: int  # Rows that were skipped.


def read(file: CsvFile, choices: Choices) -> Examples:
    """Choose the columns of a file, and read them. One at a time, to need little memory."""
    target = len(file.columns) - 1 if choices.target is None else file.find(choices.target)
    used, left_out = _features(file, target, choices.features)
    numeric = [j for j in used if columns.is_numeric(file.columns[j])]
    decimal = choices.decimal or file.decimal_mark([*numeric, target])
    label, labels = _label(file, target, decimal, choices)
    labelled = bytes(not math.isnan(y) for y in labels)
    training, test = split(labelled, choices.holdout, choices.seed)
    if not label.classes:
        scale = _scale(file, target, array("d", compress(labels, training)))
        label = Label(label.name, [], *scale)
        labels = label.scaled(labels)
    labels = array("d", compress(labels, labelled))

    features: list[Feature] = []
    inputs: list[array[float]] = []
    gaps = {}
    for j in used:
        feature: Feature
        column: Any
        if j in numeric:
            column = file.numbers(j, decimal)
            feature = _numeric(file, j, compress(column, training), choices.standardize)
        else:
            column = file.columns[j]
            feature = _text(file, j, list(compress(column, training)))
        inputs += feature.inputs(compress(column, labelled))
        gaps[feature.name] = feature.filled(compress(column, labelled))
        features.append(feature)

    rows = Rows([*inputs, labels], len(labels))
    rows, held_out = divide(rows, bytes(compress(test, labelled)))
    schema = Schema(
        features,
        label,
        positions=[*used, target],
        width=len(file.columns),
        header=file.header is not None,
        decimal=decimal,
    )
    return Examples(
        rows=rows,
        held_out=held_out,
        lines=array("i", compress(file.lines, training)),
        schema=schema,
        left_out={file.names[j]: reason for j, reason in left_out.items()},
        gaps={name: count for name, count in gaps.items() if count},
        unlabelled=labelled.count(0),
    )


def split(usable: bytes, holdout: float | None, seed: int) -> tuple[bytes, bytes]:
    """From a flag for each usable row, flags for those to train on and for those to hold out."""
    if holdout is None:
        return usable, bytes(len(usable))
    rows = array("i", compress(range(len(usable)), usable))
    if not (0 < holdout < 1 and 0 < round(holdout * len(rows)) < len(rows)):
        raise ValueError(
            f"--holdout must be a fraction that leaves some of the {len(rows)} rows on each side, "
            f"such as 0.25, but is {holdout:g}"
        )
    training, test = bytearray(usable), bytearray(len(usable))
    for k in random.Random(seed).sample(range(len(rows)), round(holdout * len(rows))):
        training[rows[k]], test[rows[k]] = 0, 1
    return bytes(training), bytes(test)


def divide(rows: Rows, test: bytes) -> tuple[Rows, Rows | None]:
    """The rows to train on, and those that `test` flags, if there are any."""
    if not any(test):
        return rows, None
    training, held_out = (
        Rows([array("d", compress(column, flags)) for column in rows.columns], sum(flags))
        for flags in (bytes(not flag for flag in test), test)
    )
    return training, held_out


def _features(
    file: CsvFile, target: int, named: list[str] | None
) -> tuple[list[int], dict[int, str]]:
    if named is None:
        used, left_out = columns.choose(file, target)
    else:
        used = [file.find(name) for name in named]
        rest = sorted(set(range(len(file.columns))) - {*used, target})
        left_out = dict.fromkeys(rest, "not in --features")
    if target in used:
        raise ValueError(f"{file.place(target)} is the label, so it cannot be a feature too")
    if not used:
        reasons = "; ".join([f"{file.names[j]:.40}: {why}" for j, why in left_out.items()][:4])
        advice = f" ({reasons}): name some with --features" if left_out else ""
        raise ValueError(f"{file.path} has no column to learn from, besides the label{advice}")
    if len(set(used)) < len(used):
        raise ValueError(f"{file.path}: --features names a column twice")
    for j in used:
        file.find(file.names[j])  # Refuses a name that two columns share, as `predict` would.
    return used, left_out


def _label(file: CsvFile, j: int, decimal: str, choices: Choices) -> tuple[Label, array[float]]:
    """The label, and for each row its number, or NaN if it has none."""
    if choices.task == "regress" and choices.positive is not None:
        raise ValueError("--positive names a class, so it cannot go with --task regress")
    undecided = choices.task is None and choices.positive is None
    if choices.task == "regress" or (undecided and columns.is_regression(file, j, decimal)):
        return Label(file.names[j], []), file.numbers(j, decimal)
    label = Label(file.names[j], columns.classes(file, j, choices.positive))
    return label, label.codes(file.columns[j])


def _scale(file: CsvFile, j: int, numbers: array[float]) -> tuple[float, float]:
    if not numbers:
        raise ValueError(f"{file.place(j)} is empty in every training row: choose other columns")
    mean, deviation = dataset.mean_and_deviation(numbers)
    if not 0 < deviation < math.inf:
        raise ValueError(f"{file.place(j)} has numbers that are too extreme to be standardised")
    return mean, deviation


def _numeric(file: CsvFile, j: int, training: Iterable[float], standardize: bool) -> Numeric:
    mean, deviation = _scale(file, j, array("d", filterfalse(math.isnan, training)))
    return Numeric(file.names[j], mean, *((mean, deviation) if standardize else (0.0, 1.0)))


def _text(file: CsvFile, j: int, training: list[str]) -> Text:
    values = columns.values(training, columns.MAX_VALUES)
    if not values:
        raise ValueError(f"{file.place(j)} is empty in every training row: choose other columns")
    if len(values) > columns.MAX_VALUES:
        raise ValueError(
            f"{file.place(j)} is text with more than {columns.MAX_VALUES:,} values, which is the "
            "limit: leave it out of --features"
        )
    counts = Counter(filter(None, map(cells.key, training)))
    return Text(file.names[j], values, [counts[key] / counts.total() for key in sorted(counts)])
