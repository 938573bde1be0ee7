"""find_nonfinite: the operation at which NaN or inf first appeared."""

from __future__ import annotations

import linecache
import math
from typing import NamedTuple

from ..context import Line
from ..ops import Op
from ..support import checks
from ..transforms.tape import BUILT_IN
from ..value import Value, backpropagate, topological_order


class NonFinite(NamedTuple):
    """Where NaN or inf first appeared. It prints as a sentence."""

    phase: str  # "forward" or "backward"
    op: Op | None
    inputs: tuple[float, ...]
    line: Line | None
    message: str

    def __str__(self) -> str:
        return self.message


def find_nonfinite(root: Value) -> NonFinite | None:
    """Return the first operation that gave NaN or inf, in either pass, or None.

    A branch that was not taken harms nothing, and is passed over. No `.grad` changes.

    >>> x = Value(0.0)
    >>> print(find_nonfinite((x * x).sqrt()))
    The forward pass is finite, but in the backward pass sqrt(0) passed back 1 × inf = inf.
    """
    order = topological_order(checks.value("root", root))
    backward: list[NonFinite] = []

    def watch(node: Value, i: int, local: float, grads: dict[Value, float]) -> None:
        upstream, total = grads[node], grads[node.inputs[i]]
        if not backward and not math.isfinite(total):
            what = f"passed back {upstream:g} × {local:g} = {upstream * local:g}"
            if math.isfinite(upstream * local):
                what += f", which took its input's gradient to {total:g}"
            lead = "The forward pass is finite, but in the backward pass"
            backward.append(_report("backward", node, f"{lead} {as_text(node)} {what}"))

    reached = backpropagate(order, watch)
    for node in order:
        if node.op and node in reached and not math.isfinite(node.seen[0]):
            what = f"In the forward pass, {as_text(node)} gave {node.seen[0]:g}"
            if not all(map(math.isfinite, node.seen[1:])):
                what += ", from an input that was already inf or NaN"
            return _report("forward", node, what)
    if root.op is None and not math.isfinite(root.data):
        return _report("forward", root, f"The Value is a leaf that holds {root.data:g}")
    return backward[0] if backward else None


def _report(phase: str, node: Value, what: str) -> NonFinite:
    return NonFinite(phase, node.op, node.seen[1:], node.line, message=f"{what}{place_of(node)}.")


def as_text(node: Value) -> str:
    """The operation with its numbers: sqrt(0), or 1 / 0."""
    assert node.op is not None
    numbers = [f"{x:.9g}" for x in node.seen[1:]]
    if node.op in BUILT_IN and not node.op.name.isalpha():
        return f" {node.op.name} ".join(f"({x})" if x[0] == "-" else x for x in numbers)
    return f"{node.op.name}({', '.join(numbers)})"


def place_of(node: Value) -> str:
    """The line that made a node, if it was recorded, as the end of a sentence."""
    if node.line is None:
        return ""
    source = linecache.getline(*node.line).strip()
    return f", at {node.line.file}:{node.line.number}" + (f" `{source}`" if source else "")
