"""The panels that plots are made of. Only this file knows matplotlib."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from matplotlib import colors, ticker
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from tinygrad_lite.training.rows import as_rows
from tinygrad_lite.viz.look import counted

from ..mlp import MLP, Run
from ..tables import dataset
from .diagnosis import hidden_activations
from .sweeps import Minimum, Sweep

# Colours that stay apart for colour-blind readers.
COLOURS = ["#009e73", "#cc79a7", "#d55e00", "#0072b2", "#8c6d1f", "#56b4e9"]
CLASSES = [("#1f6fb2", "o"), ("#e07b00", "^")]
SHADES = colors.LinearSegmentedColormap.from_list("output", ["#b3d4ee", "#ffffff", "#fdd5a0"])
MOST_POINTS, MOST_UNITS, MOST_NAMED, GRID = 2000, 6, 8, 120
BELOW = {
    "loc": "upper center",
    "bbox_to_anchor": (0.5, -0.15),
    "frameon": False,
    "fontsize": 9,
    "columnspacing": 1,
    "handlelength": 1.6,
}


class Sheet(Figure):
    """A Figure that shows itself in Jupyter, without pyplot's global state."""

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()

    def snapshot(self) -> Image.Image:
        """The figure as an image. From then on, its layout stays as it is."""
        canvas: Any = FigureCanvasAgg(self)
        canvas.draw()
        self.set_layout_engine("none")
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def run_row(figure: Any, run: Run, params: list[float], epoch: int, peers: list[Run]) -> None:
    """The panels of one run, as it stood after `epoch` epochs."""
    model, losses = run.model, [*run.history, run.loss]
    X, Y = dataset.split(run.rows)
    right = dataset.accuracy(model.predictor(X, run.settings.engine)(params), Y)
    title = (
        f"Seed {model.seed}, epoch {epoch:,}: loss {losses[epoch]:.3g}, {right:.0%} of rows right"
    )
    figure.suptitle(title, weight="bold", size=14)
    panels = figure.axes or figure.subplots(1, 3 if model.inputs == 2 else 2)
    for axes in panels:
        axes.clear()
    curve = panels[0]
    curve.plot(losses, color="#cccccc")
    curve.plot(losses[: epoch + 1], color="#333333")
    curve.plot([epoch], [losses[epoch]], "o", color="#333333", clip_on=False)
    _loss_axes(curve, len(run.history), max(max([*r.history, r.loss]) for r in peers))
    curve.set_title("Loss")
    if model.inputs == 2:
        boundary(panels[1], model, run.rows, params, unit_lines=True, engine=run.settings.engine)
        panels[1].set_title("Input space")
    _hidden_space(panels[-1], run, params)


def _loss_axes(axes: Any, epochs: int, highest: float) -> None:
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.set(xlabel="epoch", ylabel="loss", xlim=(0, max(epochs, 1)), ylim=(0, 1.05 * highest or 1))
    axes.spines[["top", "right"]].set_visible(False)


def sweep_curves(axes: Any, result: Sweep, minima: list[Minimum]) -> None:
    curves = {e.seed: np.column_stack([result.epochs, e.curve]) for e in result.endings if e.curve}
    highest = max((curve[:, 1].max() for curve in curves.values()), default=1)
    groups = [
        (
            m.seeds,
            COLOURS[k],
            f"near {m.loss:.3g}, as seed {m.seed}: {counted(len(m.wrong), 'row')} wrong",
        )
        for k, m in enumerate(minima)
    ]
    if rest := [seed for m in result.minima if m not in minima for seed in m.seeds]:
        groups.append((rest, "#999999", "elsewhere"))
    for k, (seeds, colour, where) in enumerate(groups):
        lines = [curves[seed] for seed in seeds[:300]]  # More would only darken the same band.
        axes.add_collection(
            LineCollection(
                lines, colors=colour, alpha=0.55, linewidths=1, zorder=2 - k // len(minima)
            )
        )
        axes.plot([], [], color=colour, linewidth=3, label=f"{counted(len(seeds), 'run')} {where}")
    if result.diverged:
        axes.plot([], [], " ", label=f"{len(result.diverged)} diverged")
    _loss_axes(axes, result.epochs[-1], highest)
    axes.legend(loc="lower left", edgecolor="none")
    axes.set_title(
        f"The same data and learning rate, from {len(result.seeds):,} seeds", weight="bold", size=14
    )


def _range(values: Any, margin: float) -> Any:
    low, high = np.min(values), np.max(values)
    room = margin * (high - low) or 1
    return np.linspace(low - room, high + room, GRID)


def _shade(axes: Any, x: Any, y: Any, outputs: Any) -> None:
    """The output as colour, and the boundary, where it is 0.5, as a line."""
    axes.imshow(
        outputs,
        extent=(x[0], x[-1], y[0], y[-1]),
        origin="lower",
        aspect="auto",
        cmap=SHADES,
        vmin=0,
        vmax=1,
        interpolation="bilinear",
    )
    if outputs.min() < 0.5 < outputs.max():
        axes.contour(x, y, outputs, [0.5], colors="#222222", linewidths=1.5)
    axes.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    axes.locator_params(nbins=5)


