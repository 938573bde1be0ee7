"""The statement that a line of the user's code is part of."""

from __future__ import annotations

import ast
import functools
import linecache
from typing import NamedTuple


class Statement(NamedTuple):
    first: int  # The number of its first line.
    target: str  # The variable that it sets or appends to.


def statements(file: str) -> dict[int, Statement]:
    """The statement on each line of a file. There are none if Python has not kept its source."""
    return _parse("".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=32)
def _parse(text: str) -> dict[int, Statement]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # A notebook's cell may hold more than Python.
        return {}
    found = {}
    for node in ast.walk(tree):  # An inner statement comes later, and takes its own lines.
        if isinstance(node, ast.stmt):
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            found.update(dict.fromkeys(lines, Statement(node.lineno, _target(node))))
    return found


def _target(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[target, *_]) | ast.AugAssign(target) | ast.AnnAssign(target):
            pass
        case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend"))):
            pass
        case _:
            return ""
    while isinstance(target, ast.Subscript):
        target = target.value
    return ast.unparse(target).strip("()")
