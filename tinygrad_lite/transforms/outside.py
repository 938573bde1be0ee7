"""The state that a function can read from outside itself, and whether it has changed since.

The walk follows the names in the user's code: globals, the cells of closures, attributes, and the
items of containers. It does not enter a library's code.
"""

from __future__ import annotations

import io
import random
import sys
import weakref
from array import array
from collections import deque
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from functools import partial
from itertools import chain
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from ..ops import Op
from ..support import bytecode
from ..value import Value
from .snapshot import Read, Snapshot
from .tape import BUILT_IN, Condition, Tracer

ATOMS = {float, int, bool, complex, str, bytes, range, type(None), Tracer, Condition}
CONTAINERS: tuple[type, ...] = (
    list,
    dict,
    set,
    deque,
    MappingProxyType,
    type({}.keys()),
    type({}.values()),
)
OUTPUTS = ("logging", "tqdm")  # Modules whose objects only report.
READS_ANY_ATTRIBUTE = {"getattr", "hasattr", "vars", "__dict__", "asdict", "astuple", "attrgetter"}


# What Python itself keeps in a module or a class.
NEVER_READ = {
    *vars(ModuleType("")),
    *("__builtins__", "__file__", "__cached__", "__path__", "__annotations__", "__module__"),
    *("__dict__", "__weakref__", "__slotnames__", "__dataclass_fields__", "__dataclass_params__"),
}
IMMUTABLE_TYPE = 1 << 8  # A flag of the classes that are written in C.


