"""From the columns of a file to X and Y: which are features, which class is 1, and the scaling."""

from __future__ import annotations

import functools
import math
from array import array
from typing import Any, NamedTuple

from tinygrad_lite.training.rows import Rows

from . import cells, dataset
from .csvfile import CsvFile


class Schema(NamedTuple):
    """What a saved model must know to read another file as it read its own."""

    features: list[str]
    target: str
    classes: list[str]  # The one that counts as 0, and the one that counts as 1.
    means: list[float]
    deviations: list[float]
    positions: list[int]  # Of the features and then the target, counting from 0,
    width: int  # among this many columns.
    header: bool
    decimal: str  # The decimal mark, if the file showed one.

    def fitted(self, X: Rows) -> Schema:
        """This schema, with the scaling that standardises `X`."""
        means, deviations = zip(*map(dataset.mean_and_deviation, X.columns), strict=True)
        for name, deviation in zip(self.features, deviations, strict=True):
            if not 0 < deviation < math.inf:
                raise ValueError(f"the numbers of {name} are too extreme to be standardised")
        return self._replace(means=list(means), deviations=list(deviations))

    def scaled(self, rows: Any) -> Rows:
        """Rows of raw features, as the model saw its own."""
        X = dataset.features(rows, len(self.features))
        scales = zip(X.columns, self.means, self.deviations, strict=True)
        return Rows(
            [array("d", [(x - mean) / sd for x in column]) for column, mean, sd in scales], len(X)
        )

    def axis_names(self) -> list[str]:
        scales = zip(self.features, self.means, self.deviations, strict=True)
        return [name + " (standardised)" * ((mean, sd) != (0, 1)) for name, mean, sd in scales]

    def locate(self, file: CsvFile) -> list[int]:
        """Where the features are in another file: by name, or if there were none by position."""
        if self.header:
            if file.header is None:
                raise ValueError(
                    f"{file.path} has no header, but the model finds its columns by name: "
                    f"{cells.some(self.features, 12)}"
                )
            return [file.find(name) for name in self.features]
        *features, target = self.positions
        if len(file.columns) == self.width:
            return features
        if len(file.columns) == self.width - 1:
            return [j - (j > target) for j in features]
        raise ValueError(
            f"{file.path} has {len(file.columns)} columns, but the model's file had {self.width}: "
            "give the same ones, with or without the label"
        )


class Examples(NamedTuple):
    """The usable rows of a file, not yet scaled."""

    rows: Rows  # With the label last.
    lines: list[int]
    schema: Schema
    left_out: list[str]


def numeric_columns(file: CsvFile) -> list[int]:
    """A first column with no name in the header only numbers the rows, as pandas and R write it."""
    first = int(file.header is not None and file.header[0] in ("", "Unnamed: 0"))
    return [j for j in range(first, len(file.columns)) if cells.mostly_numbers(file.columns[j])]


