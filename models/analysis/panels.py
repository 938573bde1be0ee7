"""The panels that plots are made of. Those that show the rows are in spaces.py."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from tinygrad_lite.support.words import counted

from .. import measures, training
from ..tables import dataset
from ..training import Run
from .spaces import COLOURS, can_show_inputs, hidden_space, input_space, predictions, unit_lines
from .sweeps import Minimum, Sweep


def snapshot(figure: Figure) -> Image.Image:
    """The figure as an image. From then on, its layout stays as it is."""
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    figure.set_layout_engine("none")
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def count(run: Run) -> int:
    """How many panels a run has."""
    return 3 if can_show_inputs(run.model) else 2


def run_row(
    figure: Any, run: Run, params: list[float], *, epoch: int, name: str, peers: list[Run]
) -> None:
    """The panels of one run, as it stood after `epoch` epochs."""
    model, head, losses = run.model, run.model.head, [*run.history, run.loss]
    outputs = training.predictor(model, dataset.split(run.rows)[0], run.settings.engine)(params)
    quality = measures.quality(head, list(map(head.guess, outputs)), run.labels)
    result = f"{quality:.0%} of rows right" if head.classes else f"rmse {quality:.3g}"
    name = name.capitalize() if name.startswith(("seed", "run")) else f"With {name}"
    title = f"{name}, epoch {epoch:,}: loss {losses[epoch]:.3g}, {result}"
    figure.suptitle(title, weight="bold", size=min(14, 460 * count(run) / len(title)))
    panels = figure.axes or figure.subplots(1, count(run))
    for axes in panels:
        axes.clear()
    curve = panels[0]
    curve.plot(losses, color="#cccccc")
    curve.plot(losses[: epoch + 1], color="#333333")
    curve.plot([epoch], [losses[epoch]], "o", color="#333333", clip_on=False)
    _loss_axes(curve, len(run.history), max(max([*r.history, r.loss]) for r in peers))
    curve.set_title("Loss")
    if can_show_inputs(model):
        input_space(panels[1], model, run.rows, params, engine=run.settings.engine)
        fitted = "Fitted curve" if model.inputs == 1 else "Fitted surface"
        panels[1].set_title("Input space" if head.classes else fitted)
        unit_lines(panels[1], model, params)
    if head.classes:
        hidden_space(panels[-1], run, params)
    else:
        predictions(panels[-1], run, outputs)


def loss_curves(axes: Axes, curves: list[list[float]], labels: Sequence[str]) -> None:
    """On logarithmic axes where that is possible, since runs differ by factors."""
    styles = cycle(product(["-", "--", ":"], COLOURS))
    for curve, (dashes, colour) in zip(curves, styles, strict=False):
        axes.plot(curve, color=colour, linestyle=dashes, linewidth=2)
    _epoch_axis(axes, max(map(len, curves)) - 1)
    if min(map(min, curves)) > 0:
        axes.set_yscale("log")
    texts = [f"{label}: {curve[-1]:.3g}" for label, curve in zip(labels, curves, strict=True)]
    for text in axes.legend(axes.lines, texts, title="last loss", edgecolor="none").get_texts():
        text.set_parse_math(False)


def _loss_axes(axes: Axes, epochs: int, highest: float) -> None:
    _epoch_axis(axes, epochs)
    axes.set_ylim(0, 1.05 * highest or 1)


def _epoch_axis(axes: Axes, epochs: int) -> None:
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.set(xlabel="epoch", ylabel="loss", xlim=(0, max(epochs, 1)))
    axes.spines[["top", "right"]].set_visible(False)


def sweep_curves(axes: Axes, result: Sweep, minima: list[Minimum]) -> None:
    curves = {e.seed: np.column_stack([result.epochs, e.curve]) for e in result.endings if e.curve}
    highest = max((curve[:, 1].max() for curve in curves.values()), default=1)
    groups = []
    for k, m in enumerate(minima):
        where = f"near {m.loss:.3g}, as seed {m.seed}: {counted(len(m.wrong), 'row')} wrong"
        groups.append((m.seeds, COLOURS[k], where))
    if rest := [seed for m in result.minima if m not in minima for seed in m.seeds]:
        groups.append((rest, "#999999", "elsewhere"))
    for k, (seeds, colour, where) in enumerate(groups):
        lines = [curves[seed] for seed in seeds[:300]]  # More would only darken the same band.
        zorder = 2 if k < len(minima) else 1  # The grey curves lie behind the others.
        axes.add_collection(
            LineCollection(lines, colors=colour, alpha=0.55, linewidths=1, zorder=zorder)
        )
        axes.plot([], [], color=colour, linewidth=3, label=f"{counted(len(seeds), 'run')} {where}")
    if result.diverged:
        axes.plot([], [], " ", label=f"{len(result.diverged)} diverged")
    _loss_axes(axes, result.epochs[-1], highest)
    axes.legend(loc="lower left" if result.model.head.classes else "upper right", edgecolor="none")
    axes.set_title(
        f"The same data and learning rate, from {len(result.seeds):,} seeds", weight="bold", size=14
    )
