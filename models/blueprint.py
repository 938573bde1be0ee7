"""Whether a model is still one that `MLP(...)` could build, and from which arguments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from tinygrad_lite import Value

from .heads import Head

if TYPE_CHECKING:
    from .mlp import MLP


class Blueprint(NamedTuple):
    """Two models with one blueprint compute the same function of their parameters."""

    inputs: int
    hidden: tuple[int, ...]
    activation: Any
    head: Head
    build: Any  # The class MLP.
    methods: tuple[Any, ...]  # A student may try another in the place of one.


def changes(model: MLP, kinds: tuple[type, type, type]) -> Iterator[str]:
    """The ways in which a model is not a plain one. `kinds` are MLP, Layer and Neuron."""
    mlp, layer, neuron = kinds
    yield from _methods("model", model, mlp)
    if not model.layers:
        yield "it has no hidden layer"
        return
    if type(model.head) not in get_args(Head):
        yield "model.head was replaced"
    part: Any
    levels = [(f"model.layers[{i}]", part, model.activation) for i, part in enumerate(model.layers)]
    width, seen = model.inputs, dict[int, str]()
    for path, part, activation in [*levels, ("model.output", model.output, None)]:
        is_single = part is model.output and model.head.size == 1
        yield from () if is_single else _methods(path, part, layer)
        units: list[Any] = [part] if is_single else part.neurons
        for j, unit in enumerate(units):
            name = path if is_single else f"{path}.neurons[{j}]"
            yield from _methods(name, unit, neuron)
            if unit.activation is not activation:
                yield f"{name} has an activation of its own"
            if len(unit.weights) != width:
                yield f"{name} has {len(unit.weights)} weights, for {width} inputs"
            for p in unit.parameters():
                if not (isinstance(p, Value) and p.is_leaf):
                    yield f"{name} has a parameter that is not a leaf"
                if id(p) in seen:
                    yield f"{name} shares a parameter with {seen[id(p)]}"
                seen[id(p)] = name
        width = len(units)
    if width != model.head.size:
        yield f"it has {width} outputs, where its head takes {model.head.size}"


def _methods(path: str, part: Any, kind: type) -> Iterator[str]:
    """A subclass or an instance may add to its class, but not replace what it does."""
    if not isinstance(part, kind):
        yield f"{path} is not a {kind.__name__}"
    added = [vars(part), *(vars(c) for c in type(part).__mro__ if c not in kind.__mro__)]
    for name in (name for names in added for name in names):
        if name == "__call__" or (not name.startswith("__") and hasattr(kind, name)):
            yield f"{path} has its own {name}"
