"""Plots of runs and sweeps. matplotlib is loaded with the first one."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tinygrad_lite.support import figures, files
from tinygrad_lite.support.progress import Progress
from tinygrad_lite.training import Descent, Fit

from .. import training
from ..training import Run
from .sweeps import Sweep, spaced_epochs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FRAMES = 30
PANEL = 4.3  # Its width and height, in inches.
MOST_MINIMA = 6  # Those that get a colour and a boundary of their own.


def _check(results: Sequence[object], kind: type | tuple[type, ...], maker: str) -> None:
    """Call this before importing panels.py, which needs matplotlib."""
    for result in results:
        if not isinstance(result, kind):
            raise TypeError(f"expected the result of {maker}, but got {result!r:.40}")
    figures.require_matplotlib()


def plot_run(run: Run, *more: Run) -> Figure:
    """Plot each run in a row: its loss, what it makes of the inputs, and its last layer's view."""
    runs = [run, *more]
    _check(runs, Run, "train")
    from . import panels

    columns = max(map(panels.count, runs))
    figure = figures.new(PANEL * columns, PANEL * len(runs))
    parts = figure.subfigures(len(runs), squeeze=False).flat
    for part, r, name in zip(parts, runs, _names(runs), strict=True):
        peers = [other for other in runs if other.model.head == r.model.head]
        panels.run_row(part, r, r.params, epoch=len(r.history), name=name, peers=peers)
    return figure


def plot_losses(*runs: Run | Fit, labels: Sequence[str] | None = None) -> Figure:
    """Overlay the loss curves of results of `train` or `sgd`, to compare them."""
    if not runs:
        raise TypeError("plot_losses needs at least one result of train or sgd")
    _check(runs, (Run, Fit), "train or sgd")
    from . import panels

    if labels is None:
        names = iter(_names([run for run in runs if isinstance(run, Run)]))
        labels = [next(names) if isinstance(r, Run) else f"fit {k}" for k, r in enumerate(runs, 1)]
    if isinstance(labels, str) or len(labels) != len(runs):
        raise ValueError(f"labels must be a list with one name for each of the {len(runs)} curves")
    figure = figures.new(8, 4.8)
    panels.loss_curves(figure.add_subplot(), [[*r.history, r.loss] for r in runs], labels)
    return figure


def _names(runs: list[Run]) -> list[str]:
    """Each run is named by the settings in which the runs differ, or else by its seed."""

    def called(f: Any) -> str:
        return str(getattr(f, "__name__", None) or getattr(f, "name", f))

    def facts(run: Run) -> list[str]:
        model, settings = run.model, run.settings
        return [
            f"seed {model.seed}",
            f"hidden {','.join(map(str, model.hidden))}",
            called(model.activation),
            called(settings.optimizer or "plain descent"),
            "an lr schedule" if callable(settings.lr) else f"lr {settings.lr:.3g}",
            f"batches of {settings.batch_size}" if settings.batch_size else "all rows at once",
            f"weight decay {settings.weight_decay:g}",
        ]

    table = [facts(run) for run in runs]
    differing = [j for j, column in enumerate(zip(*table, strict=True)) if len(set(column)) > 1]
    names = [", ".join(row[j] for j in differing or [0]) for row in table]
    return [f"run {k}, {n}" if names.count(n) > 1 else n for k, n in enumerate(names, 1)]


def plot_sweep(result: Sweep) -> Figure:
    """Plot every loss curve, coloured by minimum, and each minimum's boundary or fitted curve."""
    _check([result], Sweep, "sweep")
    from . import panels, spaces

    minima = result.commonest(MOST_MINIMA)
    boundaries = len(minima) if spaces.can_show_inputs(result.model) else 0
    figure = figures.new(max(9, 2.7 * boundaries), 7.4 if boundaries else 4.6)
    heights = [3, 2] if boundaries else [3]
    grid = figure.add_gridspec(len(heights), boundaries or 1, height_ratios=heights)
    panels.sweep_curves(figure.add_subplot(grid[0, :]), result, minima)
    params = {ending.seed: ending.params for ending in result.endings}
    for k, minimum in enumerate(minima[:boundaries]):
        axes = figure.add_subplot(grid[1, k])
        spaces.input_space(axes, result.model, result.rows, params[minimum.seed])
        axes.set_title(
            f"seed {minimum.seed}: loss {minimum.loss:.3g}", color=spaces.COLOURS[k], weight="bold"
        )
    return figure


class Replay:
    """An animated GIF, which plays in a notebook."""

    def __init__(self, gif: bytes) -> None:
        self.gif = gif

    def save(self, path: files.PathLike) -> None:
        files.format_of(path, ["gif"])
        files.write(path, self.gif)

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.gif).decode()
        return f'<img src="data:image/gif;base64,{data}" alt="The training, epoch by epoch">'

    def __repr__(self) -> str:
        return f"Replay({len(self.gif):,} bytes of GIF)"


def replay(run: Run, path: files.PathLike | None = None) -> Replay:
    """Animate the training, and write it to `path` if that is given.

    Early epochs, where most happens, get most frames.
    """
    _check([run], Run, "train")
    from . import panels

    if path is not None:
        files.format_of(path, ["gif"])
        files.check_writable(path)
    settings, (name,) = run.settings, _names([run])
    loss, frames = training.traced_loss(run.model, settings.engine), []
    marks = spaced_epochs(len(run.history), FRAMES)
    figure = figures.new(PANEL * panels.count(run), PANEL, dpi=80)
    with Progress(len(marks), "frame") as progress:
        for epoch in reversed(marks):  # The last frame sets the layout, and the others keep it.
            descent = Descent(loss, run.rows, settings._replace(epochs=epoch))
            params = descent.run(run.start, settings.seed)[0]
            panels.run_row(figure, run, params, epoch=epoch, name=name, peers=[run])
            frames.append(panels.snapshot(figure))
            progress.advance(1)
    frames.reverse()
    content, durations = io.BytesIO(), [200] * (len(frames) - 1) + [2000]
    frames[0].save(
        content, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    animation = Replay(content.getvalue())
    if path is not None:
        animation.save(path)
    return animation
