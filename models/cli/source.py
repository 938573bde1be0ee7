"""The DATA of a command: a built-in set or a CSV file, split and scaled for training."""

from __future__ import annotations

import random
import sys
from argparse import Namespace
from typing import Any

from tinygrad_lite.training.rows import Rows

from ..tables import cells, dataset, schema
from ..tables.csvfile import CsvFile


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def built_in(name: str) -> tuple[Any, Any] | None:
    return {"xor": dataset.XOR, "ring": dataset.ring_data(100, 0)}.get(name.lower())


class Source:
    """`X` and `Y` to train on, the rows that are held out, and what there is to say of them."""

    def __init__(self, args: Namespace, holdout: float | None = None, seed: int = 0) -> None:
        self.schema: schema.Schema | None = None
        self.lines: list[int] = []
        self.facts: dict[str, Any] = {}
        self.remarks: list[str] = []
        if data := built_in(args.data):
            if (args.target, args.positive, args.features) != (None, None, None):
                raise ValueError(
                    f"--target, --positive and --features are for CSV files, not for {args.data}"
                )
            rows = dataset.labelled(*data)
        else:
            rows = self._read(args)
        self.held_out: tuple[Rows, Any] | None = None
        if holdout is not None:
            training, test = _split(len(rows), holdout, seed)
            rows, self.held_out = rows.take(training), dataset.split(rows.take(test))
            self.lines = self.lines and [self.lines[i] for i in training]
        self.X, self.Y = dataset.split(rows)
        if self.schema and not args.no_standardize:
            self.schema = self.schema.fitted(self.X)
            self.X = self.schema.scaled(self.X)
            self.held_out = self.held_out and (
                self.schema.scaled(self.held_out[0]),
                self.held_out[1],
            )

    def _read(self, args: Namespace) -> Rows:
        file = CsvFile(args.data)
        features = None if args.features is None else args.features.split(",")
        rows, self.lines, self.schema, left_out = schema.examples(
            file, args.target, args.positive, features
        )
        skipped, (zero, one) = len(file.lines) - len(rows), self.schema.classes
        self.facts = {
            "features": self.schema.features, "left_out": left_out, "target": self.schema.target,
            "positive": one, "skipped_rows": skipped,
        }  # fmt: skip
        self.remarks = [
            f"Features{'' if args.no_standardize else ', standardised'}: "
            f"{cells.some(self.schema.features, 20)}.",
            f"Left out: {cells.some(left_out, 20)}." * bool(left_out),
            f"Label: {self.schema.target}, where {one} counts as 1 and {zero} as 0.",
            f"Lines skipped above the table: {file.titles}." * bool(file.titles),
            f"Rows skipped for missing cells: {skipped:,} of {len(file.lines):,}." * bool(skipped),
        ]
        return rows

    def describe(self) -> None:
        """Say how the file was read. This comes after the work, so that an error stands alone."""
        for text in filter(None, self.remarks):
            remark(text)


def _split(count: int, holdout: float, seed: int) -> tuple[list[int], list[int]]:
    if not (0 < holdout < 1 and 0 < round(holdout * count) < count):
        raise ValueError(
            f"--holdout must be a fraction that leaves some of the {count} rows on each side, such "
            f"as 0.25, but is {holdout:g}"
        )
    test = set(random.Random(seed).sample(range(count), round(holdout * count)))
    return [i for i in range(count) if i not in test], sorted(test)
