"""Plots of runs and sweeps. matplotlib is loaded with the first one, from panels.py."""

from __future__ import annotations

import importlib.util
import io
from typing import TYPE_CHECKING, Any

from tinygrad_lite.support import files
from tinygrad_lite.support.progress import Progress
from tinygrad_lite.training import Descent

from ..mlp import Run
from .sweeps import Sweep, spaced_epochs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
FRAMES = 30
MOST_MINIMA = 6  # Those that get a colour and a boundary of their own.


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError("plots need the extra [plot]: run pip install matplotlib")


def _panels(result: Any, kind: type, maker: str) -> Any:
    if not isinstance(result, kind):
        raise TypeError(f"expected the result of {maker}, but got {result!r:.40}")
    require_matplotlib()
    from . import panels

    return panels


def plot_run(run: Run, *more: Run) -> Figure:
    """Plot the loss, the boundary (for two inputs) and the hidden space, in a row for each run."""
    runs = [run, *more]
    for r in runs:
        panels = _panels(r, Run, "train")
    columns = 3 if any(r.model.inputs == 2 for r in runs) else 2
    figure = panels.Sheet(figsize=(4.3 * columns, 4.3 * len(runs)), layout="constrained")
    for part, r in zip(figure.subfigures(len(runs), squeeze=False).flat, runs, strict=True):
        panels.run_row(part, r, r.params, len(r.history), runs)
    return figure  # type: ignore[no-any-return]


def plot_sweep(result: Sweep) -> Figure:
    """Plot every loss curve, coloured by minimum, and for two inputs each minimum's boundary."""
    panels = _panels(result, Sweep, "sweep")
    minima = result.commonest(MOST_MINIMA)
    boundaries = len(minima) if result.model.inputs == 2 else 0
    figure = panels.Sheet(
        figsize=(max(9, 2.7 * boundaries), 7.4 if boundaries else 4.6), layout="constrained"
    )
    grid = figure.add_gridspec(
        1 + bool(boundaries), boundaries or 1, height_ratios=[3, 2][: 1 + bool(boundaries)]
    )
    panels.sweep_curves(figure.add_subplot(grid[0, :]), result, minima)
    params = {ending.seed: ending.params for ending in result.endings}
    for k, minimum in enumerate(minima[:boundaries]):
        axes = figure.add_subplot(grid[1, k])
        panels.boundary(axes, result.model, result.rows, params[minimum.seed], unit_lines=False)
        axes.set_title(
            f"seed {minimum.seed}: loss {minimum.loss:.3g}", color=panels.COLOURS[k], weight="bold"
        )
    return figure  # type: ignore[no-any-return]


def replay(run: Run, path: files.PathLike) -> None:
    """Write the training as an animated GIF. Early epochs, where most happens, get most frames."""
    files.format_of(path, ["gif"])
    panels, settings = _panels(run, Run, "train"), run.settings
    frames: list[Any] = []
    loss = run.model.traced_loss(settings.engine)
    marks = spaced_epochs(len(run.history), FRAMES)
    figure = panels.Sheet(
        figsize=(4.3 * (3 if run.model.inputs == 2 else 2), 4.3), dpi=80, layout="constrained"
    )
    with Progress(len(marks), "frame") as progress:
        for epoch in reversed(marks):  # The last frame sets the layout, and the others keep it.
            descent = Descent(loss, run.rows, settings._replace(epochs=epoch))
            params = descent.run(run.start, settings.seed)[0]
            panels.run_row(figure, run, params, epoch, [run])
            frames.insert(0, figure.snapshot())
            progress.advance(1)
    content, durations = io.BytesIO(), [200] * (len(frames) - 1) + [2000]
    frames[0].save(
        content, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    files.write(path, content.getvalue())


def save(figure: Figure, path: files.PathLike) -> None:
    content = io.BytesIO()
    figure.savefig(content, format=files.format_of(path, FORMATS), dpi=130)
    files.write(path, content.getvalue())
