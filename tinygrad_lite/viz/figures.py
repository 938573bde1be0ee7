"""matplotlib's figures, without pyplot's global state. matplotlib is loaded with the first one."""

from __future__ import annotations

import functools
import io
from typing import TYPE_CHECKING, Any

from . import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def sheet(**options: Any) -> Figure:
    """A new Figure, which shows itself in Jupyter."""
    try:
        figure: Figure = render.load("matplotlib.figure").Figure(**options)
    except ModuleNotFoundError:
        raise ImportError("plots need the extra [plot]: run pip install matplotlib") from None
    vars(figure)["_repr_png_"] = functools.partial(content, figure, "png")
    return figure


def content(figure: Figure, format: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=format)
    return stream.getvalue()
