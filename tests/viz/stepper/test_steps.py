"""The list of steps, their sentences and their stills."""

import math
import re
import subprocess
import sys
from decimal import Decimal

import pytest
from helpers import ROOT, XOR, close, neuron

from tinygrad_lite import Op, Value, maximum, record, relu, scope, sqrt, steps, tanh, where
from tinygrad_lite.models import MLP


def backward_steps(root, **options):
    return [step for step in steps(root, **options) if step.phase == "backward"]


def test_steps_are_the_engines_own_and_change_no_grad():
    model = MLP(2, 3, 0, activation=relu)
    loss = model.loss(*XOR)
    found, sums = backward_steps(loss), {}
    assert loss.grad == 0 and not any(p.grad for p in model.parameters())
    loss.backward()
    for step in found:
        sums[step.input] = sums.get(step.input, 0) + step.contribution
        assert (step.upstream, step.total) == (step.node.grad, sums[step.input])
    assert [sums[p] for p in model.parameters()] == [p.grad for p in model.parameters()]


def test_a_step_prints_as_a_sentence():
    x = Value(3, "x")
    assert [str(step) for step in steps(x * x)][::2] == [
        "Forward to x * x: 3 * 3 = 9.",
        "Backward from x * x to x (operand 2): ∂(x * x)/∂x = x = 3 with the other x held fixed, "
        "and upstream 1 × local 3 = 3, so ∂result/∂x is now 3 + 3 = 6.",
    ]


def test_a_sentence_uses_the_users_names_and_not_the_rules():
    w2, x2, b = Value(1), Value(4), Value(-3)
    out = w2 * x2 + b
    (step,) = [step for step in backward_steps(out, names=locals()) if step.input is w2]
    assert "∂(w2 * x2)/∂w2 = x2 = 4" in str(step) and "∂out/∂w2 is now 0 + 4 = 4" in str(step)
    assert not re.search(r"\b[ab]\b", str(step))


def test_a_local_derivative_says_what_is_held_fixed():
    x, y = Value(3, "x"), Value(-2, "y")
    step = backward_steps((x * y + 1) * x)[1]
    assert (step.input, step.local) == (x, -5)
    assert "= -5 with x * y + 1 held fixed" in str(step)


def test_recorded_calls_and_loops_give_names_and_places():
    def double(xs):
        return [2 * x for x in xs]

    with record():
        h = Value(0.5, "start")
        for t in range(3):
            a, b = double([h, t + h])
            h = tanh(a * b)
    found = backward_steps(h + 1)
    assert [step.derivative for step in found[1:4]] == [
        "∂h/∂(double[0] * double[1])",
        "∂(double[0] * double[1])/∂double[0]",
        "∂(double[0] * double[1])/∂double[1]",
    ]
    assert [step.place for step in found[3:5]] == ["t = 2", "t = 2 / double"]


def test_each_term_of_a_long_sum_has_its_own_name():
    terms = [Value(i, f"layers[0].weights[{i}]") * Value(1, f"inputs[{i}]") for i in range(9)]
    names = [step.name for step in steps(sum(terms)) if step.phase == "forward"]
    assert names[-1] == "… + layers[0].weights[8] * inputs[8]" and len(set(names)) == 18


def test_each_addition_to_a_weight_names_its_row():
    model = MLP(2, 3, 0)
    found = backward_steps(model.loss(*XOR))
    places = [step.place for step in found if step.input is model.parameters()[0]]
    assert places == [f"row {n} / hidden layer / neuron 0" for n in (3, 2, 1, 0)]
    assert all(step.place in str(step) for step in found)


def test_values_of_one_name_are_told_apart_by_their_scopes():
    gradients = {step.gradient for step in backward_steps(MLP(2, 3, 0).loss(*XOR))}
    assert "∂loss/∂(loss of row 2)" in gradients and "∂loss/∂loss" not in gradients


def test_a_long_formula_is_named_after_its_scope():
    x = [Value(1.0, "first_input"), Value(2.0, "second_input")]
    for _ in range(2):
        with scope("mix"):
            x = [tanh(x[0] * x[1] + x[0]), tanh(x[0] * x[1] - x[1])]
    found = backward_steps(x[0] / x[1])
    assert [step.input_name for step in found[:2]] == ["mix 1[0]", "mix 1[1]"]
    assert {step.place for step in found} == {"", "mix 0", "mix 1"}


@pytest.mark.parametrize(
    ("f", "rule"),
    [
        (tanh, "1 - out * out"),
        (lambda x: x**3, "b * a ** (b - 1)"),
        (lambda x: 2**x, "out * log(a)"),
        (lambda x: maximum(x, 2), "0.5"),
        (Op("cube", lambda t: t**3, lambda y, t: 3 * t * t), "3 * t * t"),
        (Op("sine", math.sin, lambda out, x: math.cos(x)), "its own function of out, x"),
    ],
)
def test_a_rules_text_comes_from_the_rule(f, rule):
    assert [step.rule for step in backward_steps(f(Value(2)))] == [rule]


