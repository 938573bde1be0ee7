"""The reference network, and the tools that train, explain and plot it."""

from .dataset import ring_data
from .mlp import MLP, Layer, Neuron, train, train_network
