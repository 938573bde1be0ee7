"""Arguments of any shape: the answer comes back in the same one."""

import copy
import pickle
from collections import namedtuple

import numpy as np
import pytest
from helpers import ENGINES, optional
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_lite import Value, grad, gradcheck, hessian, jacobian, jit, jvp, sgd, value_and_grad

pd = optional("pandas")
Pair = namedtuple("Pair", "first second")

TREES = st.recursive(
    st.integers(-5, 5).map(float) | st.integers(0, 2).map(lambda n: np.full((n, 2), 1.5)),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=2).map(tuple)
        | st.builds(Pair, inner, inner)
        | st.dictionaries(st.sampled_from(["w", "b", 0, "a'\n"]), inner, max_size=2)
    ),
    max_leaves=6,
)


def each(f, x):
    if isinstance(x, dict):
        return {key: each(f, item) for key, item in x.items()}
    if isinstance(x, Pair):
        return Pair(*[each(f, item) for item in x])
    return type(x)(each(f, item) for item in x) if isinstance(x, (list, tuple)) else f(x)


def squares(x):
    found = []
    each(
        lambda leaf: found.append((leaf * leaf).sum() if hasattr(leaf, "ndim") else leaf * leaf), x
    )
    return sum(found)


@settings(max_examples=30)
@given(TREES)
def test_every_transform_answers_in_the_shape_of_its_argument(x):
    doubled = repr(each(lambda leaf: 2 * leaf, x))
    assert repr(grad(squares)(x)) == repr(value_and_grad(squares)(x)[1]) == doubled
    assert repr(jvp(lambda x: each(lambda leaf: leaf + leaf, x), x, x)[1]) == doubled
    assert gradcheck(squares, x) is None
    for engine in ENGINES:
        assert repr(jit(grad(squares), engine)(x)) == doubled
        fit = sgd(lambda x, row: -squares(x), x, [[0]], lr=0.5, epochs=1, engine=engine)
        assert repr(fit.params) == doubled


def test_an_array_gives_an_array():
    x = np.array([1.0, 2.0])
    g, fast = grad(lambda w: w @ w)(x), jit(lambda w: 2 * w)
    assert (g + g).tolist() == (fast(x) + fast(x)).tolist() == [4, 8] and g.dtype == float
    assert hessian(lambda w: w[0] * w[1] ** 2)(x).tolist() == [[0, 4], [4, 2]]
    assert jacobian(lambda w: [w[0] * w[1]] * 3)(x).tolist() == [[2, 1]] * 3
    assert jacobian(lambda W: W @ x)(np.eye(2)).shape == (2, 2, 2)


def test_a_jacobian_holds_the_argument_inside_the_result():
    assert jacobian(lambda p: {"y": p["a"] * p["b"][0]})({"a": 2, "b": [3]}) == {
        "y": {"a": 3, "b": [2]}
    }


def test_argnums_chooses_the_arguments():
    def f(a, b, c=1):
        return a * b[0] * c

    assert grad(f, argnums=1)(2, [3], c=5) == [10]
    assert value_and_grad(f, argnums=(2, 0))(2, [3], 5) == (30, (6, 15))
    for bad in (-1, (0, 0), (), 1.0):
        with pytest.raises((TypeError, ValueError), match="argnums"):
            grad(f, argnums=bad)


def test_the_argument_may_come_by_its_keyword():
    assert grad(lambda w, k: k * w * w)(w=2, k=5) == 20
    with pytest.raises(TypeError, match="needs a value for the argument w"):
        grad(lambda w, k: w)(k=5)


def test_a_tangent_is_matched_by_its_keys():
    assert jvp(lambda p: p["a"] - p["b"], {"a": 0, "b": 0}, {"b": 1, "a": 5})[1] == 4
    assert jvp(sum, np.zeros(2), [1, 2])[1] == 3
    with pytest.raises(ValueError, match=r"x\['a'\], but no tangent\['a'\]"):
        jvp(lambda p: p["a"], {"a": 0}, {"b": 1})


@pytest.mark.parametrize(
    "call",
    [
        lambda x: grad(lambda params: 0)(x),
        lambda x: jit(lambda params: 0)(x),
        lambda x: jvp(lambda params: 0, x, x),
        lambda x: gradcheck(lambda params: 0, x),
        lambda x: sgd(lambda params, row: 0, x, [[0]], lr=1, epochs=1),
    ],
)
@pytest.mark.parametrize("leaf", ["2", None, {1}, 1j])
def test_a_leaf_that_is_no_number_is_named_by_its_path(call, leaf):
    with pytest.raises(TypeError, match=r"\['W'\]\[1\]\[0\] must be a number"):
        call({"b": 1, "W": [[1], [leaf]]})


def test_a_list_that_holds_itself_is_refused():
    x = [1.0]
    x.append(x)
    with pytest.raises(ValueError, match="holds itself"):
        grad(sum)(x)


@pytest.mark.parametrize("x", [pd.DataFrame([[5.0, 7.0]]), pd.Series([1.0, 2.0])] if pd else [])
@pytest.mark.parametrize("transform", [jit, grad])
def test_a_pandas_object_is_refused_since_an_array_means_something_else(x, transform):
    with pytest.raises(TypeError, match="to_numpy"):
        transform(lambda x: x.std())(x)


def test_a_derivative_pickles_and_can_be_a_method():
    class Model:
        scale = 3

        def f(self, x):
            return self.scale * x

        slope = grad(f, argnums=1)

    assert pickle.loads(pickle.dumps(hessian(np.exp)))(0) == 1 and Model().slope(2) == 3


@pytest.mark.parametrize("x", [[3.0], [Value(3.0)]])
def test_a_deep_copy_of_the_argument_keeps_its_gradient(x):
    slope = grad(lambda p: copy.deepcopy([p[0] * 2, p])[0] * copy.deepcopy(p)[0])
    assert slope(x) == [12] == jit(slope)([3])
