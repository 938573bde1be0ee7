import math
import pickle

import numpy as np
import pytest
from helpers import COMPILED, ENGINES, SPECIAL, close, evaluate, graphs
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_lite import (
    Op,
    Value,
    exp,
    grad,
    hessian,
    jit,
    jvp,
    ops,
    relu,
    tanh,
    value_and_grad,
    where,
)
from tinygrad_lite.compiler.native import runtime
from tinygrad_lite.transforms import tape


@pytest.mark.parametrize("name", ops.TABLE)
@settings(max_examples=10)
@given(data=st.data())
def test_the_engines_agree_on_random_graphs_with_inf_nan_and_kinks(name, data):
    steps = data.draw(graphs(name, constants=SPECIAL, most=4))

    def both_modes(x):
        nodes = evaluate(steps, x)
        forward = jvp(lambda v: evaluate(steps, v)[-1], x, [1, 0, 2])[1]
        return [*nodes, forward, *grad(lambda v: evaluate(steps, v)[-1])(x)]

    compiled = [jit(both_modes, engine) for engine in COMPILED]
    rng = data.draw(st.randoms(use_true_random=True))
    for _ in range(25):
        x = [rng.choice([*SPECIAL, rng.uniform(-3, 3)]) for _ in range(3)]
        expected = close(both_modes(x), 1e-9, 1e-9)
        assert all(f(x) == expected for f in compiled), x


@pytest.mark.parametrize("engine", ENGINES)
def test_it_is_called_as_the_function_is_and_returns_floats(engine):
    fast = jit(lambda a, v, scale=1: (a * scale, [[v[0] + v[1], 2], ()], a > 0), engine)
    assert fast(1, (2, 3)) == (1, [[5, 2], ()], 1)
    found = fast(np.float32(2), v=np.arange(3), scale=4.0)
    assert found == (8, [[1, 2], ()], 1) and type(found[2]) is float


@pytest.mark.parametrize("engine", COMPILED)
def test_it_traces_once_for_each_shape(engine):
    shapes = []
    fast = jit(lambda v: shapes.append(len(v)) or sum(v), engine)
    assert [fast(v) for v in ([1, 2], [3, 4], [5], [], [6, 7])] == [3, 7, 5, 0, 13]
    assert shapes == [2, 1, 0]


@pytest.mark.parametrize("engine", COMPILED)
def test_hessian_compiles_with_its_masks(engine):
    f = jit(hessian(lambda v: relu(v[0]) ** 1.5 + v[0] * v[1] ** 2), engine)
    assert (f([-1, 3]), f([4, 3])) == ([[0, 6], [6, -2]], [[0.375, 6], [6, 8]])


@pytest.mark.parametrize("engine", COMPILED)
def test_conditions_combine_and_constants_keep_their_sign(engine):
    f = jit(
        lambda x: [where((x > 0) & (x < 2) | (x == 5), 1, 0), 1 / (x * 0.0), 1 / (x * -0.0)], engine
    )
    assert [f(x)[0] for x in (-1, 1, 3, 5)] == [0, 1, 0, 1] and f(1)[1:] == [math.inf, -math.inf]


@pytest.mark.parametrize("f", [lambda x: x if x > 0 else 0, lambda x: x.data, lambda x: max(x, 0)])
def test_a_branch_is_never_baked_in(f):
    with pytest.raises(TypeError, match=r'where.*maximum.*engine="eager"'):
        jit(f)(1.0)


@pytest.mark.parametrize(
    "use", [lambda x, w: x * w, lambda x, w: tanh(w * 2) + x, lambda x, w: w, lambda x, w: w < x]
)
def test_a_closed_over_value_is_refused(use):
    w = Value(2, "w")
    with pytest.raises(TypeError, match=r"'w'.*from outside"):
        jit(lambda x: use(x, w))(1.0)


def test_a_value_made_inside_is_a_constant():
    assert jit(lambda x: exp(Value(0)) + x)(2) == 3


def test_given_values_it_can_be_differentiated():
    assert grad(jit(lambda v: v[0] ** 2 * v[1]))([3, 2]) == [12, 9]


def test_a_custom_operation_in_built_in_ones_compiles_with_its_own_rule():
    through = Op("through", lambda x: where(x > 0, 1, 0), lambda out, x: 7)
    fast = jit(value_and_grad(through), "native")
    assert fast(2) == (1, 7) and "define void" in fast.source


