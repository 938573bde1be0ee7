"""Pickling and copying of Values, as a flat list: the default way recurses, and graphs are deep."""

from __future__ import annotations

from typing import Any

from .value import Value, topological_order

_FIELDS = ("_data", "grad", "label", "op", "seen", "scope", "line")

# Always empty here. Pickle stores an object once, so all the graphs of one pickle are rebuilt with
# the same copy of it, and find there the nodes that they share.
_REBUILT: dict[int, Value] = {}


def reduce(root: Value) -> tuple[Any, ...]:
    """Value's `__reduce__`. Leaves are stored as themselves, and other nodes as records."""
    if root.op is None:
        return _node, (type(root), _fields(root)), getattr(root, "__dict__", None)
    order = topological_order(root)
    leaves = {node.serial: node for node in order if node.op is None}
    records = [(n.serial, _fields(n), [x.serial for x in n.inputs]) for n in order if n.op]
    return _graph, (_REBUILT, leaves, records)


def _fields(node: Value) -> list[Any]:
    return [getattr(node, name) for name in _FIELDS]


def _node(kind: type[Value], fields: list[Any]) -> Value:
    node = kind.__new__(kind)
    Value.__init__(node, 0.0)  # For a serial number of this process.
    for name, field in zip(_FIELDS, fields, strict=True):
        setattr(node, name, field)
    return node


def _graph(rebuilt: dict[int, Value], leaves: dict[int, Value], records: list[Any]) -> Value:
    if rebuilt is _REBUILT:  # A shallow copy hands over the original.
        rebuilt = {}
    rebuilt.update(leaves)
    for serial, fields, inputs in records:
        if serial not in rebuilt:
            rebuilt[serial] = _node(Value, fields)
            rebuilt[serial].inputs = tuple(rebuilt[x] for x in inputs)
    return rebuilt[records[-1][0]]


# Attached here, so that value.py is about derivatives alone.
Value.__reduce__ = reduce  # type: ignore[assignment]
