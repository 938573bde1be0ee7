"""Ordinary NumPy code on an array argument, against NumPy itself and finite differences."""

import numpy as np
import pytest
from helpers import COMPILED, close, optional

from tinygrad_lite import Value, grad, jit, pick, softmax, value_and_grad

special = optional("scipy.special")
A = np.array([[1.0, -2.0, 0.5], [0.3, 0.7, -1.1]])
POINT = np.array([0.5, -0.3, 0.8])
EXPRESSIONS = [
    "np.log(np.clip(x, 0.001, 0.7))", "np.tanh(np.maximum(x, 0))", "np.std(x)", "x.var(ddof=1)",
    "np.log1p(x) + np.arctan(x) + np.sinh(x)", "np.arcsin(x) * np.arccos(x) + np.tan(x)",
    "np.arctan2(x, 2) + np.hypot(x, A)", "np.log2(2 + x) + np.log10(2 + x) + np.expm1(x)",
    "A @ x", "np.exp(A.dot(x))", "np.outer(x, x)", "np.einsum('ij,j->i', A, x)",
    "np.linalg.norm(x)", "np.linalg.norm(A * x, axis=1)", "np.linalg.norm(x, 1)",
    "np.where(x > 0, x, 0.1 * x)", "np.where((x > 0) & ~(x > 0.6), np.sqrt(abs(x)), 1)",
    "np.exp(np.where(A > 0, x, 0))", "x * (x > 0)", "(x > 0).sum() * x", "np.mean(x > 0) * x",
    "((x > 0) + (x > 0.6)) * x", "np.max(x) - x.min()", "np.max(A * x, axis=0)", "np.cumsum(x)",
    "np.prod(x)", "np.diff(x) ** 2", "np.sign(x) * np.square(x)", "np.logaddexp(0, x)",
    "np.sin(np.concatenate([x, [1.0]]))", "np.cos(np.stack([x, A[0]]))", "2**x + x**2 + 1 / x",
    "np.exp(x[0] * A)", "np.exp(A - x[1])", "np.minimum(x[0], A)", "np.sqrt(x[0]) + np.cosh(x[1])",
    "np.exp(x - x.max()) / np.exp(x - x.max()).sum()", "np.exp(np.append(x, 2.0))",
    "np.polyval(x, 1.5)", "np.trace(np.outer(x, x))", "np.average(x, weights=[1, 2, 3])",
    "np.tanh(np.array([x[0], x[1]]))", "np.convolve(x, A[0])",
    "np.arctan(np.array([x[0], x[1]]))", "np.log(softmax(x) * 2)", "np.exp(pick(A, x[0] * 2)) * x",
    "np.tanh(x.reshape(3, 1).T)", "np.exp(np.zeros_like(x)) + x", "np.any(x > 0.6) * x",
]  # fmt: skip
EXPRESSIONS += ["special.expit(x) + special.erf(x)"] if special else []


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_numpy_code_differentiates_and_compiles(text):
    code = compile(text, "expression", "eval")
    names = {"np": np, "A": A, "special": special, "softmax": softmax, "pick": pick}

    def f(x):
        return np.sum(eval(code, names, {"x": x}) ** 2)

    steps = np.eye(3)[1 if "pick" in text else 0 :] * 1e-6  # An index cannot move.
    expected = [f(POINT), *[(f(POINT + h) - f(POINT - h)) / 2e-6 for h in steps]]
    for g in [value_and_grad(f), *[jit(value_and_grad(f), engine) for engine in COMPILED]]:
        value, slopes = g(POINT)
        assert [value, *slopes[-len(steps) :]] == close(expected, 1e-6, 1e-6)


def test_the_flat_side_of_clip_passes_nothing():
    assert grad(lambda p: np.log(np.clip(p, 0.001, 0.999)).sum())(np.array([0.5, 1])).tolist() == [
        2,
        0,
    ]


def test_an_array_can_be_changed_in_place():
    def f(x):
        y = x.copy()
        y *= x
        y[0] = 1.0
        return np.log(y).sum()

    assert jit(grad(f))(np.array([3.0, 4.0])).tolist() == [0, 0.5]


def test_a_function_with_no_rule_is_refused_by_name():
    with pytest.raises(TypeError, match=r"np\.floor does not work on Values"):
        np.floor(Value(1.5))
