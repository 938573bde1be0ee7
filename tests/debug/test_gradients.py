import math

import pytest
from helpers import close, evaluate, graphs
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tinygrad_lite import (
    Op,
    Value,
    cos,
    exp,
    find_nonfinite,
    gradcheck,
    log,
    maximum,
    ops,
    record,
    relu,
    sigmoid,
    sin,
    softplus,
    sqrt,
    tanh,
    where,
)

CORRECT = [
    log, sqrt, sin, cos, tanh, sigmoid, softplus, relu, abs,
    lambda x: 1 / x,
    lambda x: x**3,
    lambda x: 1 - cos(x),
    lambda x: exp(-x * x),
    lambda x: (x + 1e6) - 1e6,
    lambda x: 1e9 + x * x,
    lambda x: sin(1 / x),
    lambda x: log(1 + x) / x,
    Op("versine", lambda x: 1 - math.cos(x), lambda out, x: math.sin(x)),
    Op("ln", math.log, lambda out, x: 1 / x),
]  # fmt: skip


@pytest.mark.parametrize("x", [1e-6, 3.7e-6, 0.3, 40.0, 1e6, 2.9e6])
@pytest.mark.parametrize("f", CORRECT)
def test_no_false_alarm(f, x):
    assert gradcheck(f, x) is None


@settings(max_examples=150)
@given(graphs("mul", inputs=2), st.sampled_from([1e-6, 1.0, 1e6]))
def test_no_rule_of_the_table_is_blamed_on_a_random_graph(steps, scale):
    x = [0.83 * scale, 1.37 * scale]
    assume(all(name != "detach" for name, _ in steps))
    assume(all(abs(node) < 1e30 for node in evaluate(steps, x)))
    try:
        gradcheck(lambda v: evaluate(steps, v)[-1], x)
    except AssertionError as error:
        assert "cannot be checked" in str(error)


@pytest.mark.parametrize("x", [1e-6, 2.0, 1e6])
@pytest.mark.parametrize("slope", [0, 2, 3.01, -3])
def test_a_wrong_rule_is_named_at_any_scale(x, slope):
    cube = Op("cube", lambda x: x**3, lambda out, x: slope * x * x)
    with pytest.raises(AssertionError, match="the rule of cube is wrong"):
        gradcheck(lambda x: 1e9 * x + cube(x), x)


def test_the_message_has_the_inputs_and_both_numbers():
    product = Op("product", lambda a, b: a * b, lambda out, a, b: b, lambda out, a, b: b)
    with pytest.raises(AssertionError, match=r"product\(2, 5\).*input 2 gives 5, .* give 2$"):
        gradcheck(lambda v: [v[0], product(v[0], v[1])], [2, 5])


def test_a_wrong_rule_in_the_table_is_found(monkeypatch):
    monkeypatch.setattr(ops.tanh, "partials", (lambda out, x: 1 - out,))
    with pytest.raises(AssertionError, match="the rule of tanh is wrong"):
        gradcheck(lambda x: exp(tanh(x)), 0.5)


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (relu, 0),
        (abs, 0),
        (lambda x: maximum(x * x, 4), 2),
        (lambda x: sqrt(x * x), 0),
        (lambda x: abs(x - 1e6), 1e6),
    ],
)
def test_a_kink_is_called_a_kink(f, x):
    with pytest.raises(AssertionError, match="has a kink"):
        gradcheck(f, x)


def test_a_jump_nearby_is_no_jump_here():
    assert gradcheck(lambda x: where(x > 1, 5, 3), 0.999) is None


def test_a_jump_and_a_cut_are_told_from_a_wrong_rule():
    with pytest.raises(AssertionError, match="jumps"):
        gradcheck(lambda x: where(x > 1, 5, x), 1)
    with pytest.raises(
        AssertionError, match=r"is 3, but finite differences give 6.*cuts the graph"
    ):
        gradcheck(lambda x: x * x.data, 3)


def test_a_finite_graph_and_an_untaken_branch_give_none():
    x = Value(-9)
    assert find_nonfinite(x * x) is None
    assert find_nonfinite(where(x > 0, sqrt(x), x**2)) is None


def test_the_first_bad_operation_is_found_with_its_line():
    with record():
        x = Value(-2)
        y = exp(log(x + 1) * 2)
    found = find_nonfinite(y)
    assert (found.phase, found.op, found.inputs) == ("forward", log, (-1,))
    assert "log(-1) gave nan" in str(found) and "y = exp(log(x + 1) * 2)" in str(found)


def test_a_failure_of_the_backward_pass_says_so_and_changes_no_grad():
    x = Value(0)
    found = find_nonfinite(sqrt(x * x))
    assert (found.phase, found.op, found.inputs, x.grad) == ("backward", sqrt, close((0,)), 0)


def test_a_leaf_that_was_never_finite_is_reported():
    assert "already inf or NaN" in str(find_nonfinite(Value(math.nan) + 1))


def normal(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


def bell(x):
    return math.exp(-x * x / 2) / math.sqrt(2 * math.pi)


@pytest.mark.parametrize("x", [-30, -10, -8, -7, -5, 0, 0.01])
@pytest.mark.parametrize(
    "op",
    [
        Op("elu", lambda x: x if x > 0 else math.exp(x) - 1, lambda out, x: min(1, math.exp(x))),
        Op("normal", normal, lambda out, x: bell(x)),
        Op("gelu", lambda x: x * normal(x), lambda out, x: normal(x) + x * bell(x)),
        Op("soft", lambda x: math.log(1 + math.exp(x)), lambda out, x: sigmoid(x)),
        Op("root", lambda x: (x + 30.01) ** 0.5, lambda out, x: 0.5 / out),
    ],
    ids=repr,
)
def test_rounding_inside_a_custom_operation_is_no_false_alarm(op, x):
    assert gradcheck(op, x) is None
