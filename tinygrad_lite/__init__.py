"""Scalar automatic differentiation that you can read, draw and step through."""

from typing import TYPE_CHECKING

from . import pickling as pickling
from .compiler.jit import jit
from .context import record, scope
from .debug.gradients import find_nonfinite, gradcheck
from .ops import (
    Op,
    cos,
    detach,
    exp,
    log,
    maximum,
    minimum,
    relu,
    sigmoid,
    sin,
    softplus,
    sqrt,
    tanh,
    where,
)
from .ops import absolute as abs  # noqa: F401 (not in __all__, so that `import *` keeps Python's)
from .training.descent import sgd
from .transforms.derivatives import grad, hessian, jacobian, jvp, value_and_grad
from .value import Value

if TYPE_CHECKING:
    from .debug.examiner import check_engine
    from .viz import draw, steps

__version__ = "0.1.0"
__all__ = [
    "Op", "Value", "check_engine", "cos", "detach", "draw", "exp", "find_nonfinite", "grad",
    "gradcheck", "hessian", "jacobian", "jit", "jvp", "log", "maximum", "minimum", "record", "relu",
    "scope", "sgd", "sigmoid", "sin", "softplus", "sqrt", "steps", "tanh", "value_and_grad",
    "where",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Pictures are loaded on first use, so that a short training run starts sooner."""
    if name == "check_engine":
        from .debug.examiner import check_engine

        return check_engine
    if name not in ("draw", "steps"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import viz

    return getattr(viz, name)
