"""A model as versioned JSON. Python writes floats so that they read back to the same bits."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tinygrad_lite import ops
from tinygrad_lite.support import checks, files
from tinygrad_lite.support.words import some

from .. import heads
from .schema import Feature, Label, Numeric, Schema, Text

if TYPE_CHECKING:
    from ..mlp import MLP

FORMAT, VERSION = "tinygrad_lite.mlp", 2
MAX_BYTES = 100_000_000
ACTIVATIONS = {op.name: op for op in ops.TABLE.values() if len(op.partials) == 1}

Document = dict[str, Any]
Item = TypeVar("Item")


def save(model: MLP, path: files.PathLike, build: Callable[..., MLP]) -> None:
    """Write `model`, if `build` can make the same model again from what is written."""
    try:
        if change := model.change():
            raise ValueError(change)
        text = json.dumps(_document(model), indent=1)
        _model(json.loads(text), build)
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(
            f"this model cannot be saved, since it would not load as it is now: {error}. A file "
            "holds a plain MLP with one built-in activation: for any other, store its "
            "parameters yourself"
        ) from None
    files.write(path, f"{text}\n".encode())


def load(path: files.PathLike, build: Callable[..., MLP]) -> MLP:
    """Read a file of this version, or of an earlier one."""
    name = os.fspath(path)
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is damaged, or is not a saved model: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{name} is not a saved model: its "format" is not "{FORMAT}"')
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{name} has format version {version}, and this release reads up to {VERSION}: upgrade "
            "tinygrad_lite"
        )
    try:
        if checks.integer("version", document["version"], least=1) == 1:
            document = _from_version_1(document)
        return _model(document, build)
    except KeyError as error:
        raise ValueError(f"{name} is damaged: it has no {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is damaged: {error}") from None


def _document(model: MLP) -> Document:
    if model.activation not in ACTIVATIONS.values():
        raise ValueError(f"{model.activation!r:.60} is not a built-in activation")
    return {
        "format": FORMAT,
        "version": VERSION,
        "inputs": model.inputs,
        "hidden": model.hidden,
        "seed": model.seed,
        "activation": next(name for name, op in ACTIVATIONS.items() if op is model.activation),
        "classes": model.head.classes,
        "parameters": model.numbers(),
        "names": model.names,
        "schema": model.schema and dataclasses.asdict(model.schema),
    }


def _from_version_1(old: Document) -> Document:
    """Version 1 knew two classes and numeric columns. It kept a mean only to scale with it."""
    new = old | {"classes": 2, "names": None, "schema": None}
    if old["columns"] is not None:
        found = _typed("columns", old["columns"], dict)
        lists = [
            _sized(key, found[key], old["inputs"]) for key in ("features", "means", "deviations")
        ]
        columns = [
            Numeric(name, None if (mean, deviation) == (0, 1) else mean, mean, deviation)
            for name, mean, deviation in zip(*lists, strict=True)
        ]
        new["schema"] = found | {
            "columns": list(map(dataclasses.asdict, columns)),
            "label": dataclasses.asdict(Label(found["target"], found["classes"])),
        }
    return new


def _model(document: Document, build: Callable[..., MLP]) -> MLP:
    if document["activation"] not in list(ACTIVATIONS):
        raise ValueError(f"there is no activation called {document['activation']!r:.40}")
    classes = checks.integer("classes", document["classes"], least=0)
    model = build(
        document["inputs"],
        document["hidden"],
        seed=document["seed"],
        activation=ACTIVATIONS[document["activation"]],
        **heads.arguments(classes),
    )
    model.assign(_finite("parameters", document["parameters"], len(model.parameters())))
    if document["names"] is not None:
        model.names = _texts("names", _sized("names", document["names"], model.inputs))
    if document["schema"] is not None:
        model.schema = _schema(_typed("schema", document["schema"], dict))
        _sized("inputs in the schema", model.schema.input_names(), model.inputs)
        _sized("names of classes", model.schema.classes, classes)
    return model


def _schema(found: Document) -> Schema:
    columns = [
        _feature(_typed("a column", c, dict)) for c in _typed("columns", found["columns"], list)
    ]
    label = _typed("label", found["label"], dict)
    positions = _sized("positions", found["positions"], len(columns) + 1)
    last = max(checks.integer("a position", position, least=0) for position in positions)
    if len(set(positions)) < len(positions):
        raise ValueError("the positions must all differ")
    if found["decimal"] not in ("", ".", ","):
        raise ValueError(f"decimal must be a point, a comma or empty, not {found['decimal']!r:.40}")
    return Schema(
        columns,
        Label(_typed("a name", label["name"], str), _values(label["classes"]), *_scale(label)),
        positions=positions,
        width=checks.integer("width", found["width"], least=last + 1),
        header=_typed("header", found["header"], bool),
        decimal=found["decimal"],
    )


def _feature(found: Document) -> Feature:
    name = _typed("a name", found["name"], str)
    if "values" in found:
        values = _values(found["values"])
        return Text(name, values, _finite("shares", found["shares"], len(values)))
    fill = None if found["fill"] is None else checks.finite("fill", found["fill"])
    return Numeric(name, fill, *_scale(found))


def _scale(found: Document) -> tuple[float, float]:
    return checks.finite("mean", found["mean"]), checks.positive("deviation", found["deviation"])


def _values(items: Any) -> list[str]:
    found = _texts("values and classes", items)
    if len(set(found)) < len(found):
        raise ValueError(f"{some(found)} must all differ")
    return found


def _texts(name: str, items: Any) -> list[str]:
    return [_typed(f"each of the {name}", item, str) for item in checks.sequence(name, items)]


def _typed(name: str, item: Any, kind: type[Item]) -> Item:
    if not isinstance(item, kind):
        wanted = {dict: "an object", list: "a list", str: "text", bool: "true or false"}[kind]
        raise TypeError(f"{name} must be {wanted}, but is {item!r:.40}")
    return item


def _sized(name: str, items: Any, count: int) -> list[Any]:
    if len(found := checks.sequence(name, items)) != count:
        raise ValueError(f"there are {len(found)} {name}, but the model needs {count}")
    return found


def _finite(name: str, items: Any, count: int) -> list[float]:
    return [checks.finite(f"{name}[{i}]", x) for i, x in enumerate(_sized(name, items, count))]
