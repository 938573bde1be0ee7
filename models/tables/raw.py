"""Raw rows in Python: lists, dicts and data frames, as the inputs that a model's network takes."""

from __future__ import annotations

import math
import warnings
from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tinygrad_lite import Value
from tinygrad_lite.support import checks
from tinygrad_lite.support.words import some
from tinygrad_lite.training import Rows, as_column, without_pandas

from . import cells, dataset
from .csvfile import Names
from .schema import Label, Numeric, Schema, Text

if TYPE_CHECKING:
    from ..mlp import MLP

NAMES_ITS_SCOPES = True  # So record() adds none for the calls and loops in this file.


def names_of(table: Any) -> list[str] | None:
    """The names in a data frame, in one of its rows or in a dict, if they are all text."""
    if hasattr(table, "columns") and not isinstance(table, Rows):
        names = list(table.columns)
    else:
        names = list(table.keys()) if hasattr(table, "keys") else []
    return names if names and all(isinstance(name, str) for name in names) else None


def one_row(model: MLP, x: Any) -> list[Value | float]:
    """The inputs for one row. A Value in it keeps its place in the graph."""
    x = _in_order(model, "x", x)
    if not model.schema:
        return checks.scalars("x", x)
    row = checks.sequence("x", x) if checks.is_sequence(x) else [x]
    found: list[Value | float] = []
    for feature, j in zip(model.schema.columns, _places(model.schema, "x", len(row)), strict=True):
        if isinstance(feature, Numeric) and isinstance(row[j], Value):
            found.append(feature.scaled(row[j]))
        else:
            column = _read(model.schema, feature, "x", [row[j]])
            found += [one[0] for one in feature.inputs(column)]
    return found


def inputs(model: MLP, X: Any) -> Rows:
    """The inputs for many rows."""
    X = _in_order(model, "X", X)
    if isinstance(X, (list, tuple)) and any(hasattr(kind, "keys") for kind in set(map(type, X))):
        X = [_in_order(model, f"X[{i}]", row) for i, row in enumerate(X)]
    if not (schema := model.schema):
        return dataset.features(X, model.inputs)
    rows = checks.sequence("X", without_pandas(X))
    if not rows:
        raise ValueError("X is empty: there must be at least one row")
    for i, row in enumerate(rows):
        row = checks.sequence(f"row X[{i}]", row)
        rows[i] = [row[j] for j in _places(schema, f"X[{i}]", len(row))]
    pairs = zip(schema.columns, zip(*rows, strict=True), strict=True)
    return schema.inputs([_read(schema, feature, "X[{}]", column) for feature, column in pairs])


def labelled(model: MLP, X: Any, Y: Any) -> Rows:
    """The inputs, with the number to learn last in each row."""
    labels = _labels(model.schema.label, Y) if model.schema else Y
    return dataset.labelled(inputs(model, X), labels, model.head)


def _in_order(model: MLP, name: str, table: Any) -> Any:
    """Choose the model's columns by name, if both it and the table have names."""
    wanted = model.schema.features if model.schema and model.schema.header else model.names
    if not wanted or not (found := names_of(table)):
        return table
    chosen = [found[j] for j in map(Names(name, found).find, wanted)]
    return table[chosen] if hasattr(table, "columns") else [table[key] for key in chosen]


def _places(schema: Schema, name: str, width: int) -> Sequence[int]:
    """A row holds just the features, or all that a row of the model's file held."""
    if width == len(schema.columns):
        return range(width)
    if width in (schema.width, schema.width - 1):
        return schema.by_position(name, width)
    raise ValueError(
        f"{name} has {width} values, but the model takes {len(schema.columns)}, as they are in "
        f"its file: {some(schema.features, 12)}"
    )


def _text(cell: Any) -> str:
    if isinstance(cell, Value):
        raise TypeError("a text column cannot take a Value: give the word, as it is in the file")
    return "" if cell is None else str(cell)


def _read(schema: Schema, feature: Numeric | Text, place: str, column: Sequence[Any]) -> Any:
    """Floats or words, by the rules for a file. `place` takes the number of a row."""
    if isinstance(feature, Text):
        words = list(map(_text, column))
        if unknown := feature.unknown(words):
            warnings.warn(feature.describe(unknown), stacklevel=2)
        return words
    numbers = array("d")
    try:
        for cell in column:
            if type(cell) is float and math.isfinite(cell):
                numbers.append(cell)
            elif isinstance(cell, str) or cells.key(_text(cell)) is None:
                numbers.append(cells.number(_text(cell), schema.decimal or "."))
            else:
                numbers.append(checks.finite("the cell", cell))
            if feature.fill is None and math.isnan(numbers[-1]):
                numbers.pop()
                raise ValueError("the cell is empty, and this model has no mean to fill it with")
    except (TypeError, ValueError) as error:
        raise type(error)(f'{place.format(len(numbers))}, "{feature.name}": {error}') from None
    return numbers


def _labels(label: Label, Y: Any) -> Any:
    """Labels are as in the file. Classes that are words may also be given by their numbers."""
    if not label.classes:
        return label.scaled(as_column("Y", Y))
    items = checks.sequence("Y", Y)
    if not any(map(cells.is_number, label.classes)) and not any(isinstance(y, str) for y in items):
        return Y
    codes = label.codes(map(_text, items))
    for i, code in enumerate(codes):
        if math.isnan(code):
            raise ValueError(
                f"Y[{i}] is {items[i]!r:.40}, but the model's classes are "
                f"{some(label.classes)}: give each label as it is in the file"
            )
    return codes
