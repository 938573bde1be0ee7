import math
import pickle

import mpmath as mp
import numpy as np
import pytest
from helpers import ENGINES, REFERENCE, close, evaluate, graphs
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tinygrad_lite import (
    Op,
    Value,
    grad,
    hessian,
    jacobian,
    jit,
    jvp,
    ops,
    sqrt,
    tanh,
    value_and_grad,
)


def square(x):
    return x**2


def rosenbrock(v):
    return 100 * (v[1] - v[0] ** 2) ** 2 + (1 - v[0]) ** 2


HARD_CASES = {
    "second derivative": (grad(grad(tanh)), 0.5, -0.7268619813835873),
    "second of a square at 0": (grad(grad(square)), 0.0, 2),
    "third of a square at 0": (grad(grad(grad(square))), 0.0, 0),
    "inner sum": (grad(lambda x: x * grad(lambda y: x + y)(1.0)), 1.0, 1),
    "inner product at x": (grad(lambda x: x * grad(lambda y: x * y)(x)), 3.0, 6),
    "inner call gets a float": (grad(lambda x: grad(lambda y: x * y)(1.0)), 2.0, 1),
    "constant": (grad(lambda x: 5.0), 1.0, 0),
    "identity": (grad(lambda x: x), 1.0, 1),
    "second of the identity": (grad(grad(lambda x: x)), 1.0, 0),
    "an int": (grad(lambda x: x * x), 3, 6),
    "by a tangent of 0": (grad(lambda t: jvp(square, 3.0, t)[1]), 0.0, 6),
    "a tangent of 0 skips inf": (
        lambda t: jvp(lambda v: v[0] + sqrt(v[1]), [1, 0], [1, t])[1],
        0.0,
        1,
    ),
    "mixed partial of a power at exponent 0": (grad(lambda b: grad(lambda a: a**b)(2.0)), 0.0, 0.5),
}


@pytest.mark.parametrize("engine", [None, *ENGINES])
@pytest.mark.parametrize("name", HARD_CASES)
def test_hard_case(name, engine):
    f, x, expected = HARD_CASES[name]
    found = (jit(f, engine) if engine else f)(x)
    assert type(found) is float and found == close(expected)


def test_the_same_value_twice_is_two_variables():
    x = Value(3)
    assert [g.data for g in grad(lambda v: v[0] * v[1])([x, x])] == [3, 3]


def test_jvp_skips_an_input_whose_tangent_is_zero():
    assert jvp(lambda v: v[0] + sqrt(v[1]), [1, 0], [1, 0]) == (1, 1)


def test_hessian_of_rosenbrock():
    assert hessian(rosenbrock)([1, 1]) == [[802, -400], [-400, 200]]


def test_a_closed_over_value_makes_the_result_a_value_and_keeps_its_grad():
    w = Value(3)
    value, slope = value_and_grad(lambda x, k: k * w * w * x)(2.0, 5)
    assert (value.data, slope.data, w.grad) == (90, 45, 0)
    slope.backward()
    assert w.grad == 30


def test_an_unused_input_gets_zero():
    assert grad(lambda v: 2 * v[1])([1, 2, 3]) == [0, 2, 0]


def test_jacobian_has_a_row_for_each_output_in_either_mode():
    assert jacobian(lambda v: [v[0] * v[1], 7, v[1]])([2, 5]) == [[5, 2], [0, 0], [0, 1]]
    assert jacobian(lambda v: [v[0] * v[2], 7])([2, 5, 3]) == [[3, 0, 2], [0, 0, 0]]


def test_residuals_may_be_written_with_numpy():
    assert jacobian(lambda b: np.exp(b[0] * np.array([0.0, 1.0])))([0]).tolist() == [[0], [1]]


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="jacobian"):
        grad(lambda x: [x, x])(1.0)
    with pytest.raises(TypeError, match=r"v\[0\]\[1\] must be a number"):
        grad(lambda v: 0)([[1, "2"]])
    with pytest.raises(TypeError, match="result must be a number, but is None"):
        grad(lambda x: None)(1.0)
    with pytest.raises(ValueError, match="tangent has 1 values, but x has 2"):
        jvp(sum, [1, 2], [1])


