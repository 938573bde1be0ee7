"""What `check_engine` says about a correct engine, in matters on which correct engines differ."""

from __future__ import annotations

import sys

from ..ops import Op
from . import questions
from .attempt import Attempt, Endless, is_close
from .questions import formula
from .report import number

DEPTH = 2000  # Twice Python's usual limit on recursion.


def remarks(engine: type, join: Op) -> list[str]:
    found = [_second_pass(engine, join), _second_graph(engine, join), _depth(engine, join)]
    return [remark for remark in found if remark]


def _second_pass(engine: type, join: Op) -> str:
    root = questions.trees(join)[0]
    attempt = Attempt(root).forward(engine).backward().backward()
    if attempt.error:
        return f"A second backward() on the same graph {_stops(attempt.error)}."
    x = questions.nodes(root)[0]
    second = attempt.read(x, "grad")
    if is_close(second, x.grad):
        return "A second backward() on the same graph leaves the gradients as they were."
    if is_close(second, 2 * x.grad):
        return "A second backward() on the same graph adds to the leaves' gradients, as in PyTorch."
    return (
        f"A second backward() on {formula(root)} takes x.grad from {number(x.grad)} to "
        f"{number(second)}, so call it only once for each graph."
    )


def _second_graph(engine: type, join: Op) -> str:
    """Two steps of a training loop: the leaves stay, and the rest of the graph is built again."""
    root = questions.trees(join)[0]
    first = Attempt(root).forward(engine).backward()
    if Attempt(root).reusing(first).forward(engine).backward().failed:
        return (
            "When the leaves' gradients are set to 0, a new graph on the same leaves does not get "
            "the right gradients. Training needs that: does the engine still hold the old graph?"
        )
    return ""


def _depth(engine: type, join: Op) -> str:
    if sys.platform == "emscripten":  # Pyodide would crash when it frees the student's chain.
        return ""
    attempt = Attempt(questions.chain(join, DEPTH)).forward(engine).backward()
    if not attempt.failed:
        return ""
    outcome = _stops(attempt.error) if attempt.error else "gets wrong gradients"
    return f"A chain of {DEPTH:,} operations {outcome}, so the depth of a graph is limited."


def _stops(error: BaseException) -> str:
    return "takes too long" if isinstance(error, Endless) else f"raises {type(error).__name__}"
