"""Pickling and copying of Values. The default way recurses, and graphs are deep."""

from __future__ import annotations

import threading
import weakref
from typing import Any

from .ops import TABLE, Op
from .value import Value

FIELDS = ("_data", "grad", "label", "op", "inputs", "seen", "scope", "line")


class _Stored:
    """The serial numbers of the nodes in one pickle, whose memo keeps this object alive."""

    def __init__(self) -> None:
        self.serials: set[int] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


_latest = threading.local()


def _reduce_value(node: Value) -> tuple[Any, ...]:
    """Store a node after those of its ancestors that are not stored yet, from the oldest on.

    Pickle then finds every input in its memo, and never goes deep.
    """
    stored: _Stored | None = getattr(_latest, "stored", lambda: None)()
    if stored is None or node.serial in stored.serials:  # No pickle asks for a node twice.
        stored = _Stored()
        _latest.stored = weakref.ref(stored)
    stored.serials.add(node.serial)
    ancestors: dict[int, Value] = {}
    waiting = [node]
    while waiting:
        for x in waiting.pop().inputs:
            if x.serial not in stored.serials and x.serial not in ancestors:
                ancestors[x.serial] = x
                waiting.append(x)
    first = [stored, *[ancestors[serial] for serial in sorted(ancestors)]]
    fields = [getattr(node, name) for name in FIELDS]
    return _rebuild, (type(node), first, fields), getattr(node, "__dict__", None)


def _rebuild(kind: type[Value], first: object, fields: list[Any]) -> Value:
    node = kind.__new__(kind)
    Value.__init__(node, 0.0)  # For a serial number of this process.
    for name, field in zip(FIELDS, fields, strict=True):
        setattr(node, name, field)
    return node


def _reduce_op(op: Op) -> tuple[Any, ...]:
    """The table's own operations go by name. A user's Op("tanh") stays the user's."""
    for name, known in TABLE.items():
        if known is op:
            return _from_table, (name,)
    return Op, (op.name, op.forward, *op.partials), vars(op)


def _from_table(name: str) -> Op:
    return TABLE[name]


# Attached here, so that the engine's two files are about derivatives alone.
Value.__reduce__ = _reduce_value  # type: ignore[method-assign, assignment]
Op.__reduce__ = _reduce_op  # type: ignore[method-assign, assignment]
