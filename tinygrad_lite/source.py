"""What a line of the user's code is part of: its statement, and the loops around it."""

from __future__ import annotations

import ast
import functools
import linecache
from typing import NamedTuple


class Line(NamedTuple):
    """A line of the user's code."""

    file: str
    number: int


class Loop(NamedTuple):
    body: range  # Line numbers.
    variables: tuple[str, ...]  # Those that only the loop itself sets.


class Statement(NamedTuple):
    first: int  # The number of its first line.
    target: str = ""  # The variable that it sets or appends to.
    loops: tuple[Loop, ...] = ()  # The outermost is first.
    has_comprehension: bool = False


def statements(file: str) -> dict[int, Statement]:
    """The statement on each line of a file. There are none if Python has not kept its source."""
    return _parse("".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=32)
def _parse(text: str) -> dict[int, Statement]:
    found: dict[int, Statement] = {}

    def visit(node: ast.AST, loops: tuple[Loop, ...]) -> None:
        if isinstance(node, ast.stmt):  # The statements inside it then take their own lines.
            repeats = any(isinstance(part, ast.comprehension) for part in ast.walk(node))
            statement = Statement(node.lineno, _target(node), loops, repeats)
            found.update(dict.fromkeys(_lines(node, node), statement))
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            loops = ()
        inside = (*loops, _loop(node)) if isinstance(node, (ast.For, ast.While)) else loops
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                visit(child, inside)

    try:
        visit(ast.parse(text), ())
    except (SyntaxError, ValueError):  # A notebook's cell may hold more than Python.
        return {}
    return found


def _lines(first: ast.stmt, last: ast.stmt) -> range:
    return range(first.lineno, (last.end_lineno or last.lineno) + 1)


def _loop(node: ast.For | ast.While) -> Loop:
    own = _assigned(node.target) if isinstance(node, ast.For) else []
    others = {name for statement in node.body for name in _assigned(statement)}
    variables = tuple(name for name in own if name not in others)
    return Loop(_lines(node.body[0], node.body[-1]), variables)


def _assigned(node: ast.AST) -> list[str]:
    """The variables that `node` sets. Those of a comprehension are its own."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    children = [] if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    return [name for child in children for name in _assigned(child)]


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
