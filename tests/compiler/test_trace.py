"""Compiling never changes the answer: each engine equals the plain function, or refuses."""

import collections
import dataclasses
import functools
import itertools
import logging
import math
import random
import sys
import types

import numpy as np
import pytest
from helpers import COMPILED, ENGINES, close, optional
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_lite import Op, TraceError, Value, grad, jit, maximum, sgd, value_and_grad, where

pd = optional("pandas")
gain = 1


def one_step(loss, engine=None, rows=((0,), (1,))):
    return sgd(loss, 0.0, rows, lr=1, epochs=1, engine=engine).params


# ---- Outside state


def scaled(x):
    return gain * x


@dataclasses.dataclass(slots=True)
class Slotted:
    k: float


class Holder:
    shared = 1

    def __init__(self):
        self.k, self.history = 1, []

    @property
    def twice(self):
        return 2 * self.k

    def __call__(self, x):
        return self.k * x

    @jit
    def fast(self, x):
        return self.k * x


VIEWED = {"k": 1}
STATE = {
    "an item of a list": ([[1]], lambda s: s[0][0], lambda s: s[0].__setitem__(0, 10)),
    "a list's length": ([1], len, lambda s: s.append(1)),
    "a zero's sign": ([0.0], lambda s: math.copysign(1, s[0]), lambda s: s.__setitem__(0, -0.0)),
    "a dict": ({"k": 1}, lambda s: s["k"], lambda s: s.update(k=10)),
    "a set": ({1}, lambda s: 2 in s, lambda s: s.add(2)),
    "a deque": (collections.deque([1], 1), sum, lambda s: s.append(10)),
    "an array": (np.ones((2, 2)), lambda s: s[1, 1], lambda s: s.fill(10)),
    "an attribute": (Holder(), lambda s: s.k, lambda s: setattr(s, "k", 10)),
    "a property": (Holder(), lambda s: s.twice, lambda s: setattr(s, "k", 10)),
    "a call": (Holder(), lambda s: s(1), lambda s: setattr(s, "k", 10)),
    "a class's attribute": (Holder(), lambda s: s.shared, lambda s: setattr(s, "shared", 10)),
    "getattr": (Holder(), lambda s: getattr(s, "K".lower()), lambda s: setattr(s, "k", 10)),
    "a slot": (Slotted(1), lambda s: s.k, lambda s: setattr(s, "k", 10)),
    "a namespace": (types.SimpleNamespace(k=1), lambda s: s.k, lambda s: setattr(s, "k", 10)),
    "a new attribute": (Holder(), lambda s: getattr(s, "new", 1), lambda s: setattr(s, "new", 5)),
    "a module": (
        types.ModuleType("config"),
        lambda s: vars(s).get("k", 1),
        lambda s: setattr(s, "k", 5),
    ),
    "a partial": (functools.partial(sum, [1]), lambda s: s(), lambda s: s.args[0].append(9)),
    "a view": (types.MappingProxyType(VIEWED), lambda s: s["k"], lambda s: VIEWED.update(k=5)),
    "a shape": (np.ones((2, 3)), lambda s: s.shape[0], lambda s: s.resize((3, 2))),
    "reloaded code": (
        lambda: 1,
        lambda s: s(),
        lambda s: setattr(s, "__code__", (lambda: 2).__code__),
    ),
    "a Value's data": (Value(1), lambda s: s.data, lambda s: setattr(s, "data", 10)),
    "a Value's sign": (Value(1), lambda s: s > 0, lambda s: setattr(s, "data", -1)),
    "a detached Value": (Value(1), lambda s: s.detach().data, lambda s: setattr(s, "data", 10)),
    "a gradient": (Value(1), lambda s: s.grad, lambda s: s.backward()),
}
if pd:
    frame = pd.DataFrame({"k": [1], "t": "a"})
    STATE["a data frame"] = frame, lambda s: s.k[0], lambda s: s.update({"k": [9]})


@pytest.mark.parametrize("name", STATE)
def test_a_change_outside_is_noticed(name):
    state, read, change = STATE[name]
    fast = jit(grad(lambda x: read(state) * x))
    before = fast(2.0)
    assert before == read(state)
    change(state)
    assert fast(2.0) == read(state) != before


