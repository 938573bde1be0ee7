"""What the code of a function says that it reads, and whether that code is the user's."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any, NamedTuple

STANDARD_FOLDER = os.path.dirname(os.__file__)
INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")

LOADS_A_VARIABLE = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"}
LOADS_AN_ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"}
CALLS = {"CALL", "PRECALL", "CALL_FUNCTION"}
SIZES = ("shape", "size", "ndim")
LOOKS_AT_TYPES_OR_ERRORS = {"MATCH_CLASS", "POP_EXCEPT"}


class Reads(NamedTuple):
    """The names in a piece of code, and in the functions that are defined inside it."""

    variables: frozenset[str]
    measured: frozenset[str]  # Variables of which it reads the size, as in len(rows) or X.shape.
    attributes: frozenset[str]  # With every text in the code, since getattr could be given one.
    modules: frozenset[str]  # Those that it imports.
    inspects: bool  # Whether it catches errors or matches on classes.


def is_library(module: Mapping[str, Any]) -> bool:
    """Whether a module with these globals is part of Python, of an installed package or of ours."""
    package, file = str(module.get("__name__")).partition(".")[0], module.get("__file__")
    if package in ("tinygrad_lite", "__main__"):
        return package != "__main__"
    if not file:
        return package in sys.stdlib_module_names
    is_in_usual_place = file.startswith(STANDARD_FOLDER + os.sep) or INSTALLED.search(file)
    return bool(is_in_usual_place) or _has_metadata(package, file)


@functools.lru_cache(maxsize=1024)
def _has_metadata(package: str, file: str) -> bool:
    """Whether pip left its record beside the package, as `pip install --target` does anywhere."""
    folder, found, _ = file.rpartition(os.sep + package + os.sep)
    try:
        names = os.listdir(folder) if found else []
    except OSError:  # It may be in a zip file.
        return False
    return any(name.startswith(f"{package}-") and name.endswith(".dist-info") for name in names)


@functools.lru_cache(maxsize=1024)
def reads(code: CodeType) -> Reads:
    """A list that the code only appends to is a log. It is not read, so it is left out."""
    found, measured, every = [], set(), list(_instructions(code))
    for before, x, after in zip([every[-1], *every], every, every[1:], strict=False):
        is_length = before.argval == "len" and after.opname in CALLS
        if x.opname in LOADS_A_VARIABLE and (is_length or after.argval in SIZES):
            measured.add(x.argval)
        elif after.argval not in ("append", "extend"):
            found.append(x)
    texts = [x.argval for x in found if x.opname == "LOAD_CONST" and isinstance(x.argval, str)]
    return Reads(
        variables=frozenset(x.argval for x in found if x.opname in LOADS_A_VARIABLE),
        attributes=frozenset(
            [*texts, *(x.argval for x in found if x.opname in LOADS_AN_ATTRIBUTE)]
        ),
        measured=frozenset(measured),
        modules=frozenset(x.argval for x in found if x.opname == "IMPORT_NAME"),
        inspects=any(x.opname in LOOKS_AT_TYPES_OR_ERRORS for x in found),
    )


def _instructions(code: CodeType) -> Iterator[Any]:
    import dis

    yield from (
        x for x in dis.get_instructions(code) if x.opname not in ("PUSH_NULL", "EXTENDED_ARG")
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def parameter_names(f: Any, count: int) -> list[str]:
    """The names of the first `count` arguments of `f`, as far as it has any."""
    while hasattr(f, "__wrapped__") and not hasattr(f, "__self__"):
        f = f.__wrapped__
    if hasattr(f, "__self__") and hasattr(f, "__func__"):
        return parameter_names(f.__func__, count + 1)[1:]
    code = getattr(f, "__code__", None)
    known = code.co_varnames[: code.co_argcount] if code else ()
    return [known[i] if i < len(known) else f"arg{i}" for i in range(count)]
