"""The DATA of `train` and `sweep`: a built-in set or a CSV file, and what there is to say of it."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from tinygrad_lite.support.words import some

from .. import heads
from ..mlp import MLP
from ..tables import dataset, examples
from ..tables.csvfile import CsvFile
from ..tables.examples import Choices, Examples
from ..tables.schema import Numeric, Schema, Text
from .streams import remark

DECIMAL_MARKS = {"point": ".", "comma": ","}
MOST_NAMES = 12


def built_in(name: str) -> tuple[Any, Any] | None:
    return {"xor": dataset.XOR, "ring": dataset.ring_data(100, 0)}.get(name.lower())


class Source:
    """The rows to train on and those that are held out, each as inputs and then a label."""

    def __init__(self, args: Namespace, holdout: float | None = None, seed: int = 0) -> None:
        self.schema: Schema | None = None
        self.lines: Sequence[int] = []
        self.facts: dict[str, Any] = {}
        self.remarks: list[str] = []
        self.classes = [] if args.task == "regress" else ["0", "1"]
        if data := built_in(args.data):
            if (args.target, args.positive, args.features) != (None, None, None):
                raise ValueError(
                    f"--target, --positive and --features are for CSV files, not for {args.data}"
                )
            rows = dataset.labelled(*data, heads.TwoClasses())
            _, test = examples.split(bytes([True] * len(rows)), holdout, seed)
            self.rows, self.held_out = examples.divide(rows, test)
            return
        file = CsvFile(args.data)
        choices = Choices(
            target=args.target,
            features=None if args.features is None else args.features.split(","),
            positive=args.positive,
            task=args.task,
            decimal=DECIMAL_MARKS.get(args.decimal),
            standardize=not args.no_standardize,
            holdout=holdout,
            seed=seed,
        )
        found = examples.read(file, choices)
        self.rows, self.held_out, self.lines = found.rows, found.held_out, found.lines
        self.schema, self.classes = found.schema, found.schema.classes
        self.facts = _facts(found)
        self.remarks = [*_about_columns(found, choices), *_about_rows(found, file)]

    def new_model(self, hidden: int | list[int], seed: int = 0) -> MLP:
        model = MLP(len(self.rows.columns) - 1, hidden, seed, **heads.arguments(len(self.classes)))
        model.schema = self.schema
        return model

    def describe(self) -> None:
        """Say how the file was read. This comes after the work, so that an error stands alone."""
        for text in self.remarks:
            remark(textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False))


def _facts(found: Examples) -> dict[str, Any]:
    classes = found.schema.classes
    return {
        "task": "classify" if classes else "regress",
        "target": found.schema.target,
        "classes": classes,
        "positive": classes[1] if len(classes) == 2 else None,
        "features": found.schema.features,
        "left_out": list(found.left_out),
        "gaps": found.gaps,
        "skipped_rows": found.unlabelled,
    }


def _about_columns(found: Examples, choices: Choices) -> Iterator[str]:
    target, classes, columns = found.schema.target, found.schema.classes, found.schema.columns
    if not classes:
        yield f"Label: {target}, a number, so this is regression."
    elif len(classes) == 2 and classes != ["0", "1"]:
        yield f"Label: {target}, with two classes: {classes[1]} counts as 1 and {classes[0]} as 0."
    else:
        yield f"Label: {target}, with {len(classes)} classes: {some(classes, MOST_NAMES)}."
    if numeric := [f"{c.name:.40}" for c in columns if isinstance(c, Numeric)]:
        yield f"Numbers{', standardised' if choices.standardize else ''}: {_listed(numeric)}."
    if text := [f"{c.name:.40} ({len(c.values)})" for c in columns if isinstance(c, Text)]:
        yield f"Text, with an input for each value: {_listed(text)}."
    if choices.features and found.left_out:
        yield f"Left out: {some(list(found.left_out), MOST_NAMES)}."
    elif found.left_out:
        yield f"Left out: {_listed([f'{c:.40} ({why})' for c, why in found.left_out.items()])}."
    if found.gaps:
        yield about_gaps(found.gaps)


def _about_rows(found: Examples, file: CsvFile) -> Iterator[str]:
    if file.titles:
        yield f"Lines skipped above the table: {file.titles}."
    for line in file.total_lines:
        yield f"Line {line} is left out, since it is a row of totals."
    if found.unlabelled:
        yield f"Rows skipped for having no label: {found.unlabelled:,} of {len(file.lines):,}."


def about_gaps(gaps: dict[str, int]) -> str:
    counts = [f"{name:.40} ({count:,})" for name, count in gaps.items()]
    return f"Gaps filled from the training rows: {_listed(counts)}."


def _listed(items: list[str]) -> str:
    return some(items, MOST_NAMES, longest=100)