@pytest.mark.parametrize("engine", ENGINES)
def test_a_global_a_cell_and_a_rules_state_are_noticed_behind_helpers(engine, monkeypatch):
    offset, inner = 0, jit(scaled, engine)
    through = Op("through", lambda x: x, lambda out, x: gain)
    fast = jit(lambda x: (inner(x) + offset, grad(through)(x)), engine)
    assert fast(2) == (2, 1)
    monkeypatch.setattr(sys.modules[__name__], "gain", 10)
    assert fast(2) == (20, 10)
    offset = 1
    assert fast(2) == (21, 10)


def test_a_method_is_compiled_for_each_object_and_only_for_what_it_reads(capsys):
    a, b = Holder(), Holder()
    b.k = 5
    assert [a.fast(2), b.fast(2), a.fast(3)] == [2, 10, 3]
    fast = jit(lambda x: print("traced") or a(x))
    for _ in range(3):
        a.history.append(fast(1))
    assert capsys.readouterr().out == "traced\n"
    bound = jit(a.__call__, "python")
    assert bound(2) == 2 and "def call(x):" in bound.source


# ---- Draws and counters


def impure_functions():
    own, generator, legacy = random.Random(0), np.random.default_rng(0), np.random.RandomState(0)
    draw, count, holder, stack, calls = own.random, itertools.count(), Holder(), [1] * 99, []
    stream, tally, total = (1 for _ in count), {"n": 0}, 0

    def counts():
        nonlocal total
        total += 1
        return total > 50

    def counts_in_an_attribute():
        holder.k += 1
        return 1

    def counts_in_a_dict():
        tally["n"] += 1
        return 1

    return [
        lambda: random.random() < 0.999, lambda: np.random.rand() < 0.999,
        lambda: own.random() < 0.999, lambda: generator.random() < 0.999,
        lambda: legacy.rand() < 0.999, lambda: draw() < 0.999, lambda: next(count) < 50,
        lambda: next(stream), lambda: stack.pop(), lambda: calls.append(1) or len(calls) > 9,
        lambda: np.random.default_rng().random(), counts, counts_in_an_attribute, counts_in_a_dict,
    ]  # fmt: skip


@pytest.mark.parametrize("engine", COMPILED)
@pytest.mark.parametrize("k", range(len(impure_functions())))
def test_draws_and_counters_are_refused(k, engine):
    impure = impure_functions()[k]
    with pytest.raises(TraceError, match=r'engine="eager".*in the rows'):
        jit(lambda x: x * impure(), engine)(1.0)
    with pytest.raises(TraceError, match=r'engine="eager".*in the rows'):
        one_step(lambda p, row: p * impure(), engine)
    assert math.isfinite(one_step(lambda p, row: p * impure(), "eager"))


def test_a_models_own_generator_is_refused_and_draws_afresh_on_the_eager_engine():
    class Dropout:
        def __init__(self):
            self.w, self.rng = Value(0), random.Random(0)

        def parameters(self):
            return [self.w]

    def fit(engine):
        return sgd(
            lambda m, row: -m.w * (m.rng.random() < 0.5),
            Dropout(),
            [[0]] * 1000,
            lr=1,
            epochs=1,
            engine=engine,
        )

    assert 0.4 < fit("eager").params.w.data < 0.6
    with pytest.raises(TraceError, match="draws random numbers from `rng`"):
        fit(None)


def test_printing_logging_caches_and_fixed_seeds_are_allowed(capsys, caplog):
    log, cache, holder, logger = [], {}, Holder(), logging.getLogger("test")

    def note(where, what):
        where.append(what)

    def f(x):
        print(f"x is {x:.3f}")
        logger.warning("x is %.3f", x)
        note(log, "called")
        holder.last = [x * 2]
        random.seed(0)
        return holder.last[0] * cache.setdefault("k", 3) + (random.random() < 1)

    assert [jit(f)(1.0), one_step(lambda p, row: f(p))] == [7, -6]
    assert "x is" in capsys.readouterr().out and "x is" in caplog.text and log


