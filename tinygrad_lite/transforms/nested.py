"""Arguments of any shape: numbers in lists, tuples, dicts and arrays, as one flat list and back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from ..support import checks
from ..value import Scalar, Value
from . import arrays

DEEPEST = 100


class Branch(NamedTuple):
    """A container, without its leaves."""

    kind: Any  # list, tuple, dict, a named tuple's class, or "array"
    keys: tuple[Any, ...]  # A dict's keys, or an array's sizes.
    children: tuple[Shape, ...]


Shape = Branch | None  # None is a leaf.


def flatten(name: str, nested: Any) -> tuple[list[Any], Shape]:
    """Return the leaves, which are all the things that are no container, and the shape."""
    leaves: list[Any] = []

    def visit(x: Any, depth: int) -> Shape:
        kind: Any = type(x)
        keys: tuple[Any, ...] = ()
        if kind is list or kind is tuple:
            items = x
        elif not (isinstance(x, Mapping) or checks.is_sequence(x)) or hasattr(x, "parameters"):
            leaves.append(x)
            return None
        elif isinstance(x, Mapping):
            kind, keys, items = dict, tuple(x), list(x.values())
        elif checks.is_array(x):
            kind, (keys, items) = "array", arrays.sizes_and_items(x)
        else:
            kind, items = kind if hasattr(x, "_fields") else list, list(x)
        if set(map(type, items)) <= {float, int, Value} or kind == "array":
            leaves.extend(items)
            return Branch(kind, keys, (None,) * len(items))
        if depth > DEEPEST:
            raise ValueError(f"{name} is nested more than {DEEPEST} deep, or holds itself")
        return Branch(kind, keys, tuple([visit(item, depth + 1) for item in items]))

    return leaves, visit(nested, 0)


def scalars(name: str, nested: Any) -> tuple[list[Scalar], Shape]:
    """As `flatten`, but each leaf must be a Value or a number, which becomes a float."""
    leaves, shape = flatten(name, nested)
    return checked(name, leaves, shape), shape


def checked(name: str, leaves: list[Any], shape: Shape) -> list[Scalar]:
    try:
        return checks.scalars(name, leaves)
    except TypeError:  # Go through them again, to say where.
        for path, leaf in zip(paths(name, shape), leaves, strict=True):
            if not isinstance(leaf, Value):
                checks.real(path, leaf)
        raise


def matching(name: str, nested: Any, other: str, shape: Shape) -> list[Scalar]:
    """The scalars of `nested`, in the order of another's shape. A list can stand for an array."""
    leaves, own = scalars(name, nested)
    if own == shape:
        return leaves
    found = dict(zip(paths("", own), leaves, strict=True))
    wanted = paths("", shape)
    if len(found) != len(wanted):
        raise ValueError(f"{name} has {len(found)} values, but {other} has {len(wanted)}")
    if missing := [path for path in wanted if path not in found]:
        raise ValueError(f"there is {other}{missing[0]}, but no {name}{missing[0]}")
    return [found[path] for path in wanted]


def nest(shape: Shape, leaves: list[Any]) -> Any:
    """Undo `flatten`, with these leaves."""
    return nester(shape)(leaves)


def nester(shape: Shape) -> Callable[[list[Any]], Any]:
    """`nest` for one shape, made ready for many calls."""
    taken = 0

    def plan(shape: Shape) -> Callable[[list[Any]], Any]:
        nonlocal taken
        if shape is None:
            taken += 1
            return itemgetter(taken - 1)
        build = _builder(shape)
        if any(shape.children):
            parts = [plan(child) for child in shape.children]
            return lambda leaves: build([part(leaves) for part in parts])
        own = itemgetter(slice(taken, taken + len(shape.children)))
        taken += len(shape.children)
        return own if build is list else lambda leaves: build(own(leaves))

    return plan(shape)


def _builder(branch: Branch) -> Callable[[list[Any]], Any]:
    """A function from the items of a container to the container."""
    if branch.kind is dict:
        return lambda items: dict(zip(branch.keys, items, strict=True))
    if branch.kind == "array":
        return lambda items: arrays.array(items, branch.keys)
    return getattr(branch.kind, "_make", branch.kind)  # type: ignore[no-any-return]


def paths(name: str, shape: Shape) -> list[str]:
    """How each leaf is reached, such as params['W'][0][1]."""
    if shape is None:
        return [name]
    if shape.kind == "array":
        return [name + "".join(f"[{i}]" for i in index) for index in arrays.indices(shape.keys)]
    keys = shape.keys or range(len(shape.children))
    return [
        path
        for key, child in zip(keys, shape.children, strict=True)
        for path in paths(f"{name}[{key!r}]", child)
    ]


def stack(outer: Shape, inner: Shape, rows: list[list[Scalar]]) -> Any:
    """A table with a row of the shape `inner` at each leaf of `outer`. Arrays give one array."""
    shapes = [shape for shape in (outer, inner) if shape]
    if any(shape.kind == "array" for shape in shapes):
        sizes = [_sizes(shape) for shape in shapes]
        if all(sizes):
            return arrays.array([x for row in rows for x in row], sum(sizes, ()))
    return nest(outer, list(map(nester(inner), rows)))


def _sizes(branch: Branch) -> tuple[int, ...]:
    """The sizes of an array, or of a flat list that could be one."""
    if branch.kind == "array":
        return branch.keys
    return (
        (len(branch.children),) if branch.kind in (list, tuple) and not any(branch.children) else ()
    )
