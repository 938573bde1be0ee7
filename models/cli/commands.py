"""What the commands do."""

from __future__ import annotations

import json
import math
import os
from argparse import Namespace
from collections.abc import Collection, Sequence

from tinygrad_lite import Value, adam, momentum, viz
from tinygrad_lite.support import checks, figures, files
from tinygrad_lite.training import Settings
from tinygrad_lite.viz import picture

from .. import training
from ..analysis import diagnosis, plots, sweeps
from ..mlp import MLP
from ..tables import dataset
from . import predictions, report, streams
from .formula import graph_of
from .source import DECIMAL_MARKS, Source

GRAPH_FORMATS = (*picture.FORMATS, "html")
GRAPH_VALUES = 15_000  # About the most Values in the graph that --graph draws.
PLOT_DPI = 130
OPTIMIZERS = {"sgd": None, "momentum": momentum(), "adam": adam()}

Output = tuple[str | None, Collection[str] | None]  # A path, and the endings that it may have.


def train(args: Namespace) -> None:
    """Train the network, and say why it ended where it did."""
    outputs = [
        (args.save, None),
        (args.graph, GRAPH_FORMATS),
        (args.plot, figures.FORMATS),
        (args.replay, ["gif"]),
    ]
    _check_outputs([args.data], outputs)
    if args.plot or args.replay:
        figures.require_matplotlib()
    source = Source(args, args.holdout, args.seed)
    model = source.new_model(args.hidden, args.seed)
    run = training.train_on(model, source.rows, _settings(model, args))
    if args.save:
        model.save(args.save)
    held_out = run.score(source.held_out) if source.held_out else None
    findings = diagnosis.findings(run, held_out)
    if args.graph:
        most = min(100, max(1, GRAPH_VALUES // (2 * len(run.params))))
        rows = run.rows.take(dataset.sample(len(run.rows), most))
        if len(rows) < len(run.rows):
            source.remarks.append(f"{args.graph} shows the loss of a sample of {len(rows)} rows.")
        _save_graph(model.mean_loss(rows), args.graph)
    if args.plot:
        figures.save(plots.plot_run(run), args.plot, PLOT_DPI)
    if args.replay:
        plots.replay(run, args.replay)
    source.describe()
    if args.json:
        streams.result(json.dumps(report.as_json(run, held_out, findings) | source.facts))
    else:
        streams.result(report.as_text(run, held_out, findings, source))


def sweep(args: Namespace) -> None:
    """Train from many seeds, and list the minima that they end in."""
    _check_outputs([args.data], [(args.plot, figures.FORMATS)])
    if args.plot:
        figures.require_matplotlib()
    source, seeds = Source(args), range(checks.integer("--seeds", args.seeds, least=1))
    model = source.new_model(args.hidden)
    result = sweeps.sweep_on(model, source.rows, _settings(model, args), seeds=seeds)
    if args.plot:
        figures.save(plots.plot_sweep(result), args.plot, PLOT_DPI)
    document = {
        "losses": [None if math.isnan(loss) else loss for loss in result.losses],
        "minima": [{"count": m.count, **m._asdict()} for m in result.minima],
        "diverged": result.diverged,
        **source.facts,
    }
    source.describe()
    streams.result(json.dumps(document) if args.json else result)


def _settings(model: MLP, args: Namespace) -> Settings:
    return training.settings_for(
        model,
        lr=args.lr,
        epochs=args.epochs,
        batch_size=args.batch_size,
        optimizer=OPTIMIZERS[args.optimizer],
        weight_decay=args.weight_decay,
        engine=args.engine,
    )


def predict(args: Namespace) -> None:
    """Apply a saved model to the rows of a file, and write CSV."""
    _check_outputs([args.model, args.data], [(args.output, None)])
    model = MLP.load(args.model)
    text, remarks = predictions.as_csv(model, args.data, DECIMAL_MARKS.get(args.decimal))
    if args.output:
        files.write(args.output, text.encode())
    else:
        streams.result(text.removesuffix("\n"))
    for remark in remarks:
        streams.remark(remark)


def draw(args: Namespace) -> None:
    """Draw a formula with its gradients, or step through it."""
    _check_outputs([], [(args.output, GRAPH_FORMATS)])
    is_page = bool(args.output) and _is_page(args.output)
    if args.quiz and not is_page:
        raise ValueError("--quiz makes a page: give its name, as in -o quiz.html")
    if args.blank and is_page:
        raise ValueError("--blank makes a picture, such as -o sheet.pdf: for a page, use --quiz")
    root = graph_of(args.formula, args.values)
    root.backward()
    drawing = viz.steps(root, quiz=args.quiz) if is_page else viz.draw(root, blank=args.blank)
    if args.output:
        drawing.save(args.output)
    else:
        streams.result(drawing)


def _is_page(path: str) -> bool:
    return files.format_of(path, GRAPH_FORMATS) == "html"


def _save_graph(root: Value, path: str) -> None:
    root.backward()
    (viz.steps(root) if _is_page(path) else viz.draw(root)).save(path)


def _check_outputs(inputs: list[str], outputs: Sequence[Output]) -> None:
    """Refuse, before any work is done, a file that could not be written or must not be."""
    taken = [os.path.realpath(path) for path in inputs if os.path.isfile(path)]
    for path, formats in outputs:
        if path is None:
            continue
        if formats:
            files.format_of(path, formats)
        if os.path.realpath(path) in taken:
            raise ValueError(
                f"{path} would be overwritten, but this command also needs it: choose another name"
            )
        files.check_writable(path)
        taken.append(os.path.realpath(path))
