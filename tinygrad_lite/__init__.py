"""Scalar automatic differentiation that you can read, draw and step through."""

from typing import TYPE_CHECKING

from . import freeing as freeing
from . import pickling as pickling
from .compiler.jit import jit
from .context import record, scope
from .debug.gradients import gradcheck
from .debug.nonfinite import find_nonfinite
from .functions import (
    acos,
    asin,
    atan,
    atan2,
    clip,
    cosh,
    cross_entropy,
    erf,
    expm1,
    hypot,
    log1p,
    log2,
    log10,
    logsumexp,
    pick,
    sinh,
    softmax,
    tan,
    where,
)  # fmt: skip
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
)  # fmt: skip
from .ops import absolute as abs  # noqa: F401 (not in __all__, so that `import *` keeps Python's)
from .training.descent import sgd
from .training.optimizers import Optimizer, adam, momentum
from .transforms.derivatives import grad, hessian, jacobian, jvp, value_and_grad
from .transforms.tape import TraceError
from .value import Scalar, Value

if TYPE_CHECKING:
    from .debug.examiner import check_engine
    from .viz import draw, gradient_flow, steps

__version__ = "0.2.0"
__all__ = [
    "Op", "Optimizer", "Scalar", "TraceError", "Value", "acos", "adam", "asin", "atan", "atan2",
    "check_engine", "clip", "cos", "cosh", "cross_entropy", "detach", "draw", "erf", "exp", "expm1",
    "find_nonfinite", "grad", "gradcheck", "gradient_flow", "hessian", "hypot", "jacobian", "jit",
    "jvp", "log", "log1p", "log2", "log10", "logsumexp", "maximum", "minimum", "momentum", "pick",
    "record", "relu", "scope", "sgd", "sigmoid", "sin", "sinh", "softmax", "softplus", "sqrt",
    "steps", "tan", "tanh", "value_and_grad", "where",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Pictures are loaded on first use, so that a short training run starts sooner."""
    if name == "check_engine":
        from .debug.examiner import check_engine

        return check_engine
    if name not in ("draw", "gradient_flow", "steps"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import viz

    return getattr(viz, name)