def test_the_size_of_a_table_is_watched_without_its_items(capsys):
    rows, X = [[1.0]], np.ones((2, 3))
    fast = jit(lambda x: print("traced") or x * len(rows) * X.shape[0])
    assert fast(1) == 2
    rows[0][0] = X[0, 0] = 5
    assert fast(1) == 2 and capsys.readouterr().out == "traced\n"
    rows.append([])
    assert fast(1) == 4
    X = np.ones((3, 2))
    assert fast(1) == 6


def test_what_is_only_within_reach_is_no_reason_to_refuse():
    settings = {"k": 2, "batches": iter([1])}

    def mean(items):
        try:
            return sum(items) / len(items)
        except ZeroDivisionError:
            return 0.0

    assert jit(lambda v: settings["k"] * mean(v))([1, 2]) == 3


def test_a_schedule_that_changes_the_loss_is_refused():
    heat = [1]

    def cooling(step):
        heat[0] /= 2
        return 0.1

    with pytest.raises(TraceError, match="schedule"):
        sgd(lambda p, row: p * heat[0], 0, [[0]], lr=cooling, epochs=3)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_test_of_type_sees_what_the_plain_function_would(engine):
    def scale(x):
        return x / 10 if isinstance(x, (int, float)) else x

    assert jit(lambda x: [scale(x), scale(x + 5), grad(scale)(x)], engine)(5.0) == [0.5, 1, 1]
    assert one_step(lambda p, row: scale(p) * scale(row[0] * 2), engine, [[5]]) == -1


@pytest.mark.parametrize("engine", ENGINES)
def test_the_rows_of_an_array_are_arrays(engine):
    def loss(p, row):
        return p * (np.sum(row == 1) + np.sum(np.sqrt(row[:2] * 4)))

    assert one_step(loss, engine, np.array([[1, 4, 1]])) == -8
    assert one_step(lambda p, row: p * (1 + row + row)[0], engine, np.ones((1, 2))) == -3
    with pytest.raises(TypeError, match="would not join"):
        one_step(lambda p, row: p * sum(row[:1] + [1]), engine, np.ones((1, 2)))  # noqa: RUF005


def test_a_change_to_an_argument_is_refused():
    def step(w):
        w[0] -= 1
        return w[0]

    with pytest.raises(TraceError, match="changes one of its arguments"):
        jit(step)([1.0])
    assert one_step(lambda p, row: p * row.pop()) == -0.5  # Each row is a fresh list.


# ---- Lookups, guards and types


def guarded_log(x):
    try:
        return math.log(x)
    except Exception:
        return 0


def guarded_remainder(x):
    try:
        return x % 2
    except TypeError:
        return 0


def guarded_division(x):
    try:
        return 1 / (x - 5)
    except ZeroDivisionError:
        return 0


NEED_FLOATS = [
    lambda y: {5: 10.0}.get(y, 1.0),
    lambda y: 2 * (y in {5, 7}),
    guarded_log,
    guarded_remainder,
    guarded_division,
]


@pytest.mark.parametrize("engine", COMPILED)
@pytest.mark.parametrize("f", NEED_FLOATS)
def test_a_lookup_or_a_swallowed_error_is_refused(f, engine):
    with pytest.raises(TraceError):
        jit(f, engine)(5)


@pytest.mark.parametrize("f", NEED_FLOATS[:4])
def test_the_eager_engine_hands_over_real_numbers(f):
    assert jit(f, "eager")(5) == f(5.0)
    assert one_step(lambda p, row: p * f(row[0].abs() + 1), "eager", [[-4]]) == -f(5.0)


@pytest.mark.parametrize("engine", [None, "eager", "python"])
@pytest.mark.parametrize(
    "f",
    [
        *NEED_FLOATS,
        lambda x: 2.0 if isinstance(x, float) else 3.0,
        lambda x: 2 + np.isscalar(x),
        lambda x: x + (x == 5) * (type(x) is float),
    ],
)
def test_a_custom_operation_that_needs_floats_gets_them(f, engine):
    as_forward, as_rule = Op("f", f, lambda out, x: 0), Op("g", lambda x: x, lambda out, x: f(x))
    assert one_step(lambda p, row: p * as_forward(row[0]), engine, [[5]]) == -f(5.0)
    assert one_step(lambda p, row: as_rule(p + row[0]), engine, [[5]]) == -f(5.0)
    assert jit(grad(as_rule), engine)(5) == f(5.0) == grad(as_rule)(Value(5)).data


