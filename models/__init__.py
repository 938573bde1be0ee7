"""The reference network, and the tools that train, explain and plot it."""

from .dataset import ring_data
from .diagnosis import diagnose
from .mlp import MLP, Layer, Neuron, train, train_network
from .plots import plot_run, plot_sweep, replay
from .sweeps import sweep

__all__ = [
    "MLP", "Layer", "Neuron", "diagnose", "plot_run", "plot_sweep", "replay", "ring_data", "sweep",
    "train", "train_network",
]  # fmt: skip
