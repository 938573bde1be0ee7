import math

import mpmath as mp
import pytest
from helpers import ENGINES, close, run

import tinygrad_lite as tl
from tinygrad_lite import (
    Value,
    clip,
    cross_entropy,
    grad,
    hessian,
    jit,
    logsumexp,
    pick,
    sgd,
    softmax,
    value_and_grad,
)  # fmt: skip

INF, NAN = math.inf, math.nan


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("asin", 2, NAN), ("acos", -2, NAN), ("tan", INF, NAN), ("sinh", -1000, -INF),
        ("cosh", -1000, INF), ("expm1", 1000, INF), ("log1p", -1, -INF), ("log1p", -2, NAN),
        ("log2", 0, -INF), ("log10", -1, NAN), ("log10", 1000, 3), ("expm1", 1e-20, 1e-20),
    ],
)  # fmt: skip
def test_the_edges_are_those_of_ieee(name, x, expected, engine):
    assert jit(getattr(tl, name), engine)(x) == close(expected, 0)


def test_slopes_survive_the_edges():
    assert run(tl.hypot, 0, 0) == [0, 0, 0]
    assert run(tl.atan2, 1e200, 1e200) == close([math.pi / 4, 5e-201, -5e-201])
    assert run(tl.expm1, -50)[1] == close(math.exp(-50))
    assert [run(lambda x: clip(x, 0, 1), x) for x in (-1, 0.5, 2)] == [[0, 0], [0.5, 1], [1, 0]]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("scores", [[1, 2, 3], [1000, 1001, -1000], [-1e300] * 3, [0, 1, -INF]])
def test_softmax_and_its_relatives_are_stable(scores, engine):
    with mp.workdps(350):
        total = mp.log(sum(map(mp.exp, scores)))
        shares = [float(mp.exp(score - total)) for score in scores]
        loss = float(total - scores[1])
    assert jit(softmax, engine)(scores) == close(shares)
    assert jit(value_and_grad(logsumexp), engine)(scores) == (close(float(total)), close(shares))
    slopes = [share - (i == 1) for i, share in enumerate(shares)]
    for f in (value_and_grad(cross_entropy), jit(value_and_grad(cross_entropy), engine)):
        assert f(scores, 1) == (close(loss), close(slopes))
    fit = sgd(
        lambda s, row: cross_entropy([*s, scores[2]], row[0]),
        scores[:2],
        [[1]],
        lr=1,
        epochs=1,
        engine=engine,
    )
    assert fit.params == close(
        [score - slope for score, slope in zip(scores, slopes, strict=True)][:2]
    )


def test_the_shift_of_softmax_changes_no_derivative():
    assert hessian(logsumexp)([0, 0]) == [[0.25, -0.25], [-0.25, 0.25]]
    assert (logsumexp([-INF, -INF]), logsumexp([INF, 0])) == (-INF, INF)


@pytest.mark.parametrize("engine", ENGINES)
def test_pick_takes_one_item_and_is_blind_to_the_others(engine):
    table = [[1.0, -0.0], [INF, NAN], [3.0, 4.0]]
    assert [repr(jit(pick, engine)(table, i)) for i in range(3)] == [repr(row) for row in table]
    slope = jit(grad(lambda t, i: pick([t[0].sqrt(), t[1] * 3], i)), engine)
    assert slope([0, 2], 1) == [0, 3]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("index", [2, -1, 0.5])
def test_an_index_or_a_label_outside_is_named(index, engine):
    with pytest.raises(IndexError, match=f"index {index}, but its table has the indices 0 to 1"):
        jit(lambda i: (pick([1, 2], i), 5)[1], engine)(index)
    with pytest.raises(IndexError, match=f"label is {index}, but the scores are for the labels 0"):
        jit(grad(cross_entropy), engine)([1, 2], index)
    for epochs in (0, 3):
        with pytest.raises(IndexError, match=f"label is {index},"):
            sgd(
                lambda p, row: cross_entropy(p, row[1]) + pick(p, row[0]), [0, 0],
                [[0, 1]] * 20 + [[1, index]], lr=1, epochs=epochs, batch_size=4, engine=engine,
            )  # fmt: skip


def test_indexing_a_list_names_pick():
    with pytest.raises(TypeError, match="pick"):
        [1, 2][Value(1)]
    with pytest.raises(TypeError, match="pick"):
        jit(lambda i: [1, 2][i])(1)
    with pytest.raises(TypeError, match="pick"):
        jit(lambda i: [1, 2][int(i)])(1)


@pytest.mark.parametrize("engine", [None, *ENGINES])
def test_a_bool_that_was_inverted_is_refused(engine):
    slope = grad(lambda x: tl.where(~(x > 0), 0, x))
    with pytest.raises(TypeError, match="condition == 0"):
        (jit(slope, engine) if engine else slope)(1.0)


def test_bad_tables_and_scores_are_refused():
    for call in (
        lambda: pick([], 0),
        lambda: pick({0: 1}, 0),
        lambda: softmax([]),
        lambda: softmax(3),
    ):
        with pytest.raises((TypeError, ValueError), match=r"table|scores"):
            call()
    with pytest.raises(ValueError, match="same length"):
        jit(pick)([[1], [2, 3]], 0)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_first_bad_index_is_the_one_that_is_named(engine):
    with pytest.raises(IndexError, match="index 5,"):
        jit(lambda i: pick([1, 2], i) + pick([1, 2, 3], i + 1), engine)(5)
