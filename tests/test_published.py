"""Worked examples from well-known texts, with results recomputed by mpmath at 60 digits."""

import re

import numpy as np
import pytest
from helpers import ENGINES, close, run

from tinygrad_lite import exp, jacobian, log, relu, sgd, sigmoid, sin, value_and_grad


def test_micrograds_readme():
    def f(a, b):
        d = 12 * (a * b + b**3) + 4 * relu(a + b) + relu(b - a)
        square = (3 * a + 4 * b + 3 - d) ** 2
        return square / 2 + 10 / square

    assert run(f, -4, 2) == close([24.70408163265306, 138.8338192419825, 645.5772594752186])


def test_baydin_and_others():
    expected = [11.652071455223084, 5.5, 1.7163378145367738]
    assert run(lambda x, y: log(x) + x * y - sin(y), 2, 5) == close(expected)


def test_stanford_cs231n():
    found = run(
        lambda w0, w1, w2, x0, x1: 1 / (1 + exp(-(w0 * x0 + w1 * x1 + w2))), 2, -3, -3, -1, -2
    )
    by_w = [-0.19661193324148185, -0.3932238664829637, 0.19661193324148185]
    assert found == close([0.7310585786300049, *by_w, 0.3932238664829637, -0.5898357997244456])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("steps", "error", "rel"),
    [
        (0, 0.29837110876000267, 1e-12),
        (1, 0.29102777369359933, 1e-12),
        (10_000, 3.510187782978846e-05, 1e-9),
    ],
)
def test_mazurs_network(engine, steps, error, rel):
    def loss(w, row):
        h = [sigmoid(w[i] * row[0] + w[i + 1] * row[1] + 0.35) for i in (0, 2)]
        out = [sigmoid(w[i] * h[0] + w[i + 1] * h[1] + 0.6) for i in (4, 6)]
        return ((out[0] - row[2]) ** 2 + (out[1] - row[3]) ** 2) / 2

    start, rows = [0.15, 0.2, 0.25, 0.3, 0.4, 0.45, 0.5, 0.55], [[0.05, 0.1, 0.01, 0.99]]
    assert sgd(loss, start, rows, lr=0.5, epochs=steps, engine=engine).loss == close(error, rel)


def test_scipy_minimizes_with_our_gradient():
    from scipy.optimize import minimize

    f = value_and_grad(lambda v: 100 * (v[1] - v[0] ** 2) ** 2 + (1 - v[0]) ** 2)
    assert minimize(f, [-1.2, 1], jac=True).x == close([1, 1], 1e-6)


NIST = {
    "BoxBOD": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Chwirut2": lambda b, x: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
}


@pytest.mark.parametrize("name", NIST)
def test_least_squares_reaches_nists_certified_parameters(name, public_data):
    from scipy.optimize import least_squares

    path = public_data / "nist" / f"{name}.dat"
    start, certified = np.array(re.findall(r"b\d = +\S+ +(\S+) +(\S+)", path.read_text()), float).T
    data = np.loadtxt(path, skiprows=60)

    def residuals(b):
        return [NIST[name](b, x) - y for y, x in data]

    fit = least_squares(
        residuals, start, jac=jacobian(residuals), xtol=1e-15, ftol=1e-15, gtol=1e-15
    )
    assert fit.x == close(certified, 1e-6)
