import math
import re

import pytest
from helpers import XOR, close, neuron

from tinygrad_lite import Op, Value, maximum, record, relu, sin, steps, tanh
from tinygrad_lite.models import MLP, ring_data


def backward_steps(root):
    return [step for step in steps(root) if step.phase == "backward"]


def test_steps_are_the_engines_own_and_change_no_grad():
    model = MLP(2, 3, 0)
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
        "Backward from x * x to x: for out = a * b the rule is a, here x, so "
        "upstream 1 × local 3 = 3, and the gradient is now 6.",
    ]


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


def test_a_still_shows_the_numbers_that_the_passes_saw():
    x = Value(3)
    y = x * x
    x.data = 77
    assert ">3<" in steps(y).picture(0).svg


def test_an_unused_edge_has_no_step():
    assert backward_steps(relu(Value(-1) * 2)) == []


def test_stills_share_one_layout_and_fill_in():
    stepper = steps(neuron())
    stills = [stepper.picture(i).svg for i in range(len(stepper))]
    assert (
        len(
            {
                tuple(re.findall(r'viewBox="[^"]*"|stroke="none" points="[^"]*"', svg))
                for svg in stills
            }
        )
        == 1
    )
    assert (
        ">0.707<" not in stills[0]
        and ">grad −1.5<" not in stills[6]
        and ">grad −1.5<" in stills[-1]
    )


def test_a_page_for_too_large_a_graph_is_refused():
    with pytest.raises(ValueError, match="limit for a page"):
        steps(sum(map(Value, range(13_000))))._repr_html_()


@pytest.fixture
def visit(browser, folder):
    """Opens a stepper. It must make no request of its own, and print nothing."""
    page, noise = browser.new_page(), []
    page.on("console", noise.append)
    page.on("pageerror", noise.append)
    page.on("request", lambda request: request.url.endswith("page.html") or noise.append(request))

    def visit(stepper):
        stepper.save("page.html")
        page.goto((folder / "page.html").as_uri())
        return page

    yield visit
    page.close()
    assert noise == []


def number(page, selector):
    return float(page.text_content(selector).replace("−", "-").removeprefix("grad "))


def test_the_page_shows_each_steps_numbers_on_a_fixed_layout(visit):
    root = neuron()
    stepper = steps(root)
    page = visit(stepper)
    place = page.locator("#box0 text").first.bounding_box()
    for step in stepper:
        page.keyboard.press("ArrowRight")
        if step.phase == "forward":
            assert number(page, "#result") == close(step.data, 1e-3)
            continue
        for name in ("upstream", "local", "contribution", "total"):
            assert number(page, f"#{name}") == close(getattr(step, name), 1e-3)
        assert page.locator(".edge.lit").count() == 1 and step.rule in page.text_content("#rule")
    assert page.locator("#box0 text").first.bounding_box() == place
    root.backward()
    for leaf in {step.input for step in stepper[5:] if step.input.label}:
        box = f'.node:has(text:text-is("{leaf.label}"))'
        assert number(page, f"{box} text >> nth=2") == close(leaf.grad, 1e-2)


def test_buttons_slider_play_zoom_pan_and_theme(visit):
    page = visit(steps(neuron()))
    for button, expected in [("last", 14), ("previous", 13), ("first", 0), ("next", 1)]:
        page.click(f"#{button}")
        assert page.text_content("#counter") == f"{expected} / 14"
    page.fill("#slider", "13")
    page.click("#play")
    page.wait_for_selector("#counter:text-is('14 / 14')")
    boxes = [page.get_attribute("#canvas svg", "viewBox")]
    page.click("#zoom-in")
    boxes.append(page.get_attribute("#canvas svg", "viewBox"))
    page.drag_and_drop("#canvas", "#explanation")
    boxes.append(page.get_attribute("#canvas svg", "viewBox"))
    page.click("#fit")
    assert len(set(boxes)) == 3 and page.get_attribute("#canvas svg", "viewBox") == boxes[0]
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 24, 28)"
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_current_line_is_lit_and_labels_stay_text(visit):
    with record():
        x = Value(2, "</script><img src=x>")
        y = x * 3  # <b>$data
        z = tanh(y)
    page = visit(steps(z))
    page.keyboard.press("ArrowRight")
    assert page.text_content("#source .lit").strip() == "y = x * 3  # <b>$data"
    assert page.text_content("#box0 text") == "</script><img src=x>"


def test_a_hundred_rows_open_level_by_level(visit, folder):
    X, Y = ring_data(100, 0)
    model = MLP(4, 6, 0)
    loss = model.loss([x + x for x in X], Y)
    page = visit(steps(loss))
    assert (folder / "page.html").stat().st_size < 5e6
    page.click(".opens:has-text('rows 1 to 99')")
    assert page.locator("#members button").count() == 99
    page.click("#members button:text-is('row 57')")
    page.click(".opens:has-text('neuron 2')")
    assert page.text_content("#trail") == "whole graph / row 57 / hidden layer / neuron 2"
    page.keyboard.press("End")
    loss.backward()
    expected = model.layers[0].neurons[2].bias.grad
    assert number(page, ".node:has-text('b[2]') text >> nth=2") == close(expected, 1e-2)
    page.click("#up")
    page.keyboard.press("Escape")
    assert page.text_content("#trail") == "whole graph"


def test_every_step_of_a_graph_with_no_scopes_can_be_reached(visit):
    y = Value(1)
    for _ in range(300):
        y = sin(y)
    page = visit(steps(y))
    page.fill("#slider", "450")
    page.click("#inside")
    assert page.locator(".edge.lit").count() == 1 and "part 13" in page.text_content("#trail")


def test_two_steppers_in_a_notebook_do_not_interfere(browser):
    page = browser.new_page()
    page.set_content(steps(neuron())._repr_html_() * 2)
    first, second = (page.frame_locator(f"iframe >> nth={i}") for i in range(2))
    first.locator("#next").click()
    assert [frame.locator("#counter").text_content() for frame in (first, second)] == [
        "1 / 14",
        "0 / 14",
    ]