def decimal_marks(file: CsvFile, wanted: list[int], usual: str = "") -> set[str]:
    """The decimal marks that the file is known to use. `usual` is that of the model's own file."""
    some = {cell for j in wanted for cell in file.columns[j][:: 1 + len(file.lines) // 2000]}
    marks = cells.decimal_marks(some)
    if marks or file.separator == ",":
        return marks
    if usual:
        return {usual}
    hundreds = file.separator == ";" and any(len(cell) == 3 and cell.isdecimal() for cell in some)
    return {".", ","} if hundreds else set()  # Beside 950, 1.020 could well be 1020.


def numbers(file: CsvFile, wanted: list[int], marks: set[str]) -> list[array[float]]:
    """Some columns as floats, with NaN for a missing cell."""
    return [
        ("," not in marks and cells.plain_numbers(file.columns[j])) or _parsed(file, j, marks)
        for j in wanted
    ]


def _parsed(file: CsvFile, j: int, marks: set[str]) -> array[float]:
    parse, found = functools.lru_cache(100_000)(lambda cell: cells.number(cell, marks)), array("d")
    try:
        found.extend(map(parse, file.columns[j]))
    except ValueError as error:
        raise ValueError(f"{file.place(j, len(found))}: {error}") from None
    return found


def complete_rows(columns: list[array[float]]) -> tuple[Rows, list[int]]:
    """The rows with no missing cell, and their numbers."""
    table = Rows(columns, len(columns[0]))
    gaps = {i for c in columns if math.isnan(sum(c)) for i, x in enumerate(c) if math.isnan(x)}
    kept = [i for i in range(len(table)) if i not in gaps]
    return table.take(kept) if gaps else table, kept


def examples(
    file: CsvFile, target: str | None, positive: str | None, features: list[str] | None
) -> Examples:
    """Choose the columns of a file, and read them."""
    label = len(file.columns) - 1 if target is None else file.find(target)
    used = (
        [file.find(name) for name in features]
        if features
        else [j for j in numeric_columns(file) if j != label]
    )
    if label in used:
        raise ValueError(f"{file.place(label)} is the label, so it cannot be a feature too")
    if not used:
        raise ValueError(f"{file.path} has no numeric column to learn from, besides the label")
    if len(set(used)) < len(used):
        raise ValueError(f"{file.path}: --features names a column twice")
    for j in used:
        file.find(file.names[j])  # Refuses a name that two columns share, as `locate` would.
    marks = decimal_marks(file, used)
    labels, classes = _labels(file, label, positive)
    rows, kept = complete_rows([*numbers(file, used, marks), labels])
    if not kept:
        raise ValueError(
            f"{file.path}: every row has a missing cell: choose fewer columns with --features"
        )
    schema = Schema(
        [file.names[j] for j in used],
        file.names[label],
        classes,
        [0.0] * len(used),
        [1.0] * len(used),
        [*used, label],
        len(file.columns),
        file.header is not None,
        min(marks) if len(marks) == 1 else "",
    )
    chosen = {*used, label}
    left_out = [name for j, name in enumerate(file.names) if j not in chosen]
    return Examples(rows, [file.lines[i] for i in kept], schema, left_out)


def _labels(file: CsvFile, j: int, positive: str | None) -> tuple[array[float], list[str]]:
    """1, 0 or NaN for each row, and the names of the classes. "Yes" is "yes", and "1.0" is "1"."""
    column = file.columns[j]
    texts = {cell: cells.tidy(cell) for cell in dict.fromkeys(column)}
    texts = {cell: text for cell, text in texts.items() if text.lower() not in cells.MISSING_LABEL}

    def key(text: str) -> tuple[float, str]:
        return (
            (cells.number(text, {"."}), "")
            if cells.is_number(text)
            else (math.inf, text.casefold())
        )

    names = {key(text): text for text in reversed(texts.values())}
    order = sorted(names)
    if len(order) > 2 and order[-2][1] == "" and order[-1][1]:
        row = next(
            i for i, cell in enumerate(column) if cell in texts and key(texts[cell]) == order[-1]
        )
        raise ValueError(
            f'{file.place(j, row)}: "{names[order[-1]]:.40}" is not a number, as the other labels '
            "are"
        )
    listed = cells.some([names[k] for k in order])
    if len(order) < 2:
        raise ValueError(
            f"{file.place(j)} needs two classes, but has {f'only {listed}' if order else 'none'}: "
            "choose the label with --target"
        )
    if positive is None and len(order) > 2:
        raise ValueError(
            f"{file.place(j)} has {len(order):,} classes ({listed}): choose one with --positive, "
            "or another column with --target"
        )
    one = order[-1] if positive is None else key(cells.tidy(positive))
    if one not in names:
        raise ValueError(f'{file.place(j)} has no class "{positive}": it has {listed}')
    zero = next(names[k] for k in order if k != one) if len(order) == 2 else f"not {names[one]}"
    codes = {cell: float(key(text) == one) for cell, text in texts.items()}
    return array("d", [codes.get(cell, math.nan) for cell in column]), [zero, names[one]]
