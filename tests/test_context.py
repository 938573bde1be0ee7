"""What record() adds to scopes. Outside it, see test_value.py."""

import functools
import pickle
import weakref
from contextlib import contextmanager

import pytest

from tinygrad_lite import Value, jit, record, scope, softmax
from tinygrad_lite.models import MLP, Layer


def path(value):
    names, inner = [], value.scope
    while inner:
        names.insert(0, inner.name)
        inner = inner.parent
    return "/".join(names)


def square(x):
    return x * x


def twice(x):
    return [square(x), square(x), x + 1]


def test_each_call_is_a_scope_of_its_own():
    x = Value(2)
    with record():
        a, b, c = twice(x)
        d = x - 1
    assert [path(v) for v in (a, b, c, d)] == ["twice/square", "twice/square", "twice", ""]
    assert a.scope is not b.scope and a.scope.parent is b.scope.parent is c.scope
    assert path(square(x)) == ""


def test_comprehensions_lambdas_and_libraries_are_no_scopes():
    x = Value(2)
    with record():
        made = [x + i for i in range(2)] + list(x * i for i in range(2))  # noqa: C400
        made.append(functools.singledispatch(lambda y: y + 1)(x))
        inside = softmax([x, x])[0]
    assert {path(v) for v in made} == {""} and path(inside) == "softmax"


def test_an_object_is_named_after_its_class():
    class Gate:
        def __call__(self, x):
            return self.half(x)

        def half(self, x):
            return x / 2

    with record():
        assert path(Gate()(Value(1))) == "Gate/half"


def test_named_scopes_and_calls_nest_in_each_other():
    @contextmanager
    def named(name):
        with scope(name):
            yield

    def block(x):
        with named("inner"):
            y = square(x)
        return y, y + 1

    with scope("outer"), record(), record():
        y, z = block(Value(1))
    assert (path(y), path(z)) == ("outer/block/named/inner/square", "outer/block")
    assert Value(1).scope is None


LOOPS = {
    "for t in range(3):\n    made.append(x + 1)": ["t = 0", "t = 1", "t = 2"],
    "for layer in 'ab':\n    made += [x + i for i in (1, 2)]": ["layer 0"] * 2 + ["layer 1"] * 2,
    "for _ in 'ab':\n    made += [x + i for i in (1,) for j in (1, 2)]": ["round 0"] * 2
    + ["round 1"] * 2,
    "for u in (0.5, 0.5):\n    made.append(x * u + 1)": ["round 0", "round 1"],
    "for u in 'ab':\n    u = x + 1\n    made += [u, u * 2]": ["round 0"] * 2 + ["round 1"] * 2,
    "while len(made) < 2:\n    made.append(x * 2 + 1)": ["round 0", "round 1"],
    "for i, _ in enumerate('ab'):\n    for j in (5,):\n        made.append(x + 1)": [
        "i = 0/j = 5",
        "i = 1/j = 5",
    ],
    "for t in (4,):\n    made.append(x + 1)\nmade.append(x + 1)": ["t = 4", ""],
    "try:\n    1 / 0\nexcept Exception:\n    made.append(x + 1)\nmade.append(x + 1)": ["", ""],
}


@pytest.mark.parametrize("code", LOOPS)
@pytest.mark.parametrize("head", ["with record():", "def f(made):"])
def test_each_round_of_a_loop_is_a_scope_even_with_no_source(code, head):
    names = {"record": record, "x": Value(1), "made": []}
    exec(f"{head}\n    " + code.replace("\n", "\n    "), names)
    if "f" in names:
        with record():
            names["f"](names["made"])
    assert [path(v).removeprefix("f").lstrip("/") for v in names["made"]] == LOOPS[code]


def test_a_loop_around_record_is_no_scope():
    for _ in range(2):
        with record():
            assert path(Value(1) + 1) == ""


def test_our_network_keeps_its_documented_paths():
    def paths(root):
        return [path(root)] + [p for x in root.inputs for p in paths(x)]

    plain = MLP(2, 1).loss([[0, 1]], [1])
    with record():
        recorded = MLP(2, 1).loss([[0, 1]], [1])
        (own,) = Layer(1, 1)([1])
    assert paths(recorded) == paths(plain) and "row 0/hidden layer/neuron 0" in paths(plain)
    assert path(own) == "layer/neuron 0"


def test_a_compiled_function_gains_no_scopes_and_a_recorded_value_pickles():
    with record():
        compiled = jit(twice, engine="python")
        assert list(compiled(3)) == [9, 9, 4] and "square" not in compiled.source
        y = square(Value(3))
    assert path(pickle.loads(pickle.dumps(y))) == "square"


def test_a_value_does_not_keep_the_variables_of_its_call_alive():
    class Large:
        pass

    def f(x):
        large = Large()
        return x + 1, weakref.ref(large)

    with record():
        y, large = f(Value(1))
    assert path(y) == "f" and large() is None
