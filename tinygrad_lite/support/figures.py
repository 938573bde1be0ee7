"""Making and saving matplotlib's figures. matplotlib is loaded with the first one."""

from __future__ import annotations

import importlib.util
import io
from typing import TYPE_CHECKING

from . import files
from .locks import library_lock

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .sheet import Sheet

FORMATS = ("png", "svg", "pdf")


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError("plots need the extra [plot]: run pip install matplotlib")


def new(width: float, height: float, dpi: int | None = None) -> Sheet:
    """An empty figure. Its size is in inches."""
    require_matplotlib()
    with library_lock:  # A fork must not catch the import half done.
        from .sheet import Sheet
    return Sheet(figsize=(width, height), dpi=dpi, layout="constrained")


def save(figure: Figure, path: files.PathLike, dpi: int | None = None) -> None:
    content = io.BytesIO()
    figure.savefig(content, format=files.format_of(path, FORMATS), dpi=dpi)
    files.write(path, content.getvalue())
