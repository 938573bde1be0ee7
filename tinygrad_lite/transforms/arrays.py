"""NumPy code on Values. NumPy is optional, so nothing here imports it until it is handed an array.

NumPy keeps Values in an array of objects, and its arithmetic works on those. For its other
functions, it asks the array's class what to do, and the answer is our own function on each item.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from .. import functions, ops
from ..support import checks
from ..value import Scalar, Value
from .tape import NumPyCondition, Tracer, as_condition


def _condition(test: Callable[..., Any]) -> Callable[..., Any]:
    """A comparison whose result is NumPy's kind of bool, traced or not."""

    def compare(*args: Any) -> Any:
        result = test(*[x.item() if isinstance(x, _numpy().generic) else x for x in args])
        if isinstance(result, Tracer):
            return result & _numpy().True_
        return _numpy().bool_(result)

    return compare


def _logaddexp(a: Scalar, b: Scalar) -> Scalar:
    return functions.logsumexp([a, b])


ALIASES = {"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "fabs": "abs"}
# What each of NumPy's functions does to one item, by NumPy's name for it.
UFUNCS: dict[str, Callable[..., Any]] = {
    **ops.TABLE,
    **{theirs: ops.TABLE.get(ours, ops.absolute) for theirs, ours in ALIASES.items()},
    "subtract": ops.sub,
    "multiply": ops.mul,
    "divide": ops.div,
    "float_power": ops.power,
    "negative": operator.neg,
    "positive": operator.pos,
    "conjugate": operator.pos,
    "real": operator.pos,
    "imag": lambda x: 0.0,
    "square": lambda x: x * x,
    "reciprocal": lambda x: ops.div(1, x),
    "exp2": lambda x: ops.power(2, x),
    "sign": lambda x: ops.where(x == x, ops.where(x > 0, 1, ops.where(x < 0, -1, 0)), x),
    "clip": functions.clip,
    "logaddexp": _logaddexp,
    "expit": ops.sigmoid,  # From SciPy, as is erf.
    "less": _condition(operator.lt),
    "less_equal": _condition(operator.le),
    "greater": _condition(operator.gt),
    "greater_equal": _condition(operator.ge),
    "equal": _condition(operator.eq),
    "not_equal": _condition(operator.ne),
    "logical_and": _condition(lambda a, b: as_condition(a) & as_condition(b)),
    "logical_or": _condition(lambda a, b: as_condition(a) | as_condition(b)),
    "logical_not": _condition(lambda x: x == 0),
    "bitwise_and": _condition(operator.and_),
    "bitwise_or": _condition(operator.or_),
    "invert": _condition(lambda x: x == 0),
}


@functools.cache
def _numpy() -> Any:
    import numpy

    return numpy


@functools.cache
def _array_class() -> Any:
    methods = {"__array_ufunc__": _ufunc, "__array_function__": _function, "__reduce__": _reduce}
    return type("ValueArray", (_numpy().ndarray,), methods)


@functools.cache
def _row_class() -> Any:
    def add(self: Any, other: Any) -> Any:
        if isinstance(other, list):
            raise TypeError(
                "this row is an array, so + would not join it to a list: write [*row, 1.0] to join "
                "them, or row + np.array(...) to add them"
            )
        return _numpy().add(self, other)

    return type("RowArray", (_array_class(),), {"__add__": add, "__radd__": add})


def row(items: list[Any]) -> Any:
    """A row of an array, for a loss that may have been written for rows that are lists."""
    return array(items, (len(items),)).view(_row_class())


def _reduce(x: Any) -> tuple[Any, ...]:
    return array, sizes_and_items(x)[::-1]


def sizes_and_items(x: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of an array, and its items as Python objects."""
    if not isinstance(x, _numpy().ndarray) or isinstance(x, _numpy().matrix):
        raise TypeError(  # Its indices, operators and methods do not mean what an array's do.
            f"the function would get an array in the place of this {type(x).__name__}, and might "
            "give another answer: pass np.asarray(x), or x.to_numpy()"
        )
    return x.shape, x.ravel().tolist()  # A masked item becomes None, which is refused.


def indices(sizes: Iterable[int]) -> Iterable[tuple[int, ...]]:
    return itertools.product(*map(range, sizes))


def array(items: list[Any], sizes: tuple[int, ...]) -> Any:
    """An array of floats or, if any item is a Value, one that NumPy's functions work on."""
    np = _numpy()
    if set(map(type, items)) <= {float, bool}:
        return np.array(items, None if items else float).reshape(sizes)
    for x in items[:1]:
        if isinstance(x, Tracer):
            x.tape.met_numpy = True
    return np.fromiter(items, object, len(items)).reshape(sizes).view(_array_class())


def _plain(x: Any) -> Any:
    """`x` as an ordinary array, for which NumPy will not come back here."""
    if isinstance(x, Value):
        return _numpy().fromiter([x], object).reshape(())
    if isinstance(x, (list, tuple)):
        return type(x)(map(_plain, x)) if any(hasattr(item, "ndim") for item in x) else x
    return x.view(_numpy().ndarray) if isinstance(x, _array_class()) else x


def _ours(result: Any) -> Any:
    """Undo `_plain`."""
    np = _numpy()
    if type(result) in (list, tuple):
        return type(result)(map(_ours, result))
    if not (isinstance(result, np.ndarray) and result.dtype == object):
        return result
    if result.size and all(map(checks.is_bool, result.flat)):
        result = result.astype(bool)
    else:
        result = result.view(_array_class())
    return result if result.ndim else result[()]


def _ufunc(self: object, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    """NumPy's `__array_ufunc__`: np.exp, np.maximum, the operators, and sums along an axis."""
    np, name = _numpy(), ufunc.__name__
    are_scalars = all(isinstance(x, (Value, int, float, np.generic)) for x in inputs)
    if are_scalars and method == "__call__" and not options and name in UFUNCS:
        return UFUNCS[name](*inputs)
    if "out" in options:
        options["out"] = _plain(options["out"])
    if method in ("reduce", "accumulate"):
        options["dtype"] = object
    inputs = tuple(map(_plain, inputs))
    if name == "add" and method in ("reduce", "accumulate"):  # A sum of bools counts them.
        inputs = (_plain(np.frompyfunc(_counted, 1, 1)(inputs[0])), *inputs[1:])
    elif name in UFUNCS:
        ufunc = np.frompyfunc(UFUNCS[name], ufunc.nin, 1, identity=None)
    elif ufunc.signature is None:  # Those with a signature, such as matmul, only add and multiply.
        _refuse(f"np.{name}", inputs)
    with np.errstate(all="ignore"):  # As on every engine, inf and NaN are ordinary results.
        return _ours(getattr(ufunc, method)(*inputs, **options))


def _counted(x: Any) -> Any:
    return 1 * x if isinstance(x, NumPyCondition) else x


def _function(self: Any, f: Any, types: object, args: Any, kwargs: dict[str, Any]) -> Any:
    """NumPy's `__array_function__`. Most of its functions are made of ufuncs, and just work."""
    np = _numpy()
    if f is np.where and len(args) == 3:
        return _ours(np.frompyfunc(functions.where, 3, 1)(*map(_plain, args)))
    if f is np.nan_to_num:  # It would leave an array of objects as it is.
        _refuse("np.nan_to_num", args)
    if f is np.linalg.norm:  # Its own code would drop the class before it takes the square root.
        x, order, axis, keepdims = _norm_arguments(*args, **kwargs)
        if order is None or (order == 2 and (x.ndim == 1 or isinstance(axis, int))):
            return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    return _ours(f.__wrapped__(*args, **kwargs))


def _norm_arguments(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    return _ours(_plain(x)), ord, axis, keepdims


def _refuse(what: str, inputs: Iterable[Any]) -> None:
    """Raise the error through a tracer if there is one, so that its tape hears of it."""
    items = (x for found in inputs for x in _numpy().ravel(found) if isinstance(x, Value))
    next(items, Value(0))._refuse(
        f"{what} does not work on Values: write it with the functions of tinygrad_lite"
    )


# Attached here, so that value.py is about derivatives alone. In an array that a user made with
# np.array([...]), NumPy looks for a method by its own name.
for _name, _method in {"__array_ufunc__": _ufunc, "__array_function__": _function}.items():
    setattr(Value, _name, _method)
for _name, _our_name in {**ALIASES, "hypot": "hypot", "conjugate": "__pos__"}.items():
    setattr(Value, _name, getattr(Value, _our_name, lambda a, b, f=UFUNCS[_name]: f(a, b)))