class Outside(Snapshot):
    """A snapshot of all that `roots` can reach."""

    def __init__(self, *roots: object) -> None:
        super().__init__()
        self.names: set[str] = set()  # All that the user's code mentions.
        self.inspects = False  # Whether that code catches errors or matches on classes.
        self.iterators: list[str] = []
        self._attributes: set[str] = set()
        self._seen: dict[int, object] = {}
        self._waiting: list[tuple[object, str]] = [(root, "its argument") for root in roots]
        self._ops: list[Op] = []
        self._owners: list[tuple[Any, set[str]]] = []  # Objects, and their watched attributes.
        self._walk()
        # A custom operation is called on floats if it must be, so its code may do anything.
        self.own_names, self.own_iterators = set(self.names), list(self.iterators)
        while self._ops:
            self._owners += [(op, set()) for op in self._ops]
            self._ops.clear()
            self._walk()
        if self.names:
            self._global_generators()

    def _walk(self) -> None:
        while True:
            while self._waiting:
                x, name = self._waiting.pop()
                if type(x) not in ATOMS and id(x) not in self._seen:
                    self._seen[id(x)] = x
                    if self._visit(x, name):
                        self._owners.append((x, set()))
            for owner, watched in self._owners:  # New code may have named more of their attributes.
                self._watch_attributes(owner, watched)
            if not self._waiting:
                return

    def _place(self, read: Read, name: str) -> None:
        self._waiting.append((self.watch_place(read, name), name))

    def _visit(self, x: Any, name: str) -> bool:
        """Watch what `x` holds. Return whether its attributes are to be watched too."""
        if isinstance(x, Value):
            if not x.is_tracer:
                self._place(partial(getattr, x, "_data"), f"{name}.data")
            return not x.is_tracer
        if isinstance(x, (tuple, frozenset, *CONTAINERS)):
            self._container(x, name)
            return not _is_library(type(x))
        if isinstance(x, (array, bytearray)) or hasattr(type(x), "__array__"):
            self._array(x, name)
        elif isinstance(x, random.SystemRandom):
            self.watch_generator(x.random, name)  # It has no state, and never repeats itself.
        elif isinstance(x, Iterator) and not isinstance(x, io.IOBase) and _is_library(type(x)):
            self.iterators.append(name)
        elif isinstance(x, random.Random) or type(x).__module__.startswith("numpy.random"):
            self.watch_generator(partial(_pickled, x), name)
        elif isinstance(x, (weakref.ref, ContextVar)):
            self._place(x if isinstance(x, weakref.ref) else partial(x.get, None), name)
        elif isinstance(x, FunctionType):
            return self._function(x)
        elif isinstance(x, (MethodType, BuiltinMethodType, property, classmethod, partial)):
            parts = ("__self__", "__func__", "fget", "func", "args", "keywords")
            self._waiting += [(getattr(x, part, None), name) for part in parts]
        elif isinstance(x, (type, ModuleType)):
            return not _is_library(x)
        elif _is_library(type(x)) and hasattr(x, "__wrapped__"):
            self._waiting.append((x.__wrapped__, name))
        elif isinstance(x, Op):
            self._ops += [] if x in BUILT_IN else [x]
        else:
            return not (isinstance(x, io.IOBase) or type(x).__module__.startswith(OUTPUTS))
        return False

    def _container(self, x: Any, name: str) -> None:
        for items in (x, x.values()) if isinstance(x, Mapping) else (x,):
            if isinstance(x, CONTAINERS):
                self.watch_container(items, name)
            if not set(map(type, items)) <= ATOMS:
                self._waiting += [(item, name) for item in items]

    def _array(self, x: Any, name: str) -> None:
        self.watch_block(partial(_bytes if hasattr(x, "tobytes") else _pickled, x), name)
        if getattr(x, "dtype", None) == "O":
            self._waiting.append((tuple(x.ravel() if hasattr(x, "ravel") else x), name))

    def _global_generators(self) -> None:
        self.watch_generator(random.getstate, "random")
        if numpy_random := sys.modules.get("numpy.random"):
            self.watch_generator(lambda: _pickled(numpy_random.get_state()), "np.random")
        if torch_state := getattr(sys.modules.get("torch"), "get_rng_state", None):
            self.watch_generator(lambda: torch_state().numpy().tobytes(), "torch")

    def _function(self, f: FunctionType) -> bool:
        cells = dict(zip(f.__code__.co_freevars, f.__closure__ or (), strict=True))
        if bytecode.is_library(f.__globals__):  # A decorator holds the user's function.
            self._waiting += [(_contents(cell), name) for name, cell in cells.items()]
            return False
        reads = bytecode.reads(f.__code__)
        self.names |= reads.variables | reads.attributes
        self._attributes |= reads.attributes
        self.inspects |= reads.inspects
        self.watch_place(partial(getattr, f, "__code__"), f.__name__)  # A notebook may reload it.
        variables = reads.variables | (reads.attributes if "globals" in reads.variables else set())
        for name in sorted(variables | reads.measured):
            read = (
                partial(_contents, cells[name])
                if name in cells
                else partial(f.__globals__.get, name)
            )
            if name in variables or not _has_plain_size(read()):
                self._attributes.update(() if name in variables else bytecode.SIZES)
                self._place(read, name)
            else:  # To watch all of a large table would take far longer than the call itself.
                self.watch_block(partial(_size, read), name)
        self._waiting += [(sys.modules.get(name), name) for name in reads.modules]
        self._waiting += [(f.__defaults__, "a default"), (f.__kwdefaults__, "a default")]
        return True

    def _watch_attributes(self, owner: Any, watched: set[str]) -> None:
        """Only those that some code names, or an unrelated `self.history` would count."""
        classes = owner.__mro__ if isinstance(owner, type) else type(owner).__mro__
        spaces: list[Mapping[str, Any]] = [vars(c) for c in classes if not _is_library(c)]
        if not isinstance(owner, type):
            spaces.insert(0, getattr(owner, "__dict__", {}))
        slots = {
            name
            for c in type(owner).__mro__
            for name, x in vars(c).items()
            if type(x) is MemberDescriptorType and hasattr(c, "__slots__")
        }
        own = {*slots, *spaces[0]} if spaces else slots
        present = {*slots, *chain.from_iterable(spaces)} - watched
        if not isinstance(owner, type):
            present.discard("__init__")  # It has run already.
        # A library's methods may read any of an object's own attributes, and so may getattr.
        reads_any = self.names & READS_ANY_ATTRIBUTE
        unseen_code = not isinstance(owner, Value) and any(
            _is_library(c) and c.__module__ not in ("builtins", "abc", "typing") for c in classes
        )
        if reads_any and "" not in watched:  # It may also look for a new one.
            watched.add("")
            self.watch_container(spaces[0] if spaces else (), "an attribute")
        named = self._attributes | (own if reads_any else set())
        if not unseen_code:  # An operator needs no name.
            present = {name for name in present if name in named or name[:2] == "__"}
        for name in sorted(present - NEVER_READ):
            watched.add(name)
            if name in slots:
                self._place(partial(getattr, owner, name, None), name)
            else:
                for space in spaces:
                    self._place(partial(space.get, name), name)


def _is_library(x: type | ModuleType) -> bool:
    module = x if isinstance(x, ModuleType) else sys.modules.get(x.__module__)
    if module is None or module.__name__ == "__main__":
        return False
    if isinstance(x, type) and module.__name__ == "builtins":  # Or it was defined under exec.
        return bool(x.__flags__ & IMMUTABLE_TYPE)
    return bytecode.is_library(vars(module))


def _contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # The variable has no value yet.
        return None


def _has_plain_size(x: object) -> bool:
    return type(x) in (*CONTAINERS, tuple) or type(x).__module__ == "numpy"


def _size(read: Read) -> object:
    x = read()
    return getattr(x, "shape", None) or len(x) if _has_plain_size(x) else object()


def _bytes(x: Any) -> object:
    return x.tobytes(), getattr(x, "shape", None)


def _pickled(x: object) -> bytes:
    import pickle

    return pickle.dumps(x)