def test_a_rule_on_plain_floats_is_not_called_on_the_branch_not_taken():
    root = Op("root", lambda x: abs(x) ** 0.5, lambda out, x: 0.5 / math.sqrt(x))
    fast = jit(grad(lambda x: where(x > 0, root(x), 3 * x)))
    assert (fast(-4), fast(4)) == (3, 0.25) and "def " in fast.source


def test_python_source_reads_in_two_passes_and_runs_when_pasted():
    fast = jit(value_and_grad(lambda x: tanh(x[0] * x[1]) / exp(x[1])), "python")
    expected, pasted = fast([0.5, 2]), {}
    assert (
        fast.source.index("# Forward pass")
        < fast.source.index("v1 = x0 * x1")
        < fast.source.index("# Backward pass")
        < fast.source.index("d_x0 =")
    )
    exec(fast.source, pasted)
    assert pasted["value_and_grad_lambda"]([0.5, 2]) == expected


@pytest.mark.parametrize("label", ["tanh", "x", "if", "1", "a\nraise SystemExit", "重み", "float"])
def test_names_cannot_break_generated_code(label):
    def f(x):
        y = Op(label, math.erf, max)(x * 2)
        y.label = label
        return tanh(y) + x

    assert jit(f, "python")(0.5) == close(math.tanh(math.erf(1)) + 0.5)


def test_wrong_arguments_are_refused_before_native_code_runs():
    with pytest.raises(TypeError, match=r"argument 1\[1\]\[0\] must be a number"):
        jit(sum)([1, [None]])
    with pytest.raises(IndexError):
        jit(lambda v: v[2])([1, 2])


def test_an_endless_graph_is_refused_while_it_is_traced(monkeypatch):
    def endless(x):
        while True:
            x = x * x

    monkeypatch.setattr(tape, "MAX_OPERATIONS", 1000)
    with pytest.raises(ValueError, match=r"more than 1,000 inputs and operations.*give sgd"):
        jit(endless)(1.0)


@pytest.mark.parametrize("engine", COMPILED)
def test_a_long_chain_compiles(engine):
    def f(x):
        y = x
        for i in range(1000):
            y = relu(y * 0.999 + i % 3 - 1) + 0.001 * x
        return y

    assert jit(value_and_grad(f), engine)(1.5) == close(value_and_grad(f)(1.5), 1e-9)


def test_code_outlives_its_place_in_the_cache():
    first = jit(lambda x: x + 0.25)
    assert first(1) == 1.25
    assert [jit(lambda x, k=k: x + k)(0) for k in range(40)] == list(range(40))
    assert runtime._call_kernel.cache_info().currsize <= 32 and first(2) == 2.25


def test_a_jitted_function_pickles():
    assert pickle.loads(pickle.dumps(jit(sum)))([1, 2]) == 3


@pytest.mark.parametrize("engine", COMPILED)
@pytest.mark.parametrize(
    "f",
    [
        lambda x: x * x * x - (x - (x + 2) / (3 * (x + 1))),
        lambda x: sum(x**n for n in range(-2, 6)),
        lambda x: where(x > 0, x.sqrt().log() * x, x),
        lambda x: relu(x).sqrt().sqrt(),
        lambda x: where(grad(lambda y: 2 * y)(x) < x, x, -x),
    ],
)
def test_brackets_powers_and_masks_survive_compiling(f, engine):
    fast = jit(value_and_grad(f), engine)
    for x in (-1.5, 3.0):
        assert fast(x) == close(value_and_grad(f)(x))


@pytest.mark.parametrize("engine", ENGINES)
def test_an_array_arrives_as_an_array(engine):
    fast = jit(lambda x, y: x + y, engine)
    assert (fast(np.ones(1), np.ones(1)).tolist(), fast([1], [1])) == ([2], [1, 1])


def test_the_eager_engine_keeps_a_closed_over_gradient():
    assert grad(lambda y: jit(lambda x: x * y, "eager")(3))(2) == 3


@pytest.mark.parametrize("engine", COMPILED)
def test_a_power_of_one_half_keeps_the_edges_of_pow(engine):
    fast = jit(lambda x: [x**0.5, x**-0.5], engine)
    assert repr([fast(x) for x in (-0.0, -math.inf, 4.0)]) == "[[0.0, inf], [inf, 0.0], [2.0, 0.5]]"
