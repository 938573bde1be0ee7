"""The rules that move a parameter. Each is plain arithmetic, so it runs on floats and compiles.

A rule takes `(p, grad, lr)`, and then what it remembers for that parameter, with the starting
values as defaults. It returns the new `p`, and then what it is to remember.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..ops import Rule, sqrt
from ..support import checks
from .parameters import Parameters

Schedule = Callable[[int], float]


def descent(p: Any, grad: Any, lr: Any) -> Any:
    return p - lr * grad


class momentum:
    """Descent with momentum, as in `torch.optim.SGD`."""

    def __init__(self, beta: float = 0.9) -> None:
        self.beta = _fraction("beta", beta)

    def __call__(self, p: Any, grad: Any, lr: Any, velocity: Any = 0.0) -> Any:
        velocity = self.beta * velocity + grad
        return p - lr * velocity, velocity

    def __repr__(self) -> str:
        return f"momentum({self.beta:g})"


class adam:
    """Adam (Kingma and Ba, 2015), as in `torch.optim.Adam`."""

    def __init__(self, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8) -> None:
        self.beta1, self.beta2 = _fraction("beta1", beta1), _fraction("beta2", beta2)
        self.eps = checks.positive("eps", eps)

    def __call__(
        self, p: Any, grad: Any, lr: Any, m: Any = 0.0, v: Any = 0.0, c1: Any = 0.0, c2: Any = 0.0
    ) -> Any:
        m = self.beta1 * m + (1 - self.beta1) * grad
        v = self.beta2 * v + (1 - self.beta2) * grad * grad
        # Both averages start from 0, so they are too small by the factors c = 1 - beta**t.
        c1 = self.beta1 * c1 + (1 - self.beta1)
        c2 = self.beta2 * c2 + (1 - self.beta2)
        return p - lr * m / (c1 * (sqrt(v / c2) + self.eps)), m, v, c1, c2

    def __repr__(self) -> str:
        return f"adam({self.beta1:g}, {self.beta2:g}, {self.eps:g})"


class Optimizer:
    """Moves parameters, in a loop that you write: `zero_grad()`, `loss.backward()`, `step()`.

    >>> from tinygrad_lite import Value
    >>> w = Value(1.0)
    >>> optimizer = Optimizer([w], lr=0.1)
    >>> (w * w).backward()
    >>> optimizer.step()
    >>> w.data
    0.8
    """

    def __init__(
        self, params: Any, lr: float | Schedule, rule: Rule | None = None, weight_decay: float = 0.0
    ) -> None:
        self.params = Parameters(params).leaves_to_move()
        self.lr, self.update = checked_lr(lr), Update(rule, weight_decay)
        self.states = [self.update.start] * len(self.params)
        self.steps = 0

    def zero_grad(self) -> None:
        for p in self.params:
            p.grad = 0.0

    def step(self) -> None:
        lr = rate(self.lr, self.steps)
        for i, p in enumerate(self.params):
            p.data, *self.states[i] = self.update(p.data, p.grad, lr, self.states[i])
        self.steps += 1


class Update:
    """A rule with its weight decay. As in AdamW, the decay does not pass through the rule."""

    def __init__(self, rule: Rule | None, weight_decay: float) -> None:
        self.rule = descent if rule is None else rule
        self.start = [] if rule is None else _starting_state(rule)
        self.weight_decay = checks.not_negative("weight_decay", weight_decay)

    def __call__(self, p: Any, grad: Any, lr: Any, state: Sequence[Any]) -> list[Any]:
        found = self.rule(p, grad, lr, *state)
        if type(found) is float and not (state or self.weight_decay):  # Plain descent, made quick.
            return [found]
        moved = list(found) if isinstance(found, (tuple, list)) else [found]
        if len(moved) != 1 + len(state):
            raise TypeError(
                f"the optimiser returned {len(moved)} values, but must return the parameter and "
                f"the {len(state)} that it takes after (p, grad, lr): make any other "
                "argument keyword-only"
            )
        if self.weight_decay:
            moved[0] = moved[0] - lr * self.weight_decay * p
        return moved


def _starting_state(rule: Rule) -> list[float]:
    import inspect

    if isinstance(rule, type) or not callable(rule):
        raise TypeError(
            "the optimiser must be adam(), momentum(), or a function of (p, grad, lr), but is "
            f"{rule!r:.60}"
        )
    found = [x for x in inspect.signature(rule).parameters.values() if x.kind < x.VAR_POSITIONAL]
    if len(found) < 3 or any(x.default is x.empty for x in found[3:]):
        raise TypeError(
            "an optimiser takes (p, grad, lr), and then what it remembers, each with its starting "
            "value as a default: def rule(p, grad, lr, velocity=0.0)"
        )
    return [checks.finite(f"the start of {x.name}", x.default) for x in found[3:]]


def checked_lr(lr: float | Schedule) -> float | Schedule:
    return lr if callable(lr) else checks.positive("lr", lr)


def rate(lr: float | Schedule, step: int) -> float:
    """The learning rate of a step. Steps count from 0."""
    return checks.not_negative(f"lr({step})", lr(step)) if callable(lr) else lr


def _fraction(name: str, x: float) -> float:
    if not 0 <= checks.real(name, x) < 1:
        raise ValueError(f"{name} must be at least 0 and below 1, but is {x}")
    return float(x)
