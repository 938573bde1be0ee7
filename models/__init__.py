"""The reference network, and the tools that train, explain and plot it."""

import importlib
from typing import TYPE_CHECKING

from .mlp import MLP, Layer, Neuron, train, train_network
from .tables.dataset import ring_data

if TYPE_CHECKING:
    from .analysis.diagnosis import diagnose
    from .analysis.plots import plot_losses, plot_run, plot_sweep, replay
    from .analysis.sweeps import sweep

__all__ = [
    "MLP", "Layer", "Neuron", "diagnose", "plot_losses", "plot_run", "plot_sweep", "replay",
    "ring_data", "sweep", "train", "train_network",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """analysis/ is loaded on first use, so that a short training run starts sooner."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    file = {"diagnose": "diagnosis", "sweep": "sweeps"}.get(name, "plots")
    return getattr(importlib.import_module(f".analysis.{file}", __name__), name)
