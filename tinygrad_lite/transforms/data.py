"""Number: how the eager engine hands over data that needs no gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from .. import ops
from ..ops import Op
from ..value import Value
from .tape import COMPARISONS


class Number(float):
    """A float, so it works as a key and in `math`, with the methods and arithmetic of a Value."""

    __slots__ = ()

    @property
    def data(self) -> float:
        return float(self)

    def __index__(self) -> NoReturn:
        raise TypeError("a number in a row cannot be an index: write pick(table, i) for table[i]")

    def apply_op(self, op: Op, *args: Any) -> Any:
        result = op(*[float(x) if type(x) is Number else x for x in args])
        return result if isinstance(result, Value) else Number(result)


def _method(op: Op, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Number, *other: Any) -> Any:
        if other and type(other[0]) not in (Number, float, int, bool):
            return NotImplemented  # A Value, or one of NumPy's numbers, takes it from here.
        return self.apply_op(op, *other, self) if reflected else self.apply_op(op, self, *other)

    return method


OPERATORS = {"add": ops.add, "sub": ops.sub, "mul": ops.mul, "truediv": ops.div, "pow": ops.power}
for _name, _op in OPERATORS.items():
    setattr(Number, f"__{_name}__", _method(_op))
    setattr(Number, f"__r{_name}__", _method(_op, reflected=True))
for _op in ops.TABLE.values():
    if len(_op.partials) == 1:
        setattr(Number, f"__{_op.name}__" if _op is ops.neg else _op.name, _method(_op))
for _test in COMPARISONS:  # A subclass of float would not let NumPy answer, as a float does.
    setattr(Number, f"__{_test.__name__}__", lambda a, b, test=_test: test(float(a), b))
Number.__abs__ = _method(ops.absolute)  # type: ignore[method-assign]
