"""A model as versioned JSON. Python writes floats so that they read back to the same bits."""

from __future__ import annotations

import json
import os
from typing import Any

from tinygrad_lite import ops
from tinygrad_lite.support import checks, files

from ..mlp import MLP
from .schema import Schema

FORMAT, VERSION = "tinygrad_lite.mlp", 1
MAX_BYTES = 100_000_000
ACTIVATIONS = {op.name: op for op in ops.TABLE.values() if len(op.partials) == 1}


def save(model: MLP, path: files.PathLike) -> None:
    names = [name for name, op in ACTIVATIONS.items() if op is model.activation]
    if not names:
        raise ValueError(
            "only a model with a built-in activation, such as tanh or relu, can be saved, and "
            f"this one has {model.activation!r}"
        )
    document = {
        "format": FORMAT,
        "version": VERSION,
        "inputs": model.inputs,
        "hidden": model.hidden,
        "seed": model.seed,
        "activation": names[0],
        "parameters": _finite("parameters", model.numbers(), len(model.parameters())),
        "columns": model.schema and model.schema._asdict(),
    }
    files.write(path, f"{json.dumps(document, indent=1)}\n".encode())


def load(path: files.PathLike) -> MLP:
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
        return _model(document)
    except KeyError as error:
        raise ValueError(f"{name} is damaged: it has no {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is damaged: {error}") from None


def _model(document: dict[str, Any]) -> MLP:
    checks.integer("version", document["version"], least=1)
    if document["activation"] not in list(ACTIVATIONS):
        raise ValueError(f"there is no activation called {document['activation']!r:.40}")
    model = MLP(
        document["inputs"],
        document["hidden"],
        document["seed"],
        ACTIVATIONS[document["activation"]],
    )
    model.assign(_finite("parameters", document["parameters"], len(model.parameters())))
    if document["columns"] is not None:
        model.schema = _schema(document["columns"], model.inputs)
    return model


def _schema(found: Any, inputs: int) -> Schema:
    if not isinstance(found, dict):
        raise TypeError(f"columns must be an object, but is {found!r:.40}")
    schema = Schema(*[found[field] for field in Schema._fields])
    texts = [
        *_sized("features", schema.features, inputs),
        *_sized("classes", schema.classes, 2),
        schema.target,
    ]
    if not all(isinstance(text, str) for text in texts) or not isinstance(schema.header, bool):
        raise TypeError("features, classes and target must be text, and header true or false")
    _finite("means", schema.means, inputs)
    for deviation in _sized("deviations", schema.deviations, inputs):
        checks.positive("a deviation", deviation)
    for position in _sized("positions", schema.positions, inputs + 1):
        checks.integer(
            "width", schema.width, least=checks.integer("a position", position, least=0) + 1
        )
    if (
        len(set(schema.positions[:-1]) - {schema.positions[-1]}) < inputs
        or len(set(schema.classes)) < 2
    ):
        raise ValueError("the positions must all differ, and so must the classes")
    if schema.decimal not in ("", ".", ","):
        raise ValueError(
            f"decimal must be a point, a comma or empty, but is {schema.decimal!r:.40}"
        )
    return schema


def _sized(name: str, items: Any, count: int) -> list[Any]:
    if len(found := checks.sequence(name, items)) != count:
        raise ValueError(f"there are {len(found)} {name}, but the model needs {count}")
    return found


def _finite(name: str, items: Any, count: int) -> list[float]:
    return [checks.finite(f"{name}[{i}]", x) for i, x in enumerate(_sized(name, items, count))]
