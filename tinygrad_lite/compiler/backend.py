"""What a compiled engine must be able to do. python.py and native/runtime.py are the two."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from ..transforms.nested import Branch, Shape
from .trace import Program

Compiled = tuple[Callable[["array[float]"], Any], str]  # From flat inputs to result; its source.


class Data(Protocol):
    """Rows of floats, stored as columns."""

    columns: list[array[float]]
    length: int


class Signature(NamedTuple):
    """How a function is called, and what it returns."""

    name: str
    parameters: list[str]
    arguments: Branch
    result: Shape


class Job(NamedTuple):
    """Gradient descent on one table."""

    gradient: Program  # See gradient.py.
    update: Program  # From (lr, 1 / rows, p, the sum of its gradients, *state) to (p, *state).
    data: Data
    batch: int  # Rows in each step. An epoch's last step may have fewer.
    threads: int  # At most.
    takes_steps: bool  # With no epochs, only the loss is wanted.


class Epochs(NamedTuple):
    """Some epochs of a job. Steps count from the first of them."""

    picks: array[int] | None  # Each epoch's order of the rows. Whole batches need none.
    rates: array[float]  # The learning rate of each step, or one for all.
    history: array[float]  # Each step adds its share of the epoch's mean loss.


class Loop(Protocol):
    """A job that is compiled. Its `state` is the parameters, and then each of the optimiser's."""

    steps_at_once: int  # So many take some hundredths of a second.

    def shuffle(self, order: array[int], draws: array[int]) -> array[int]:
        """Shuffle `order` once for each epoch's draws, and return all those orders."""

    def run(self, state: list[array[float]], epochs: Epochs, steps: range) -> tuple[int, float]:
        """Take steps until a gradient or loss is not finite. Return that step, and its loss."""

    def loss(self, parameters: array[float]) -> float:
        """The mean over all rows."""


class BackEnd(Protocol):
    def function(self, program: Program, signature: Signature) -> Compiled:
        """Compile a function for `jit`."""

    def columns(self, program: Program, parameters: list[float], data: Data) -> list[list[float]]:
        """Run a program on each row, and return a column for each output."""

    def loop(self, job: Job) -> Loop:
        """Compile a training loop."""