def _points(axes: Any, points: Any, labels: Any) -> None:
    size = 130 if len(points) <= MOST_NAMED else 36 if len(points) <= 300 else 9
    for label, (colour, marker) in enumerate(CLASSES):
        x, y = points[(labels > 0.5) == label].T
        axes.scatter(
            x,
            y,
            size * (1.5 if size > 100 and not label else 1),
            colour,
            marker=marker,
            edgecolors="white",
            linewidths=0.6,
            zorder=3,
            label=f"label {label}",
        )


def boundary(
    axes: Any,
    model: MLP,
    rows: Any,
    params: list[float],
    unit_lines: bool,
    engine: str | None = None,
) -> None:
    """The output over the plane of the two inputs, and where each first-layer unit's sum is 0."""
    data = np.array(rows.columns).T[dataset.sample(len(rows), MOST_POINTS)]
    x, y = _range(data[:, 0], 0.25), _range(data[:, 1], 0.25)
    grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    outputs = model.predictor(as_rows("grid", grid), engine)(params)
    _shade(axes, x, y, np.reshape(outputs, (GRID, GRID)))
    units: Any = np.reshape(params[: 3 * model.hidden[0]], (-1, 3)) if unit_lines else []
    for j, (w0, w1, bias) in enumerate(units):
        if w0 or w1:
            nearest = -bias * np.array([w0, w1]) / (w0 * w0 + w1 * w1)
            named = (
                {"color": COLOURS[j], "label": f"unit {j}"}
                if len(units) <= MOST_UNITS
                else {"color": "#999999"}
            )
            axes.axline(
                nearest,
                nearest + np.array([w1, -w0]) / np.hypot(w0, w1),
                linestyle="--",
                linewidth=1.6,
                **named,
            )
    if unit_lines and len(units) <= MOST_UNITS and axes.lines:
        axes.legend(ncols=min(len(units), 3), **BELOW)
    _points(axes, data[:, :2], data[:, 2])
    names = model.schema.axis_names() if model.schema else ["x[0]", "x[1]"]
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(names[1], parse_math=False)


def _hidden_space(axes: Any, run: Run, params: list[float]) -> None:
    """The rows as the output neuron sees them. All that it can do is to draw one straight line."""
    rows = dataset.sample(len(run.rows), MOST_POINTS)
    h, labels = (
        np.array(hidden_activations(run, params, rows)),
        np.array(run.rows.columns[-1])[rows],
    )
    *v, c = np.array(params[-h.shape[1] - 1 :])
    if len(v) <= 2:
        basis, names = np.eye(2)[:, : len(v)], ["h[0]", "h[1]" if len(v) == 2 else ""]
    else:  # Look from where the boundary is a line: along the weights, and the widest way across.
        along = np.array(v) / (np.linalg.norm(v) or 1)
        rest = h - np.outer(h @ along, along)
        across = np.linalg.svd(rest - rest.mean(axis=0), full_matrices=False)[2][0]
        across -= (across @ along) * along
        basis = np.array([along, across * np.copysign(1, across.sum())])
        names = ["h, along the output weights", "h, across them"]
    points, slopes = h @ basis.T, basis @ v
    x, y = (_range([-1, 1, *column], 0.2) for column in points.T)
    _shade(axes, x, y, 0.5 + 0.5 * np.tanh((c + slopes[0] * x + slopes[1] * y[:, None]) / 2))
    _points(axes, points, labels)
    if len(rows) <= MOST_NAMED and run.model.inputs <= 3:
        _name_points(axes, points, [run.rows[i][:-1] for i in rows], labels)
    axes.set(title="Hidden space", xlabel=names[0], ylabel=names[1])
    axes.legend(ncols=2, markerscale=0.7 if len(rows) <= MOST_NAMED else 1.3, **BELOW)


def _name_points(axes: Any, points: Any, inputs: list[list[float]], labels: Any) -> None:
    """Write each row's inputs beside it. Rows in one place share a note, and a clash is ringed."""
    places: dict[int, list[int]] = {}
    for i, point in enumerate(points):
        places.setdefault(
            next((k for k in places if np.hypot(*(points[k] - point)) < 0.15), i), []
        ).append(i)
    for first, together in places.items():
        names = [f"({', '.join(f'{x:.4g}' for x in inputs[i])})" for i in together]
        names[3:] = [f"{len(names) - 3} more"] if len(names) > 3 else []
        clash = len({labels[i] > 0.5 for i in together}) > 1
        if clash:
            axes.scatter(*points[first], 700, facecolors="none", edgecolors="#b00020", linewidths=2)
        right, upper = points[first] > 0
        axes.annotate(
            " and ".join(names) + "\nlook the same" if clash else "\n".join(names),
            points[first],
            textcoords="offset points",
            xytext=(12 if right else -12, (-1 if upper else 1) * (20 if clash else 10)),
            ha="right" if right else "left",
            va="top" if upper else "bottom",
            color="#b00020" if clash else "#222222",
            weight="bold" if clash else "normal",
            size=11,
            in_layout=False,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
            if clash
            else None,
        )