@pytest.mark.parametrize(
    ("f", "reason"),
    [
        (relu, "relu is flat where its input is not positive, and here it is -4"),
        (lambda x: maximum(x, 2), "maximum chose its other input, 2"),
        (lambda x: where(x > 0, x, 7), "the condition is false and where took the other branch, 7"),
        (lambda x: where(x, 1, 7), "a condition only chooses a branch"),
        (
            Op("stop", abs, lambda out, x: 1, used=lambda out, x: [False]),
            "the result of stop did not come from this input",
        ),
    ],
)
def test_an_edge_that_passes_nothing_says_why(f, reason):
    (step,) = backward_steps(f(Value(-4, "x")))
    assert (step.reason, step.local, step.contribution, step.total) == (reason, 0, 0, 0)
    assert str(step).endswith(f"nothing passes, because {reason}, so ∂result/∂x stays 0.")


def test_nothing_passes_behind_an_untaken_branch_even_from_an_infinite_gradient():
    x = Value(-4, "x")
    found = backward_steps(where(x > 0, sqrt(x), x * 2))
    assert (found[-1].reason, found[-1].total) == ("no gradient reached sqrt(x)", 2)
    step = backward_steps(sqrt(relu(x)))[-1]
    assert (step.upstream, step.contribution) == (math.inf, 0)


def test_the_digits_of_every_sentence_add_up():
    assert str(steps(neuron())[3]).endswith("-6 + 6.8814 = 0.8814.")
    arithmetic = re.compile(
        r"(?:: |now |upstream )(-?\d\S*) ([-+*×]) (?:local )?(\S+) = (\S+)[.,](?: |$)"
    )
    found = [m for step in steps(MLP(2, 3, 0).loss(*XOR)) for m in arithmetic.findall(str(step))]
    assert len(found) > 400
    for a, sign, b, result in found:
        a, b, result = Decimal(a), Decimal(b), Decimal(result)
        exact = {"+": a + b, "-": a - b}.get(sign, a * b)
        assert abs(exact - result) <= Decimal("0.5").scaleb(result.as_tuple().exponent)


def test_a_users_operation_is_not_run_again():
    calls = []
    noted = Op("noted", lambda x: calls.append(x) or x, lambda out, x: 1.0)
    assert str(steps(noted(Value(1 / 3)))[0]).endswith("noted(0.3333) = 0.3333.")
    assert calls == [1 / 3]


def test_sentences_need_no_graphviz():
    script = "from tinygrad_lite import *; print(steps(Value(3, 'x') + 1).picture(0))"
    done = subprocess.run([sys.executable, "-S", "-c", script], cwd=ROOT, capture_output=True)
    assert done.stdout.strip() == b"Forward to x + 1: 3 + 1 = 4."


def test_a_still_shows_the_numbers_that_the_passes_saw():
    x = Value(3)
    y = x * x
    x.data = 77
    assert ">3<" in steps(y).picture(0).svg


def test_stills_share_one_layout_and_fill_in():
    stepper = steps(neuron())
    stills = [stepper.picture(i).svg for i in range(len(stepper))]
    shapes = re.compile(r'viewBox="[^"]*"|stroke="none" points="[^"]*"')
    assert len({tuple(shapes.findall(svg)) for svg in stills}) == 1
    assert ">0.707<" not in stills[0] and ">0.707<" in stills[4] and ">grad" not in stills[4]
    assert ">grad −1.5<" not in stills[6] and ">grad −1.5<" in stills[-1]


def test_a_still_marks_an_edge_once_its_step_has_passed_nothing():
    stepper = steps(relu(Value(-1) * 2))
    assert [stepper.picture(i).dot.count("dotted") for i in range(4)] == [0, 0, 1, 2]


def test_gradients_start_from_zero_whatever_the_values_hold():
    x = Value(3.0)
    (x * 5).backward()
    assert backward_steps(x.log())[-1].total == close(1 / 3)


def test_a_page_for_too_large_a_graph_is_refused(monkeypatch):
    monkeypatch.setattr("tinygrad_lite.viz.stepper.steps.MOST_VALUES", 9)
    with pytest.raises(ValueError, match="10 Values, and the limit for a page is 9"):
        steps(neuron()).save("never.html")


def test_a_constant_is_not_said_to_equal_its_own_rounding():
    u = Value(0.3, "u")
    assert "/∂u = 0.123456, and" in str(steps((u * 0.123456) * 3.14159 + u * -0.38)[-1])