def test_a_custom_operation_that_draws_is_called_each_time():
    noise = Op("noise", lambda x: random.random(), lambda out, x: 0)
    fast = jit(lambda x: [noise(x), noise(x)])
    assert len({*fast(0), *fast(0)}) == 4


@pytest.mark.parametrize("engine", ENGINES)
def test_a_bool_arrives_as_itself(engine):
    fast = jit(lambda x, flags: x if flags[1] is True else -x, engine)
    assert [fast(1.0, [0.0, flag]) for flag in (True, False, 1.0, True)] == [1, -1, -1, 1]


@pytest.mark.parametrize("engine", ENGINES)
def test_comparisons_count_as_they_do_on_floats(engine):
    def in_numpy(x):
        return ((x > np.float64(0)) + (x > np.float64(0.5))) * x

    assert jit(value_and_grad(in_numpy), engine)(1.0) == (1, 1) == value_and_grad(in_numpy)(1.0)
    assert jit(lambda x: ((x > 0) + (x > 0.5)) * x, engine)(1.0) == 2
    signs = jit(lambda x: [x / -(x < 0), x / ((x < 0) * -2), x / ((x < 0) * -2.0)], engine)
    assert signs(3.0) == [math.inf, math.inf, -math.inf]


def test_comparisons_that_may_be_numpys_are_not_added():
    with pytest.raises(TraceError, match="NumPy adds two comparisons"):
        jit(lambda x: (x * np.float64(2) > 0) + (x > 0))(1.0)


# ---- Random programs with all those habits

OUTSIDE = {"k": [2.0], "array": np.array([1.0, 3.0])}
HABITS = [
    lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: -a,
    lambda a, b: maximum(a, b), lambda a, b: a > b, lambda a, b: a == 1, lambda a, b: b <= 0,
    lambda a, b: where(a > b, a, 2), lambda a, b: (a > 0) & (b > 0), lambda a, b: ~(a > 0),
    lambda a, b: (a > np.float64(0)) * 1.0 * b, lambda a, b: np.float64(2) * a,
    lambda a, b: ((a > np.float64(0)) + (b > 0)) * 1.0, lambda a, b: np.int64(3) - b,
    lambda a, b: a * OUTSIDE["k"][0], lambda a, b: b + OUTSIDE["array"][1],
    lambda a, b: {1: 10.0, 2: 20.0}.get(a, b), lambda a, b: a in {0, 1}, lambda a, b: a in [0, 1],
    lambda a, b: guarded_log(a), lambda a, b: guarded_remainder(b), lambda a, b: a if a > 0 else b,
    lambda a, b: 1 if a is True else b, lambda a, b: round(a), lambda a, b: max(a, b),
]  # fmt: skip


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.sampled_from(HABITS), st.integers(0, 9), st.integers(0, 9)),
        min_size=1,
        max_size=4,
    ),
    st.lists(st.tuples(*[st.sampled_from([-1.0, 0.0, 1.0, 2.0, 0.5])] * 3), min_size=2, max_size=3),
)
def test_every_engine_equals_the_function_on_floats_or_refuses(program, points):
    def f(x, y):
        nodes = [x, y]
        for habit, i, j in program:
            nodes.append(habit(nodes[-1 - i % len(nodes)], nodes[-1 - j % len(nodes)]))
        return nodes[-1] * 1.0

    compiled = {engine: jit(f, engine) for engine in ENGINES}
    for x, y, k in points:
        OUTSIDE["k"][0] = OUTSIDE["array"][1] = k
        try:
            expected = f(x, y)
        except TypeError:  # NumPy's bools cannot be subtracted.
            continue
        for engine, fast in compiled.items():
            try:
                found = fast(x, y), -one_step(lambda p, row: p * f(*row), engine, [[x, y]])
            except TraceError:
                assert engine != "eager"
            else:
                assert found == close((expected, expected)), engine
