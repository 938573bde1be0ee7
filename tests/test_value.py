import copy
import gc
import io
import math
import operator
import pickle

import numpy as np
import pytest
from helpers import close, run

import tinygrad_lite
from tinygrad_lite import (
    Op,
    Value,
    exp,
    log,
    maximum,
    minimum,
    ops,
    record,
    relu,
    scope,
    sin,
    where,
)

INF, NAN = math.inf, math.nan
HARD_CASES = {
    "shared node sums both paths": (lambda x: (y := x * x) + y, [3], [18, 12]),
    "long sum": (lambda x: sum(x * i for i in range(5000)), [1], [12497500, 12497500]),
    "exact quotient": (operator.truediv, [49, 49], [1, 1 / 49, -1 / 49]),
    "tiny quotient": (operator.truediv, [1e-200, 1e-200], [1, 1e200, -1e200]),
    "power 0 at 0": (lambda x: x**0, [0], [1, 0]),
    "power 1 at 0": (lambda x: x**1, [0], [0, 1]),
    "power 2 at 0": (lambda x: x**2, [0], [0, 0]),
    "power 3 at -2": (lambda x: x**3, [-2], [-8, 12]),
    "variable exponent": (operator.pow, [2, 3], [8, 12, 5.545177444479562]),
    "variable exponent at 0": (operator.pow, [0, 2], [0, 0, 0]),
    "constant base": (lambda x: 2**x, [3], [8, 5.545177444479562]),
    "negative base": (lambda x: x ** (1 / 3), [-8], [NAN, NAN]),
    "overflowing odd power": (lambda x: x**3, [-1e200], [-INF, INF]),
    "negative power of 0": (lambda x: x**-1, [0], [INF, -INF]),
    "log of 0": (log, [0], [-INF, INF]),
    "division by 0": (lambda x: 1 / x, [0], [INF, -INF]),
    "division by -0": (lambda x: 1 / x, [-0.0], [-INF, -INF]),
    "overflowing exp": (exp, [1000], [INF, INF]),
    "sin of inf": (sin, [INF], [NAN, NAN]),
    "tanh, high": (Value.tanh, [1000], [1, 0]),
    "tanh, low": (Value.tanh, [-1000], [-1, 0]),
    "sigmoid, high": (Value.sigmoid, [1000], [1, 0]),
    "sigmoid, low": (Value.sigmoid, [-1000], [0, 0]),
    "softplus, high": (Value.softplus, [1000], [1000, 1]),
    "softplus, low": (Value.softplus, [-1000], [0, 0]),
    "softplus at 0": (Value.softplus, [0], [math.log(2), 0.5]),
    "softplus at -40": (Value.softplus, [-40], [4.248354255291589e-18] * 2),
    "NaN in the other branch": (lambda x: where(x > 0, x.sqrt(), 3 * x), [-9], [-27, 3]),
    "inf above a flat relu": (lambda x: x.relu().sqrt(), [-1], [0, 0]),
    "inf below a flat maximum": (lambda x: maximum(x.sqrt(), 1), [0], [1, 0]),
    "inf below a flat minimum": (lambda x: minimum(-1, x.sqrt()), [0], [-1, 0]),
    "0 times inf elsewhere": (lambda x: 0 * x.sqrt(), [0], [0, NAN]),
    "equality compares data": (lambda x: where(x == 1, 2 * x, x), [1], [2, 2]),
    "tie with itself": (lambda x: maximum(x, x), [1], [1, 1]),
    "tie splits evenly": (minimum, [1, 1], [1, 0.5, 0.5]),
    "relu at its kink": (relu, [0], [0, 0]),
    "abs at its kink": (abs, [0], [0, 0]),
    "detach": (lambda x: x * x.detach(), [3], [9, 3]),
    "reflected operators": (lambda x: (1 - x) + 6 / x, [2], [2, -2.5]),
}


@pytest.mark.parametrize("name", HARD_CASES)
def test_hard_case(name):
    f, point, expected = HARD_CASES[name]
    assert run(f, *point) == close(expected)


def test_a_number_over_itself_is_exactly_one():
    assert (Value(49) / Value(49)).data == 1


def test_repeated_doubling_visits_each_node_once():
    y = x = Value(1)
    for _ in range(100):
        y = y + y
    y.backward()
    assert x.grad == 2.0**100


def test_leaves_accumulate_and_inner_nodes_keep_the_last_pass():
    x = Value(1)
    z = (x * 3) * 5
    z.backward()
    z.backward()
    assert (x.grad, z.grad) == (30, 1)
    x = Value(1)
    h = x * 3
    (h * 2).backward()
    (h * 3).backward()
    assert (x.grad, h.grad) == (15, 3)


def test_augmented_assignment_makes_new_values():
    y = x = Value(2)
    y += 1
    y *= x
    y.backward()
    assert (x.data, x.grad) == (2, 5)


def test_backward_uses_the_numbers_that_the_forward_pass_saw():
    x = Value(3)
    square = x * x
    y = square.exp()
    x.data, square.data, y.data = 10, 0, 0
    y.backward()
    assert x.grad == close(6 * math.exp(9))


def test_a_rule_that_raises_leaves_every_grad_alone():
    x = Value(0)
    with pytest.raises(ZeroDivisionError):
        (Op("mine", abs, lambda out, x: 1 / x)(x) + x).backward()
    assert x.grad == 0


