"""Panels that show the rows: among their inputs, as the last layer sees them, and as predicted."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes

from tinygrad_lite.training import Rows, as_rows

from .. import training
from ..mlp import MLP
from ..tables import dataset
from ..tables.schema import Numeric
from ..training import Run
from . import probes

# Colours that stay apart for colour-blind readers.
COLOURS = ["#009e73", "#cc79a7", "#d55e00", "#0072b2", "#8c6d1f", "#56b4e9"]
CLASS_COLOURS = ["#1f6fb2", "#e07b00", "#009e73", "#cc79a7", "#555555", "#b8a000", "#56b4e9"]
MARKERS = "o^sDvP"
MOST_POINTS = 2000  # Of more rows, a sample is drawn.
MOST_NAMED = 8  # Rows that have their inputs written beside them.
MOST_UNITS = 6  # Hidden units that get a line each.
MOST_IN_LEGEND = 12  # Classes.
GRID = 120  # Points along each side of a panel, at which the network is asked.
BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1.5}  # Behind a note.
BELOW: dict[str, Any] = {
    "loc": "upper center",
    "bbox_to_anchor": (0.5, -0.15),
    "frameon": False,
    "fontsize": 9,
    "columnspacing": 1,
    "handlelength": 1.6,
}


def can_show_inputs(model: MLP) -> bool:
    """Two inputs make a plane. For regression, one input and the label do too."""
    return model.inputs == 2 or (model.inputs == 1 and not model.head.classes)


def _input_axes(model: MLP) -> tuple[list[str], Any, Any]:
    """Each input's name, mean and deviation. A plot shows raw numbers, as a file's user knows."""
    if not model.schema:
        names = model.names or [f"x[{i}]" for i in range(model.inputs)]
        return names, np.zeros(model.inputs), np.ones(model.inputs)
    scales = [
        (column.mean, column.deviation) if isinstance(column, Numeric) else (0, 1)
        for column in model.schema.columns
        for _ in column.input_names()
    ]
    means, deviations = np.transpose(scales)
    return model.schema.input_names(), means, deviations


def _label_name(model: MLP) -> str:
    return model.schema.target if model.schema else "label"


def _name_axes(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)
    axes.locator_params(nbins=5)


def _range(values: Any, margin: float) -> Any:
    low, high = np.min(values), np.max(values)
    room = margin * (high - low) or 1
    return np.linspace(low - room, high + room, GRID)


def _size(points: Any) -> int:
    return 130 if len(points) <= MOST_NAMED else 36 if len(points) <= 300 else 14


def _class_colour(k: int) -> str:
    return CLASS_COLOURS[k % len(CLASS_COLOURS)]


def _image(axes: Axes, x: Any, y: Any, pixels: Any, **style: Any) -> None:
    extent = (x[0], x[-1], y[0], y[-1])
    axes.imshow(
        pixels, extent=extent, origin="lower", aspect="auto", interpolation="bilinear", **style
    )
    axes.set(xlim=extent[:2], ylim=extent[2:])


def _regions(axes: Axes, x: Any, y: Any, outputs: Any) -> None:
    """The likeliest class as a colour, which fades where it is in doubt, and its boundary."""
    p = np.reshape(outputs, (GRID, GRID, -1))
    p = np.concatenate([1 - p, p], axis=-1) if p.shape[-1] == 1 else p
    best, ranked = p.argmax(axis=-1), np.sort(p, axis=-1)
    palette = colors.to_rgba_array([_class_colour(k) for k in range(p.shape[-1])])[:, :3]
    lead = (ranked[..., -1] - ranked[..., -2])[..., None]
    _image(axes, x, y, 1 - 0.35 * lead * (1 - palette[best]))
    for k in np.unique(best)[1:]:  # The others' boundaries make up that of the first.
        margin = p[..., k] - np.delete(p, k, axis=-1).max(axis=-1)
        axes.contour(x, y, margin, [0], colors="#222222", linewidths=1.5)


def _points(axes: Axes, model: MLP, points: Any, labels: Any) -> list[Any]:
    """The rows, with a colour and a shape for each class."""
    (x, y), size, count = points.T, _size(points), model.head.classes
    names = model.schema.classes if model.schema else [f"label {k}" for k in range(count)]
    return [
        axes.scatter(
            x[np.round(labels) == k],
            y[np.round(labels) == k],
            s=1.5 * size if size > 100 and k == 0 else size,  # It shows behind a twin.
            color=_class_colour(k),
            marker=MARKERS[k % len(MARKERS)],
            edgecolors="white",
            linewidths=0.6 if size > 14 else 0.3,
            zorder=3,
            label=f"{name:.20}",
        )
        for k, name in enumerate(names)
    ]


def input_space(
    axes: Axes, model: MLP, rows: Rows, params: list[float], *, engine: str | None = None
) -> None:
    """The output over the inputs: regions of classes, a fitted curve, or a fitted surface."""
    rows = rows.take(dataset.sample(len(rows), MOST_POINTS))
    names, means, deviations = _input_axes(model)
    points = np.transpose(rows.columns[:-1]) * deviations + means
    labels = np.array(training.labels_of(model, rows))
    ranges = [_range(column, 0.25 if model.head.classes else 0.05) for column in points.T]
    grid = np.stack(np.meshgrid(*ranges), axis=-1).reshape(-1, model.inputs)
    scaled = as_rows("grid", (grid - means) / deviations)
    outputs = training.predictor(model, scaled, engine)(params)
    if model.head.classes:
        _regions(axes, ranges[0], ranges[1], outputs)
        _points(axes, model, points, labels)
    elif model.inputs == 1:
        axes.scatter(points[:, 0], labels, _size(points), CLASS_COLOURS[0], alpha=0.6, linewidths=0)
        axes.plot(ranges[0], outputs, color="#222222", linewidth=2)
        names = [*names, _label_name(model)]
    else:  # A point stands out from the surface where the network misses it.
        scale = {"cmap": "viridis", "vmin": labels.min(), "vmax": labels.max()}
        surface = np.reshape(outputs, (GRID, GRID))
        _image(axes, ranges[0], ranges[1], surface, **scale)
        if np.ptp(surface) > 0:
            axes.clabel(axes.contour(*ranges, surface, 5, colors="white", linewidths=0.8))
        x, y = points.T
        axes.scatter(x, y, _size(points), labels, edgecolors="white", linewidths=0.5, **scale)
    _name_axes(axes, names[0], names[1])


def unit_lines(axes: Axes, model: MLP, params: list[float]) -> None:
    """Where each first-layer unit's sum is 0. Many such lines would only hide the boundary."""
    if model.inputs != 2 or not model.head.classes or model.hidden[0] > MOST_UNITS:
        return
    _, means, deviations = _input_axes(model)
    for j, (w0, w1, bias) in enumerate(np.reshape(params[: 3 * model.hidden[0]], (-1, 3))):
        if (length := np.hypot(w0, w1)) > 1e-9:
            nearest = -bias * np.array([w0, w1]) / length**2
            ends = np.array([nearest, nearest + np.array([w1, -w0]) / length]) * deviations + means
            axes.axline(*ends, linestyle="--", linewidth=1.6, color=COLOURS[j], label=f"unit {j}")
    if axes.lines:
        axes.legend(handles=list(axes.lines), ncols=min(len(axes.lines), 3), **BELOW)


