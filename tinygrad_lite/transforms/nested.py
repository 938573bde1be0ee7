"""Arguments of any shape: numbers in lists, tuples, dicts and arrays, as one flat list and back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from ..support import checks
from ..value import Scalar, Value
from . import arrays

DEEPEST = 100
USUAL_LEAVES = {float, int, Value}


class Branch(NamedTuple):
    """A container, without its leaves."""

    kind: Any  # list, tuple, dict, a named tuple's class, or "array"
    keys: tuple[Any, ...]  # A dict's keys, or an array's sizes.
    children: tuple[Shape, ...]


Shape = Branch | None  # None is a leaf.


def flatten(name: str, nested: Any) -> tuple[list[Any], Shape]:
    """Return the leaves, which are all the things that are no container, and the shape."""
    leaves: list[Any] = []
    return leaves, _visit(nested, leaves, name, depth=0)


def _visit(x: Any, leaves: list[Any], name: str, depth: int) -> Shape:
    kind: Any = type(x)
    keys: tuple[Any, ...] = ()
    if kind is list or kind is tuple:
        items = x
    elif kind in USUAL_LEAVES or not _is_container(x):
        leaves.append(x)
        return None
    elif checks.is_array(x):
        kind, (keys, items) = "array", arrays.sizes_and_items(x)
    elif isinstance(x, Mapping):
        kind, keys, items = dict, tuple(x), list(x.values())
    else:
        kind, items = kind if hasattr(x, "_fields") else list, list(x)
    if kind == "array" or USUAL_LEAVES.issuperset(map(type, items)):
        leaves += items
        return Branch(kind, keys, (None,) * len(items))
    if depth > DEEPEST:
        raise ValueError(f"{name} is nested more than {DEEPEST} deep, or holds itself")
    return Branch(kind, keys, tuple([_visit(item, leaves, name, depth + 1) for item in items]))


def _is_container(x: Any) -> bool:
    return (checks.is_sequence(x) or isinstance(x, Mapping)) and not hasattr(x, "parameters")


def scalars(name: str, nested: Any) -> tuple[list[Scalar], Shape]:
    """As `flatten`, but each leaf must be a Value or a number, which becomes a float."""
    leaves, shape = flatten(name, nested)
    return checked(name, leaves, shape), shape


def checked(name: str, leaves: list[Any], shape: Shape) -> list[Scalar]:
    """The leaves as floats and Values."""
    if {float, Value}.issuperset(map(type, leaves)):
        return leaves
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
    if shape is None:
        return leaves[0]
    return nester(shape)(leaves) if any(shape.children) else _builder(shape)(leaves)


def nester(shape: Shape) -> Callable[[list[Any]], Any]:
    """`nest` for one shape, made ready for many calls."""
    taken = 0

    def plan(shape: Shape) -> Any:
        """A function of the leaves or, where that will do, just an index or a slice."""
        nonlocal taken
        first = taken
        if shape is None:
            taken += 1
            return first
        build = _builder(shape)
        if not any(shape.children):
            taken += len(shape.children)
            own = slice(first, taken)
            return own if build is list else lambda leaves: build(leaves[own])
        parts = [plan(child) for child in shape.children]
        if build is tuple and len(parts) > 1 and not any(map(callable, parts)):
            return itemgetter(*parts)
        getters = list(map(_getter, parts))
        return lambda leaves: build([getter(leaves) for getter in getters])

    return _getter(plan(shape))


def _getter(part: Any) -> Callable[[list[Any]], Any]:
    return part if callable(part) else itemgetter(part)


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