@pytest.mark.parametrize(
    "f",
    [
        lambda x: maximum(x, 1),
        lambda x: maximum(1, x),
        lambda x: minimum(x, 1),
        lambda x: minimum(1, x),
        relu,
    ],
)
def test_nan_is_never_swallowed(f):
    assert math.isnan(f(Value(NAN)).data) and math.isnan(f(NAN))


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int64, np.array])
def test_numpy_numbers_work_on_either_side(kind):
    assert run(lambda x: kind(2) * x + x * kind(1), 0.1) == close([0.3, 3])
    x = Value(kind(2))
    x.data = kind(3)
    assert type(x.data) is float


def test_a_numpy_condition_is_accepted():
    assert where(np.float64(1) > 0, Value(1), Value(2)).data == 1


@pytest.mark.parametrize("bad", ["1", None, [1], 1j, Value(1), np.array([1.0]), np.str_("1")])
def test_only_real_numbers_become_values(bad):
    with pytest.raises(TypeError, match="real number"):
        Value(bad)
    with pytest.raises(TypeError, match="real number"):
        Value(0).data = bad


def test_text_is_no_operand():
    with pytest.raises(TypeError):
        Value(1) + "1"
    with pytest.raises(TypeError):
        exp("1")
    with pytest.raises(TypeError, match="maximum takes 2"):
        maximum(Value(1))


def test_math_functions_name_the_way_out():
    with pytest.raises(TypeError, match=r"v\.data.*exp"):
        math.sin(Value(1))


def test_comparisons_go_by_data_and_sets_by_identity():
    a, b = Value(1), Value(1)
    assert [a < 2, a <= b, a > b, 2 >= a, a == b, a != b] == [True, True, False, True, True, False]  # noqa: SIM300
    assert len({a, b}) == 2
    assert not Value(0) and Value(2)


def test_a_value_shows_its_numbers_and_its_origin():
    a = Value(2, label="a")
    c = (a * 3).tanh()
    assert (repr(a), f"{a:.2f}") == ("Value(data=2.0, grad=0.0, label='a')", "2.00")
    assert c.op.name == "tanh" and [x.data for x in c.inputs[0].inputs] == [2, 3]


@pytest.mark.parametrize(
    "op", [op for op in ops.TABLE.values() if op.name.isalpha() and op.name != "neg"], ids=repr
)
def test_every_named_operation_is_a_function_and_if_unary_a_method(op):
    args = [0.7, 0.2, 0.4][: len(op.partials)]
    plain = getattr(tinygrad_lite, op.name)(*args)
    assert type(plain) is float and op(*map(Value, args)).data == plain
    assert len(args) > 1 or getattr(Value(0.7), op.name)().data == plain


def test_a_detached_value_is_a_new_leaf():
    h = (Value(2) * 3).detach()
    (h * h).backward()
    assert (h.inputs, h.grad) == ((), 12)


def test_a_graph_has_no_reference_cycles():
    gc.collect()
    with scope("s"):
        run(lambda x: sum((x * i).tanh() for i in range(100)), 1)
    assert gc.collect() == 0


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_deep_graphs_and_shared_nodes(clone):
    x = Value(2, "x")
    y = h = x * x
    for _ in range(3000):
        y = y + 1
    y2, x2, h2 = clone([y, x, h])
    y2.backward()
    assert (x2.grad, h2.grad, x2.label, y2.data, x.grad) == (4, 1, "x", 3004, 0)
    assert h2.op is ops.mul


def test_a_shallow_copy_still_reaches_the_same_leaves():
    x = Value(2)
    copy.copy(x * x).backward()
    assert x.grad == 4


def test_a_users_op_does_not_come_back_as_ours():
    assert pickle.loads(pickle.dumps(Op("tanh", math.sin, math.hypot)))(1) == math.sin(1)


def test_scopes_nest_and_end_even_on_an_error():
    with scope("outer"):
        with pytest.raises(KeyError), scope("inner"):
            a = Value(1)
            raise KeyError
        b = Value(1)
    assert (a.scope.name, a.scope.parent, Value(1).scope) == ("inner", b.scope, None)


def test_lines_are_kept_under_record_only():
    with record():
        a = exp(Value(1))
    assert a.line.file == __file__ and Value(1).line is None


@pytest.mark.parametrize("update", [operator.isub, operator.iadd])
@pytest.mark.parametrize("step", [0.5, np.float64(0.5)])
def test_an_update_that_moves_nothing_is_refused(update, step):
    p = Value(3)
    (p * p).backward()
    with pytest.raises(TypeError, match=r"p\.data -="):
        update(p, step * p.grad)


def test_a_running_total_works_in_any_epoch():
    bias, w = Value(1), Value(2)
    for _ in range(2):
        total, act = Value(0.0), bias
        total += 1.5
        act += w * 3
        act -= 1
        total += act
        total.backward()
    assert (total.data, bias.data, bias.grad) == (7.5, 1, 2)


@pytest.mark.parametrize(
    "convert", [int, lambda v: round(v, 2), lambda v: v.item(), math.floor, lambda v: v % 2]
)
def test_a_conversion_names_the_data(convert):
    with pytest.raises(TypeError, match=r"v\.data"):
        convert(Value(1.5))


@pytest.mark.parametrize("direction", [1, -1])
def test_a_pickle_of_every_node_of_a_chain_grows_with_the_chain(direction):
    nodes = [Value(0)]
    for _ in range(2000):
        nodes.append(nodes[-1] + 1)
    content = pickle.dumps(nodes[::direction])
    copies = pickle.loads(content)[::direction]
    assert len(content) < 200 * len(nodes) and copies[-1].inputs[0] is copies[-2]


def test_two_picklers_at_once_each_store_a_whole_deep_graph():
    y = Value(0)
    for _ in range(3000):
        y = y + 1
    first = pickle.Pickler(io.BytesIO())
    first.dump(y)
    assert pickle.loads(pickle.dumps(y + 1)).data == 3001
