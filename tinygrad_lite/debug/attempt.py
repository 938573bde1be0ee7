"""Put one question to a student's engine, and write down what it does."""

from __future__ import annotations

import contextlib
import io
import math
import operator
import random
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, NamedTuple

from .. import ops
from ..ops import Op
from ..protocols import number
from ..value import Value
from .questions import nodes

MOST_REPEATS = 100_000  # A line that runs more often than this, for one question, is stopped.
PYTHON_OPERATORS: dict[Op, ops.Rule] = {
    ops.add: operator.add,
    ops.sub: operator.sub,
    ops.mul: operator.mul,
    ops.div: operator.truediv,
    ops.power: operator.pow,
    ops.neg: operator.neg,
}


class Endless(BaseException):
    """Stops the student's code. It is no Exception, so that the code does not catch it."""


class Mistake(NamedTuple):
    """The `.data` or `.grad` of a node is wrong. What was `found` is a number, or else words."""

    node: Value
    attribute: str
    found: float | str

    @property
    def expected(self) -> float:
        return float(getattr(self.node, self.attribute))


@dataclass
class Attempt:
    """The question `root`, and what the student's engine made of it."""

    root: Value
    theirs: dict[Value, Any] = field(default_factory=dict)  # The student's node for each of ours.
    mistakes: list[Mistake] = field(default_factory=list)
    error: BaseException | None = None
    calls: set[CodeType] = field(default_factory=set)  # The functions that ran.
    spares: list[object] = field(default_factory=list)  # Only kept alive: see `forward`.
    forward_is_right: bool = False
    by_hand: bool = False  # We set the result's gradient to 1 before backward().
    varies: bool = False  # Another run of the same code gave another answer.

    @property
    def failed(self) -> bool:
        return bool(self.error or self.mistakes)

    def reusing(self, earlier: Attempt) -> Attempt:
        """Take over the leaves of an earlier attempt, and set their gradients to 0."""
        self.theirs = {node: theirs for node, theirs in earlier.theirs.items() if not node.inputs}
        with self._watched():
            for leaf in self.theirs.values():
                leaf.grad = 0.0
        return self

    def forward(self, engine: type, rng: random.Random | None = None) -> Attempt:
        """Build the graph from the student's class, and compare the values."""
        order = nodes(self.root)
        with self._watched():
            for node in order:
                # A set orders its nodes by their addresses. Spare objects shift those.
                with contextlib.suppress(TypeError):  # A subclass of float has no bare objects.
                    count = rng.randrange(8) if rng else 0
                    self.spares += map(object.__new__, [engine] * count)
                inputs = [self.theirs[x] if x in self.theirs else _plain(x) for x in node.inputs]
                if node.op:
                    self.theirs[node] = _apply(node.op, *inputs)
                elif node not in self.theirs:
                    self.theirs[node] = engine(node.data)
        if not self.error:
            with self._watched(trace=False):
                self.mistakes = self.compare("data", order)
        self.forward_is_right = not self.failed
        return self

    def backward(self) -> Attempt:
        """Run the student's backward pass, and compare the gradients of the leaves."""
        if self.forward_is_right:
            leaves = [node for node in self.theirs if not node.inputs]
            with self._watched():
                if self.by_hand:
                    self.theirs[self.root].grad = 1.0
                self.theirs[self.root].backward()
            if not self.error:
                with self._watched(trace=False):
                    self.mistakes = self.compare("grad", leaves)
        return self

    def compare(self, attribute: str, order: list[Value]) -> list[Mistake]:
        """The nodes whose `.data` or `.grad` differs from ours by more than rounding explains."""
        answers = [Mistake(node, attribute, self.read(node, attribute)) for node in order]
        return [answer for answer in answers if not is_close(answer.found, answer.expected)]

    def read(self, node: Value, attribute: str) -> float | str:
        theirs = self.theirs[node]
        if node.inputs and not hasattr(theirs, "data"):
            return f"missing, since the operation returns {_describe(theirs)}"
        x = getattr(theirs, attribute)
        if x is None and attribute == "grad":  # As in PyTorch, None means that nothing arrived.
            return 0.0
        try:
            return number(x)
        except TypeError:
            return _describe(x)

    def inner_mistakes(self) -> list[Mistake]:
        """The wrong gradients of inner nodes, from last to first, if the engine keeps those."""
        inner = [node for node in reversed(self.theirs) if node.inputs and node is not self.root]
        kept = any(getattr(self.theirs[node], "grad", None) for node in inner)
        return self.compare("grad", inner) if kept else []

    def line(self) -> traceback.FrameSummary | None:
        """Where the error came from: the last line that ran in the student's own file."""
        frames = traceback.extract_tb(self.error.__traceback__ if self.error else None)
        frames[:] = [f for f in frames if f.filename not in (__file__, contextlib.__file__)]
        if isinstance(self.error, RecursionError):  # Any line may be the last: take the commonest.
            counts = Counter(frame.lineno for frame in frames)
            return max(frames, key=lambda frame: counts[frame.lineno], default=None)
        return next((f for f in reversed(frames) if f.filename == frames[0].filename), None)

    @contextlib.contextmanager
    def _watched(self, trace: bool = True) -> Iterator[None]:
        """Keep the error of the code inside, hide what it prints, and stop it if it never ends.

        Lines are counted, and not seconds, so that a slow computer gives the same report.
        """
        repeats: dict[int, int] = defaultdict(int)

        def on_line(frame: FrameType, event: str, arg: object) -> Any:
            repeats[frame.f_lineno] += event == "line"
            if repeats[frame.f_lineno] > MOST_REPEATS:
                raise Endless
            return on_line

        def on_call(frame: FrameType, event: str, arg: object) -> Any:
            if frame.f_code.co_filename in (__file__, contextlib.__file__):
                return None
            self.calls.add(frame.f_code)
            return on_line

        debugger = sys.gettrace()
        with contextlib.redirect_stdout(io.StringIO()):
            sys.settrace(on_call if trace else debugger)
            try:
                yield
            except (Exception, SystemExit, Endless) as error:
                self.error = error
            finally:
                sys.settrace(debugger)


def is_close(found: float | str, expected: float) -> bool:
    """The tolerance allows for another formula, and for single precision."""
    return isinstance(found, float) and math.isclose(found, expected, rel_tol=1e-5, abs_tol=1e-7)


def _describe(x: object) -> str:
    return "None" if x is None else f"an object of type {type(x).__name__}"


def _plain(constant: Value) -> float:
    """A number as a student would type it: 2, and not 2.0."""
    return int(constant.data) if constant.data.is_integer() else constant.data


def _apply(op: Op, first: Any, *others: Any) -> Any:
    if op in PYTHON_OPERATORS:
        return PYTHON_OPERATORS[op](first, *others)
    if op is ops.absolute and not hasattr(first, "abs"):
        return abs(first)
    return getattr(first, op.name)(*others)
