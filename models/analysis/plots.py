"""Plots of runs and sweeps. matplotlib is loaded with the first one, from panels.py."""

from __future__ import annotations

import base64
import importlib.util
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tinygrad_lite.support import files
from tinygrad_lite.support.progress import Progress
from tinygrad_lite.training import Descent, Fit

from .. import training
from ..training import Run
from .sweeps import Sweep, spaced_epochs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
FRAMES = 30
PANEL = 4.3  # Its width and height, in inches.
MOST_MINIMA = 6  # Those that get a colour and a boundary of their own.


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError("plots need the extra [plot]: run pip install matplotlib")


def _panels(results: Sequence[Any], kind: type | tuple[type, ...], maker: str) -> Any:
    for result in results:
        if not isinstance(result, kind):
            raise TypeError(f"expected the result of {maker}, but got {result!r:.40}")
    require_matplotlib()
    from . import panels

    return panels


def plot_run(run: Run, *more: Run) -> Figure:
    """Plot each run in a row: its loss, what it makes of the inputs, and its last layer's view."""
    runs = [run, *more]
    panels = _panels(runs, Run, "train")
    columns = max(map(panels.count, runs))
    figure = panels.Sheet(figsize=(PANEL * columns, PANEL * len(runs)), layout="constrained")
    parts = figure.subfigures(len(runs), squeeze=False).flat
    for part, r, name in zip(parts, runs, _names(runs), strict=True):
        peers = [other for other in runs if other.model.head == r.model.head]
        panels.run_row(part, r, r.params, epoch=len(r.history), name=name, peers=peers)
    return figure  # type: ignore[no-any-return]


def plot_losses(*runs: Run | Fit, labels: Sequence[str] | None = None) -> Figure:
    """Overlay the loss curves of results of `train` or `sgd`, to compare them."""
    if not runs:
        raise TypeError("plot_losses needs at least one result of train or sgd")
    panels = _panels(runs, (Run, Fit), "train or sgd")
    if labels is None:
        names = iter(_names([run for run in runs if isinstance(run, Run)]))
        labels = [next(names) if isinstance(r, Run) else f"fit {k}" for k, r in enumerate(runs, 1)]
    if isinstance(labels, str) or len(labels) != len(runs):
        raise ValueError(f"labels must be a list with one name for each of the {len(runs)} curves")
    figure = panels.Sheet(figsize=(8, 4.8), layout="constrained")
    panels.loss_curves(figure.add_subplot(), [[*r.history, r.loss] for r in runs], labels)
    return figure  # type: ignore[no-any-return]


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
    panels = _panels([result], Sweep, "sweep")
    minima = result.commonest(MOST_MINIMA)
    boundaries = len(minima) if panels.can_show_inputs(result.model) else 0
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
        panels.input_space(axes, result.model, result.rows, params[minimum.seed])
        axes.set_title(
            f"seed {minimum.seed}: loss {minimum.loss:.3g}", color=panels.COLOURS[k], weight="bold"
        )
    return figure  # type: ignore[no-any-return]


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
    panels, settings = _panels([run], Run, "train"), run.settings
    if path is not None:
        files.format_of(path, ["gif"])
        files.check_writable(path)
    frames: list[Any] = []
    loss, (name,) = training.traced_loss(run.model, settings.engine), _names([run])
    marks = spaced_epochs(len(run.history), FRAMES)
    figure = panels.Sheet(figsize=(PANEL * panels.count(run), PANEL), dpi=80, layout="constrained")
    with Progress(len(marks), "frame") as progress:
        for epoch in reversed(marks):  # The last frame sets the layout, and the others keep it.
            descent = Descent(loss, run.rows, settings._replace(epochs=epoch))
            params = descent.run(run.start, settings.seed)[0]
            panels.run_row(figure, run, params, epoch=epoch, name=name, peers=[run])
            frames.insert(0, figure.snapshot())
            progress.advance(1)
    content, durations = io.BytesIO(), [200] * (len(frames) - 1) + [2000]
    frames[0].save(
        content, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    animation = Replay(content.getvalue())
    if path is not None:
        animation.save(path)
    return animation


def save(figure: Figure, path: files.PathLike) -> None:
    content = io.BytesIO()
    figure.savefig(content, format=files.format_of(path, FORMATS), dpi=130)
    files.write(path, content.getvalue())
