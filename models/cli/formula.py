"""A typed formula as a graph. It is parsed and checked against the table, and never run."""

from __future__ import annotations

import ast
import math
import operator
import unicodedata
import warnings
from typing import Any

from tinygrad_lite import Value, clip, ops

MAX_LENGTH, MAX_DEPTH = 2000, 200
FUNCTIONS: dict[str, Any] = {op.name: op for op in ops.TABLE.values() if op.name.isidentifier()}
FUNCTIONS["clip"] = clip
CONSTANTS = {"pi": math.pi, "e": math.e}
OPERATORS: dict[type, Any] = {
    ast.Add: ops.add, ast.Sub: ops.sub, ast.Mult: ops.mul, ast.Div: ops.div, ast.Pow: ops.power,
    ast.USub: ops.neg, ast.UAdd: operator.pos, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip


def graph_of(formula: str, assignments: list[str]) -> Value:
    """The graph of a formula such as "tanh(w*x + b)", at values such as "w=-3"."""
    if len(formula) > MAX_LENGTH:
        raise ValueError(
            f"the formula has {len(formula):,} characters, and the limit is {MAX_LENGTH:,}"
        )
    if "^" in formula:
        raise ValueError("write a power as ** in the formula, not as ^")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(formula.strip(), mode="eval")
    except (SyntaxError, RecursionError, MemoryError) as error:
        offset = getattr(error, "offset", None)
        where = f" at character {offset}" if offset else ""
        cause = getattr(error, "msg", "it is nested too deeply")
        raise ValueError(
            f"the formula cannot be read{where}: {cause}. Write it like tanh(2*x + b)"
        ) from None
    variables = _variables(assignments)
    result = _build(tree.body, variables, 0)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    if unused := variables.keys() - used:
        raise ValueError(f"{min(unused)} is given a value, but is not in the formula")
    return result if isinstance(result, Value) else Value(result)


def _variables(assignments: list[str]) -> dict[str, Value]:
    variables = {}
    for assignment in assignments:
        label, _, text = assignment.partition("=")
        name = unicodedata.normalize("NFKC", label.strip())  # As Python reads names.
        if name in variables:
            raise ValueError(f"{name} is given a value twice")
        try:
            variables[name] = Value(float(text), label.strip())
        except ValueError:
            raise ValueError(
                f'"{assignment:.40}" must be a name and a number, such as x=2.5'
            ) from None
    return variables


def _build(node: ast.expr, variables: dict[str, Value], depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(
            f"the formula is more than {MAX_DEPTH} operations deep, which is the limit"
        )

    def apply(f: Any, *args: ast.expr) -> Any:
        return f(*[_build(arg, variables, depth + 1) for arg in args])

    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name) if name in variables or name in CONSTANTS:
            return variables.get(name, CONSTANTS.get(name))
        case ast.Name(id=name):
            raise ValueError(f"{name} has no value: give it one, as in {name}=1")
        case ast.UnaryOp(op=op, operand=x) if type(op) in OPERATORS:
            return apply(OPERATORS[type(op)], x)
        case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in OPERATORS:
            return apply(OPERATORS[type(op)], a, b)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            if name not in FUNCTIONS:
                raise ValueError(
                    f"there is no function {name}: there are {', '.join(sorted(FUNCTIONS))}"
                )
            if name == "clip" and len(args) != 3:
                raise ValueError("clip takes 3 arguments, as in clip(x, 0, 1)")
            return apply(FUNCTIONS[name], *args)
    raise ValueError(
        "a formula holds numbers, names, + - * / **, comparisons and functions, but not "
        f"{ast.unparse(node):.40}"
    )
