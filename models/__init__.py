"""The reference network, and the tools that train, explain and plot it."""

from .analysis.diagnosis import diagnose
from .analysis.plots import plot_losses, plot_run, plot_sweep, replay
from .analysis.sweeps import sweep
from .mlp import MLP, Layer, Neuron, train, train_network
from .tables.dataset import ring_data

__all__ = [
    "MLP", "Layer", "Neuron", "diagnose", "plot_losses", "plot_run", "plot_sweep", "replay",
    "ring_data", "sweep", "train", "train_network",
]  # fmt: skip
