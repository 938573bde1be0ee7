"""What the commands do, and what they print."""

from __future__ import annotations

import csv
import io
import json
import math
import os
import sys
import textwrap
from argparse import Namespace
from collections.abc import Collection, Sequence
from typing import Any

from tinygrad_lite import Value, viz
from tinygrad_lite.support import checks, files
from tinygrad_lite.viz import picture

from .. import mlp
from ..analysis import plots, sweeps
from ..analysis.diagnosis import diagnose
from ..mlp import MLP
from ..tables import cells, dataset, schema
from ..tables.csvfile import CsvFile
from .formula import graph_of
from .source import Source, built_in, remark

GRAPH_FORMATS = (*picture.FORMATS, "html")
GRAPH_VALUES = 15_000  # About the most Values in the graph that --graph draws.
ROWS_SHOWN = 8


def train(args: Namespace) -> None:
    """Train the network, and say why it ended where it did."""
    _check_outputs(
        [args.data],
        (args.save, None),
        (args.graph, GRAPH_FORMATS),
        (args.plot, plots.FORMATS),
        (args.replay, ["gif"]),
    )
    if args.plot or args.replay:
        plots.require_matplotlib()
    source = Source(args, args.holdout, args.seed)
    model = MLP(len(source.X.columns), args.hidden, args.seed)
    model.schema = source.schema
    run = mlp.train(
        model,
        source.X,
        source.Y,
        args.lr,
        args.epochs,
        batch_size=args.batch_size,
        engine=args.engine,
    )
    if args.save:
        model.save(args.save)
    result: dict[str, Any] = {
        "loss": run.loss,
        "accuracy": run.accuracy,
        "outputs": run.outputs,
        **source.facts,
    }
    if source.held_out:
        test = mlp.train(model, *source.held_out, epochs=0, engine=args.engine)
        result["holdout"] = {"rows": len(test.rows), "loss": test.loss, "accuracy": test.accuracy}
    result["findings"] = [finding._asdict() for finding in diagnose(run)]
    if args.graph:
        rows = dataset.sample(
            len(source.X), min(100, max(1, GRAPH_VALUES // (2 * len(run.params))))
        )
        if len(rows) < len(source.X):
            remark(f"{args.graph} shows the loss of a sample of {len(rows)} rows.")
        _save_graph(model.loss(*dataset.split(run.rows.take(rows))), args.graph)
    if args.plot:
        plots.save(plots.plot_run(run), args.plot)
    if args.replay:
        plots.replay(run, args.replay)
    source.describe()
    print(json.dumps(result) if args.json else _report(result, source))


def _report(result: dict[str, Any], source: Source) -> str:
    lines = [
        f"loss {result['loss']:.6g}, accuracy {result['accuracy']:.1%} on {len(source.Y):,} rows"
    ]
    if test := result.get("holdout"):
        lines.append(
            f"held out: loss {test['loss']:.6g}, accuracy {test['accuracy']:.1%} on "
            f"{test['rows']:,} rows"
        )
    if source.schema:
        lines.append(f"label 1 is {source.schema.target} = {source.schema.classes[1]}")
    lines += ["", "   row  label  output" + "      line" * bool(source.lines)]
    for i in dataset.sample(len(source.Y), ROWS_SHOWN):
        line = f"{source.lines[i]:10}" if source.lines else ""
        lines.append(f"{i:6}  {source.Y[i]:5g}  {result['outputs'][i]:6.4f}{line}")
    for finding in result["findings"]:
        text = f"{finding['kind']}: {finding['sentence']}"
        if source.lines and finding["rows"]:
            text += (
                f" (They are lines {' and '.join(str(source.lines[i]) for i in finding['rows'])}.)"
            )
        lines += ["", textwrap.fill(text, 88)]
    return "\n".join(lines)


def sweep(args: Namespace) -> None:
    """Train from many seeds, and list the minima that they end in."""
    _check_outputs([args.data], (args.plot, plots.FORMATS))
    if args.plot:
        plots.require_matplotlib()
    source, seeds = Source(args), range(checks.integer("--seeds", args.seeds, least=1))
    result = sweeps.sweep(
        source.X,
        source.Y,
        args.hidden,
        seeds,
        args.lr,
        args.epochs,
        batch_size=args.batch_size,
        engine=args.engine,
    )
    result.model.schema = source.schema
    if args.plot:
        plots.save(plots.plot_sweep(result), args.plot)
    document = {
        "losses": [None if math.isnan(loss) else loss for loss in result.losses],
        "minima": [{"count": m.count, **m._asdict()} for m in result.minima],
        "diverged": result.diverged,
        **source.facts,
    }
    source.describe()
    print(json.dumps(document) if args.json else result)


def predict(args: Namespace) -> None:
    """Apply a saved model to the rows of a file, and write CSV."""
    _check_outputs([args.model, args.data], (args.output, None))
    model = MLP.load(args.model)
    if data := built_in(args.data):
        X = dataset.features(data[0], model.inputs)
        kept, empty = list(range(len(X))), []
        lines: Sequence[int] = range(1, len(X) + 1)
    else:
        file = CsvFile(args.data)
        used = model.schema.locate(file) if model.schema else schema.numeric_columns(file)
        if len(used) != model.inputs:
            raise ValueError(
                f"{args.data} has {len(used)} numeric columns, but the model has {model.inputs} "
                "inputs, and no names to choose them by"
            )
        marks = schema.decimal_marks(file, used, model.schema.decimal if model.schema else "")
        (X, kept), lines = schema.complete_rows(schema.numbers(file, used, marks)), file.lines
        empty = file.empty_lines
        if file.titles or (file.header and not (model.schema and model.schema.header)):
            remark(f"The rows start at line {lines[0]}, below a header or a title.")
    outputs = model.predict(model.schema.scaled(X) if model.schema else X) if kept else []
    if missing := len(lines) + len(empty) - len(kept):
        remark(f"Rows with missing cells, and so with no prediction: {missing:,}.")
    classes = [_as_text(name) for name in model.schema.classes] if model.schema else ["0", "1"]
    rows: list[list[Any]] = [[line, "", ""] for line in lines]
    for i, p in zip(kept, outputs, strict=True):
        rows[i][1:] = p, classes[p > 0.5]
    rows = sorted(rows + [[line, "", ""] for line in empty])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["line", "probability", "class"], *rows])
    if args.output:
        files.write(args.output, text.getvalue().encode())
    else:
        sys.stdout.write(text.getvalue())


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a class's name as a formula."""
    runs = len(cell) > 1 and cell[0] in "=+-@" and not cells.is_number(cell)
    return f"'{cell}" if runs else cell


def draw(args: Namespace) -> None:
    """Draw a formula with its gradients, or step through it."""
    _check_outputs([], (args.output, GRAPH_FORMATS))
    root = graph_of(args.formula, args.values)
    if args.output:
        _save_graph(root, args.output)
    else:
        root.backward()
        print(viz.draw(root))


def _save_graph(root: Value, path: str) -> None:
    root.backward()
    stepwise = files.format_of(path, GRAPH_FORMATS) == "html"
    (viz.steps if stepwise else viz.draw)(root).save(path)


def _check_outputs(inputs: list[str], *outputs: tuple[str | None, Collection[str] | None]) -> None:
    """Refuse, before any work is done, a file that could not be written or must not be."""
    taken = [os.path.realpath(path) for path in inputs if os.path.exists(path)]
    for path, formats in outputs:
        if path is None:
            continue
        if formats:
            files.format_of(path, formats)
        if os.path.isdir(path or ".") or not os.path.isdir(os.path.dirname(path) or "."):
            raise ValueError(
                f"{path} cannot be written: it is a folder, or its folder does not exist"
            )
        if os.path.realpath(path) in taken:
            raise ValueError(
                f"{path} would be overwritten, but this command also needs it: choose another name"
            )
        taken.append(os.path.realpath(path))
