"""The command `predict`: a saved model's answer for each row of a file, as CSV."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

from tinygrad_lite.support.words import some
from tinygrad_lite.training import Rows

from ..heads import Output
from ..mlp import MLP
from ..tables import cells, columns
from ..tables.csvfile import CsvFile
from ..tables.schema import Text
from ..training import predictor
from .source import about_gaps, built_in


def as_csv(model: MLP, data: str, decimal: str | None) -> tuple[str, list[str]]:
    """The lines to write, and remarks about them."""
    remarks: list[str] = []
    if found := built_in(data):
        answers = dict(enumerate(model.predict(found[0]), 1))
        lines = list(answers)
    else:
        file = CsvFile(data, expect_header=not model.schema or model.schema.header)
        X = _inputs(model, file, decimal, remarks)
        kept = _complete(X)
        X = X if len(kept) == len(X) else X.take(kept)
        outputs = predictor(model, X, engine=None)(model.numbers()) if kept else []
        answers = {file.lines[i]: output for i, output in zip(kept, outputs, strict=True)}
        lines = sorted([*file.lines, *file.empty_lines, *file.total_lines])
    if missing := len(lines) - len(answers):
        remarks.append(f"Rows that get no prediction, since they hold gaps or totals: {missing:,}.")
    names = ["probability", "class"] if model.head.classes else ["prediction"]
    filled = dict(zip(answers, _cells(model, list(answers.values())), strict=True))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["line", *names])
    writer.writerows([line, *filled.get(line, [""] * len(names))] for line in lines)
    return text.getvalue(), remarks


def _locate(model: MLP, file: CsvFile) -> Sequence[int]:
    """Where the features are: by name, or by position if the model has no names."""
    if model.schema and not model.schema.header:
        return model.schema.by_position(file.path, len(file.columns))
    if names := model.schema.features if model.schema else model.names:
        if file.header is None:
            raise ValueError(
                f"{file.path} has no header, but the model finds its columns by name: "
                f"{some(names, 12)}"
            )
        return [file.find(name) for name in names]
    used = [j for j, column in enumerate(file.columns) if column.kinds.mostly_numbers]
    if len(used) > model.inputs:
        used = [j for j in used if not columns.is_id(file, j)]
    if len(used) != model.inputs:
        raise ValueError(
            f"{file.path} has {len(used)} numeric columns, but the model has {model.inputs} "
            "inputs, and no names to choose them by"
        )
    return used


def _inputs(model: MLP, file: CsvFile, decimal: str | None, remarks: list[str]) -> Rows:
    """The network's inputs, with NaN for a gap that cannot be filled."""
    used, schema = _locate(model, file), model.schema
    if file.titles or (file.header and not (model.names or (schema and schema.header))):
        remarks.append(f"The rows start at line {file.lines[0]}, below a header or a title.")
    if not schema:
        decimal = decimal or file.decimal_mark(used)
        return Rows([file.numbers(j, decimal) for j in used], len(file.lines))
    features = list(zip(schema.columns, used, strict=True))
    numeric = [j for feature, j in features if not isinstance(feature, Text)]
    decimal = decimal or file.decimal_mark(numeric, usual=schema.decimal)
    read: list[Any] = []
    gaps = {}
    for feature, j in features:
        if isinstance(feature, Text):
            read.append(file.columns[j])
            if unknown := feature.unknown(read[-1]):
                remarks.append(feature.describe(unknown))
        else:
            read.append(file.numbers(j, decimal))
        if count := feature.filled(read[-1]):
            gaps[feature.name] = count
    if gaps:
        remarks.append(about_gaps(gaps))
    return schema.inputs(read)


def _complete(X: Rows) -> list[int]:
    with_gaps = [column for column in X.columns if math.isnan(sum(column))]
    gaps = {i for column in with_gaps for i, x in enumerate(column) if math.isnan(x)}
    return [i for i in range(len(X)) if i not in gaps]


def _cells(model: MLP, outputs: list[Output]) -> Iterator[list[Any]]:
    """The prediction, or a probability and the likeliest class."""
    classes = model.schema.classes if model.schema else map(str, range(model.head.classes))
    names = [_as_text(name) for name in classes]
    for output in outputs:
        if not names:
            yield [output]
        else:
            k = int(model.head.guess(output))
            yield [output if len(names) == 2 else output[k], names[k]]


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a class's name as a formula."""
    runs = len(cell) > 1 and cell[0] in "=+-@" and not cells.is_number(cell)
    return f"'{cell}" if runs else cell