def test_a_custom_operation_works_in_both_modes_at_any_order():
    cube = Op("cube", lambda x: x**3, lambda out, x: 3 * x * x)
    assert (jvp(cube, 2, 1), hessian(cube)(2), grad(grad(grad(cube)))(2)) == ((8, 12), 12, 6)


def test_a_rule_on_plain_floats_refuses_a_second_order():
    sine = Op("sine", math.sin, lambda out, x: math.cos(x))
    assert grad(sine)(Value(0)).data == 1
    with pytest.raises(TypeError, match="rule of sine works on plain floats"):
        grad(grad(sine))(0.0)


def is_smooth(steps, nodes):
    for name, operands in steps:
        args = [nodes[k] if isinstance(k, int) else k for k in operands]
        near = {"where": 0.75, "maximum": args[-1], "minimum": args[-1]}.get(name, 0)
        if (
            name in ("where", "maximum", "minimum", "relu", "absolute")
            and abs(args[0] - near) < 1e-6
        ):
            return False
        room = {
            **dict.fromkeys(["log", "log2", "log10", "sqrt", "power"], args[0]),
            **dict.fromkeys(["asin", "acos"], 1 - abs(args[0])),
            **dict.fromkeys(["atan2", "hypot"], abs(args[0])),
            "log1p": 1 + args[0],
            "div": abs(args[-1]),
        }
        if room.get(name, 1) < 0.01:
            return False
    return all(abs(x) < 100 for x in nodes)


@pytest.mark.parametrize("name", ops.TABLE)
@settings(max_examples=12)
@given(data=st.data())
def test_both_modes_agree_with_mpmath_at_first_and_second_order(name, data):
    steps = data.draw(graphs(name, inputs=2))
    x = [data.draw(st.floats(-2, 2)) + offset for offset in (0.317, 0.559)]
    nodes = evaluate(steps, x)
    assume(is_smooth(steps, nodes))

    def f(v):
        return sum(evaluate(steps, v))

    def exact(*orders):
        with mp.workdps(40):
            return float(mp.diff(lambda *v: sum(evaluate(steps, v, REFERENCE, nodes)), x, orders))

    def along(f):
        return [jvp(f, x, tangent)[1] for tangent in ([1, 0], [0, 1])]

    first = close([exact(1, 0), exact(0, 1)], 1e-9, 1e-9)
    assert grad(f)(x) == first and along(f) == first
    assert [g.data for g in grad(f)([Value(v) for v in x])] == first
    second = close([exact(2, 0), exact(1, 1)], 1e-8, 1e-8)
    assert hessian(f)(x)[0] == second
    assert grad(lambda v: grad(f)(v)[0])(x) == second
    assert along(lambda v: jvp(f, v, [1, 0])[1]) == second
    assert grad(lambda v: jvp(f, v, [1, 0])[1])(x) == second


def test_a_keyword_may_be_called_x():
    assert jacobian(lambda b, x: [b[0] * x])([1], x=2) == [[2]]


def test_no_mode_runs_a_rule_on_the_branch_not_taken():
    root = Op("root", math.sqrt, lambda out, x: 0.5 / math.sqrt(x))
    assert jacobian(lambda x: ops.where(x > 0, root(x * x), x))(0) == 1


def test_a_number_that_changed_under_a_gradient_is_refused():
    w = Value(2)

    def f(x):
        y, w.data = w * x, 5
        return y

    with pytest.raises(ValueError, match=r"was 2\.0 when it was used"):
        grad(f)(1.0)


def test_a_gradients_graph_pickles():
    assert pickle.loads(pickle.dumps(grad(square)(Value(3)))).data == 6


def test_a_rule_that_forgets_the_result_is_refused_at_once():
    with pytest.raises(TypeError, match="each rule of cube must take the result"):
        Op("cube", lambda x: x**3, lambda x: 3 * x * x)