def predictions(axes: Axes, run: Run, outputs: list[float]) -> None:
    """Each row's prediction against its label. A perfect fit lies on the diagonal."""
    rows = dataset.sample(len(run.rows), MOST_POINTS)
    labels, guesses = np.array(run.labels)[rows], np.array(outputs)[rows]
    ends = _range([*labels, *guesses], 0.05)[[0, -1]]
    axes.plot(ends, ends, color="#999999", linewidth=1)
    axes.scatter(labels, guesses, _size(rows), CLASS_COLOURS[0], alpha=0.6, linewidths=0)
    axes.set(title="Predictions", xlim=ends, ylim=ends)
    _name_axes(axes, _label_name(run.model), "prediction")


def hidden_space(axes: Axes, run: Run, params: list[float]) -> None:
    """The rows as the output sees them. All that it can do is to draw straight lines."""
    model, rows = run.model, dataset.sample(len(run.rows), MOST_POINTS)
    h, labels = np.array(probes.activations(run, rows, params)), np.array(run.labels)[rows]
    output = np.reshape(params[-model.head.size * (h.shape[1] + 1) :], (model.head.size, -1))
    if model.head.size == 1:  # A sigmoid is the softmax of the score and a score of 0.
        output = np.array([0 * output[0], output[0]])
    weights, biases = output[:, :-1], output[:, -1]
    basis, names = _view(h, weights)
    points = h @ basis.T
    x, y = (_range([-1, 1, *column], 0.2) for column in points.T)
    if h.shape[1] <= 2 or len(weights) <= 3:  # Otherwise the regions need more than two axes.
        scores = np.stack(np.meshgrid(x, y), axis=-1) @ basis @ weights.T + biases
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        _regions(axes, x, y, odds / odds.sum(axis=-1, keepdims=True))
    classes = _points(axes, model, points, labels)
    if len(rows) <= MOST_NAMED and model.inputs <= 3:
        _, means, deviations = _input_axes(model)
        inputs = np.array([run.rows[i][:-1] for i in rows]) * deviations + means
        _name_points(axes, points, inputs.round(12), labels)
    axes.set_title("Hidden space")
    _name_axes(axes, *names)
    if len(classes) <= MOST_IN_LEGEND:
        scale = 0.7 if len(rows) <= MOST_NAMED else 1.3
        legend = axes.legend(
            handles=classes, ncols=min(len(classes), 3), markerscale=scale, **BELOW
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _view(h: Any, weights: Any) -> tuple[Any, list[str]]:
    """Two directions in hidden space, with their names, from which the boundaries are lines."""
    if h.shape[1] <= 2:
        return np.eye(2)[:, : h.shape[1]], ["h[0]", "h[1]" if h.shape[1] == 2 else ""]
    if len(weights) > 2:
        directions = np.linalg.svd(weights - weights.mean(axis=0))[2][:2]
        return directions, ["h, along the output weights", "h, along their second direction"]
    along = weights[1] / (np.linalg.norm(weights[1]) or 1)
    rest = h - np.outer(h @ along, along)
    across = np.linalg.svd(rest - rest.mean(axis=0), full_matrices=False)[2][0]  # The widest way.
    across -= (across @ along) * along
    basis = np.array([along, across * np.copysign(1, across.sum())])
    return basis, ["h, along the output weights", "h, across them"]


def _name_points(axes: Axes, points: Any, inputs: list[list[float]], labels: Any) -> None:
    """Write each row's inputs beside it. Rows in one place share a note, and a clash is ringed."""
    places: dict[int, list[int]] = {}
    for i, point in enumerate(points):
        near = (k for k in places if np.hypot(*(points[k] - point)) < 0.15)
        places.setdefault(next(near, i), []).append(i)
    for first, together in places.items():
        names = [f"({', '.join(f'{x:.4g}' for x in inputs[i])})" for i in together]
        if len(names) > 3:
            names[3:] = [f"{len(names) - 3} more"]
        clash = len({round(labels[i]) for i in together}) > 1
        if clash:
            x, y = points[first]
            axes.scatter(x, y, 700, facecolors="none", edgecolors="#b00020", linewidths=2)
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
            bbox=BACKING if clash else None,
        )
