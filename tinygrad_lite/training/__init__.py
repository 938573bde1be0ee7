"""Gradient descent, on any engine.

plain       the training loop, as a student would write it
optimizers  the rules that move a parameter
parameters  the numbers in a model or in nested containers
rows        the data
rowwise     a function of parameters and one row, traced once
freshness   what the eager engine checks of a loss
descent     sgd, and the loop around compiled code
"""

from ..compiler.engines import NAMES as ENGINES
from .descent import Descent, Fit, Settings
from .rows import Rows, as_column, as_rows, without_pandas
from .rowwise import Loss, RowFunction

__all__ = [
    "ENGINES",
    "Descent",
    "Fit",
    "Loss",
    "RowFunction",
    "Rows",
    "Settings",
    "as_column",
    "as_rows",
    "without_pandas",
]
