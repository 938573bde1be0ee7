"""The page, in real browsers."""

import functools
import re

import pytest
from helpers import XOR, close, neuron

from tinygrad_lite import Value, record, scope, sin, sqrt, steps, tanh, where
from tinygrad_lite.models import MLP, ring_data, transformer
from tinygrad_lite.transforms import nested

PHONE, PROJECTOR = (390, 844), (1920, 1080)
ROW_2 = "whole graph / row 2"


@functools.cache
def xor():
    return steps(MLP(2, 3, 0).loss(*XOR))


@functools.cache
def hundred_rows():
    model = MLP(2, 3, 0)
    loss = model.loss(*ring_data(100, 0))
    loss.backward()
    return model, steps(loss)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def number(page, selector):
    return float(page.text_content(selector).replace("−", "-").removeprefix("grad "))


def done(page):
    return int(page.text_content("#counter").split()[0])


def box(page, title):
    return page.locator(f'.node:has(text:text-is("{title}"))')


def open_box(page, title):
    box(page, title).locator("text").first.click()


def focused(page):
    return page.evaluate("(e => e.ariaLabel || e.id || e.textContent)(document.activeElement)")


def texts(page):
    return page.locator("#canvas text").all_text_contents()


def view_box(page):
    return page.get_attribute("#canvas svg", "viewBox")


def take_over_the_timer(page):
    """Return a function that makes Play take its next step."""
    page.evaluate("""() => {
        window.tick = null;
        window.setInterval = (f) => { window.tick = f; return 1; };
        window.clearInterval = () => { window.tick = null; };
    }""")
    return lambda: page.evaluate("() => { window.tick?.(); }")


def test_the_page_shows_each_steps_numbers_on_a_fixed_layout(visit):
    root = neuron()
    stepper = steps(root)
    page = visit(stepper)
    place = page.locator("#box0 text").first.bounding_box()
    for step in stepper:
        press(page, "ArrowRight")
        if step.phase == "forward":
            assert number(page, "#result") == close(step.data, 1e-3)
            continue
        for name in ("upstream", "local", "contribution", "total"):
            assert number(page, f"#{name}") == close(getattr(step, name), 1e-3)
        assert page.locator(".edge.lit").count() == 1
    assert page.locator("#box0 text").first.bounding_box() == place
    assert "∂(x1 * w1)/∂w1 = x1 = 2" in page.text_content("#rule")
    assert "∂result/∂w1" in page.text_content("#sums")
    for name, grad in {"x1": -1.5, "w1": 1, "x2": 0.5, "w2": 0, "b": 0.5}.items():
        assert box(page, name).locator("text").last.text_content() == f"grad {grad}".replace(
            "-", "−"
        )


def test_the_page_and_the_stills_show_the_same_cells(visit):
    for k in (3, 150, len(xor()) - 1):
        page = visit(xor(), f"#step={k + 1}")
        still = re.findall(r">([^<]+)</text>", xor().picture(k).svg)
        shown = [text for text in texts(page) if text]
        assert sorted(shown) == sorted(
            text for text in still if text not in str(xor()[k]) or text in shown
        )


def test_the_digits_add_up(visit):
    page = visit(steps(neuron()), "#step=4")
    assert page.text_content("#sums").startswith("-6 + 6.8814=0.8814")


def test_buttons_slider_zoom_pan_and_theme(visit):
    page = visit(steps(neuron()))
    for button, expected in [("last", 14), ("previous", 13), ("first", 0), ("next", 1)]:
        page.click(f"#{button}")
        assert page.text_content("#counter") == f"{expected} / 14"
    page.fill("#slider", "13")
    page.click("#play")
    page.wait_for_selector("#counter:text-is('14 / 14')")
    boxes = [view_box(page)]
    page.click("#zoom-in")
    boxes.append(view_box(page))
    page.drag_and_drop("#canvas", "#explanation")
    boxes.append(view_box(page))
    page.click("#fit")
    assert len(set(boxes)) == 3 and view_box(page) == boxes[0]
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 24, 28)"


def test_the_current_line_is_lit_and_labels_stay_text(visit):
    with record():
        x = Value(2, "</script><img src=x>")
        y = x * 3  # <b>$data
        z = tanh(y)
    page = visit(steps(z), "#step=1")
    assert page.text_content("#source .lit").strip() == "y = x * 3  # <b>$data"
    assert page.text_content("#box0 text") == "</script><img src=x>"
    press(page, "c")
    assert page.is_hidden("#source")


def test_a_lone_value_has_a_page(visit):
    page = visit(steps(Value(2, "x")))
    press(page, "ArrowRight", "End")
    assert page.text_content("#counter") == "0 / 0" and texts(page)[:2] == ["x", "2"]


# The keyboard


def test_the_focus_moves_on_from_a_folded_box(visit):
    page = visit(xor())
    box(page, "neuron 0").focus()
    press(page, "Tab")
    assert focused(page) == "Open neuron 1"
    press(page, "Shift+Tab")
    assert focused(page) == "Open neuron 0"
    f5 = "new KeyboardEvent('keydown', {key: 'F5', bubbles: true, cancelable: true})"
    assert page.evaluate(f"document.activeElement.dispatchEvent({f5})")


def test_space_presses_a_button_and_page_down_steps(visit):
    page = visit(xor())
    page.focus("#next")
    press(page, "Space", "PageDown", "PageDown", "PageUp")
    assert (done(page), page.text_content("#play")) == (2, "Play")


def test_keys_pan(visit):
    page = visit(xor())
    corners = [view_box(page).split()[:2]]
    for key in ("d", "ArrowDown"):
        press(page, key)
        corners.append(view_box(page).split()[:2])
    start, right, down = [[float(z) for z in corner] for corner in corners]
    assert right[0] > start[0] and right[1] == start[1] and down[1] > right[1]


def test_keys_alone_open_a_list_and_a_row_and_come_back(visit):
    page = visit(hundred_rows()[1])
    box(page, "rows 1 to 99").focus()
    press(page, "Enter")
    assert focused(page).startswith("row 1")
    press(page, "Tab", "Enter")
    assert page.text_content("#trail") == ROW_2
    press(page, "Tab")
    assert focused(page).startswith(("Open", "Follow"))
    press(page, "Escape")
    assert focused(page) == "Open rows 1 to 99"


# Edges that pass nothing


def test_a_dead_relu_says_why_nothing_passes(visit):
    w, x, b = Value(-3), Value(2), Value(1)
    page = visit(steps((w * x + b).relu(), names=locals()), "#step=3")
    assert page.locator(".edge.blocked").count() == 0
    press(page, "ArrowRight")
    assert page.text_content("#rule") == (
        "Nothing passes, because relu is flat where its input is not positive, and here it is -5."
    )
    assert page.locator(".edge.blocked.lit").count() == 1


def test_an_untaken_branch_is_marked_and_the_text_has_no_letters_of_its_own(visit):
    x = Value(-4, "x")
    page = visit(steps(where(x > 0, sqrt(x), x * 2)), "#step=3")
    for marked in (1, 1, 1, 2):
        press(page, "ArrowRight")
        assert page.locator(".edge.blocked").count() == marked
        assert not re.search(r"\b[abc]\b", page.inner_text("#explanation"))


# Knowing where a step is


def test_a_step_names_its_row_when_another_row_is_open(visit):
    page = visit(xor())
    page.click(".opens:has-text('rows') text >> nth=0")
    page.click("#members button:has-text('row 2')")
    open_box(page, "neuron 0")
    press(page, "ArrowRight")
    assert page.text_content("#place") == "in row 0 / hidden layer / neuron 0"
    page.click("#inside")
    assert "row 0" in page.text_content("#trail") and page.locator(".node.lit").count() == 1


def test_following_a_weight_stops_at_its_four_additions_and_lights_its_cell(visit):
    page = visit(xor())
    weight = page.locator(".node:has-text('hidden weights') text:text-is('0.689')")
    column = weight.bounding_box()
    weight.click()
    for count, row in enumerate((3, 2, 1, 0), start=1):
        press(page, "ArrowRight")
        assert page.text_content("#place") == f"in row {row} / hidden layer / neuron 0"
        assert f"∂loss/∂W[0][0]: {count} of 4" in page.text_content("#following")
        cell = page.locator("polygon.lit").bounding_box()
        assert cell["x"] < column["x"] < cell["x"] + cell["width"]
        assert page.locator(".node.lit").count() == 0
    stop = done(page)
    press(page, "Escape", "ArrowRight")
    assert done(page) == stop + 1 and page.is_hidden("#following")


def test_keys_follow_any_value_of_a_table(visit):
    page = visit(xor())
    box(page, "output weights").focus()
    press(page, "Enter", "Tab", "Enter", "ArrowRight")
    assert "∂loss/∂v[1]: 1 of 4" in page.text_content("#following")


def test_a_double_click_opens_a_titled_list_with_losses(visit):
    model, stepper = hundred_rows()
    page = visit(stepper, f"#step={len(stepper)}")
    box(page, "rows 1 to 99").locator("text").first.dblclick()
    assert page.is_visible("#list") and "rows 1 to 99" in page.text_content("#list-title")
    assert page.locator("#members button").count() == 99
    X, Y = ring_data(100, 0)
    row = page.locator("#members button:has(b:text-is('row 57'))")
    assert f"loss = {model.loss(X[57:58], Y[57:58]).data:.3g}" in row.text_content()
    row.click()
    open_box(page, "neuron 2")
    assert page.text_content("#trail") == "whole graph / row 57 / hidden layer / neuron 2"
    expected = model.layers[0].neurons[2].bias.grad
    assert number(page, ".node:has-text('b[2]') text >> nth=2") == close(expected, 1e-2)


def test_every_step_of_a_graph_with_no_scopes_can_be_reached(visit):
    y = Value(1)
    for _ in range(300):
        y = sin(y)
    page = visit(steps(y), "#step=450")
    assert page.text_content("#place") == ""
    press(page, "i")
    assert page.locator(".edge.lit").count() == 1 and "part" in page.text_content("#trail")


def test_any_of_hundreds_of_leaves_can_be_followed(visit):
    page = visit(steps(sum(Value(i, f"a{i}") for i in range(450))))
    page.locator(".follows:has-text('leaves')").focus()
    press(page, "Enter")
    page.click("#members b:text-is('a377')")
    press(page, "ArrowRight")
    assert page.text_content("#headline").endswith("to a377") and number(page, "#total") == 1


def test_a_small_transformer_can_be_skipped_through_followed_and_opened(visit):
    numbers, shape = nested.flatten("params", transformer.start(tokens=3, width=4))
    params = nested.nest(shape, [Value(x) for x in numbers])
    with record():
        loss = transformer.loss(params, transformer.row_of("a", "ab", places=2))
    stepper = steps(loss, names=params)
    page = visit(stepper)
    press(page, *["Shift+ArrowRight"] * 6)
    assert page.text_content("#phase") == "Forward" and done(page) > 30
    press(page, "End", "0")
    page.locator(".node:has-text('up') polygon.grad[data-fill^='#']").first.click()
    assert "∂loss/∂layers[0].up[" in page.text_content("#following")
    press(page, "ArrowLeft")
    assert page.text_content("#place").endswith("place = 0 / layer 0 / feed_forward / linear#1")
    assert page.locator("polygon.lit.followed").count() == 1
    press(page, "i")
    assert page.is_hidden("#inside") and page.locator(".edge.lit").count() == 1


# Play, Skip and NaN


def test_play_stops_exactly_where_the_view_changes(visit):
    stepper = hundred_rows()[1]
    forward = sum(step.phase == "forward" for step in stepper)
    page = visit(stepper)
    tick = take_over_the_timer(page)
    page.click("#play")
    stops, before = [], texts(page)
    while done(page) <= forward:
        tick()
        stops.append(done(page))
        assert texts(page) != before
        before = texts(page)
    assert 8 < len(stops) < 20 and stops[0] < 10 and stops[-2] == forward
    press(page, "Shift+ArrowRight", "Shift+ArrowRight")
    assert done(page) > forward + 2, "the hundred additions of the sum are not stops"


def test_a_step_during_play_stops_it(visit):
    page = visit(steps(neuron()))
    tick = take_over_the_timer(page)
    press(page, "Space")
    tick()
    press(page, "ArrowRight")
    tick()
    assert (done(page), page.text_content("#play")) == (2, "Play")


def test_a_nan_gradient_is_listed_first_and_one_jump_away(visit):
    w, losses = Value(1.0, "w"), []
    for n in range(60):
        with scope(f"row {n}"):
            losses.append(sqrt((w - (1 if n == 37 else n + 2)) ** 2))
    page = visit(steps(sum(losses)))
    page.click(".opens:has-text('rows') text >> nth=0")
    assert focused(page).startswith("row 37")
    press(page, "Escape")
    page.click("#broken:text-is('First NaN')")
    assert page.text_content("#trail") == "whole graph / row 37"
    assert (page.text_content("#upstream"), page.text_content("#total")) == ("inf", "NaN")
    assert visit(xor()).is_hidden("#broken")


# The address


def test_reload_keeps_the_place_and_back_goes_up_one_level(visit):
    page = visit(xor())
    page.click(".opens:has-text('rows') text >> nth=0")
    page.click("#members button:has-text('row 2')")
    open_box(page, "neuron 0")
    press(page, "ArrowRight", "ArrowRight", "f")
    place = [page.text_content(part) for part in ("#trail", "#counter", "#following")]
    page.reload()
    page.wait_for_selector("#counter:not(:empty)")
    assert [page.text_content(part) for part in ("#trail", "#counter", "#following")] == place
    page.evaluate("history.back()")
    page.wait_for_selector("#trail span:text-is('row 2')")
    assert done(page) == 2
    page.click("#trail button:text-is('whole graph')")
    assert page.text_content("#trail") == "whole graph"


def test_an_address_from_another_page_is_harmless(visit):
    page = visit(steps(neuron()), "#step=x&view=7&follow=-1")
    assert done(page) == 0 and page.is_hidden("#following")


# Screens

SMALLEST_TEXT = """(selector) => Math.min(...[...document.querySelectorAll(selector)]
    .filter((e) => e.textContent && e.checkVisibility())
    .map((e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)))"""
IN_SIGHT = """() => {
    const canvas = document.getElementById("canvas").getBoundingClientRect();
    const lit = document.querySelector("polygon.lit") ?? document.querySelector(".node.lit text");
    const { x, y, width, height } = lit.getBoundingClientRect();
    const parts = [document.documentElement, ...document.querySelectorAll("#explanation, #trail")];
    const isWhole = (e) => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1;
    return x >= 0 && x + width <= canvas.right && y >= canvas.top && y + height <= canvas.bottom
        && parts.every(isWhole);
}"""


def test_a_phone_has_legible_text_and_a_view_that_follows_the_step(visit):
    page = visit(xor(), size=PHONE)
    views = set()
    for k in range(1, len(xor()), 23):
        page.fill("#slider", str(k))
        assert page.evaluate(IN_SIGHT)
        views.add(view_box(page))
    assert len(views) > 3
    assert page.evaluate(SMALLEST_TEXT, "body *:not(script)") >= 11
    press(page, "i")
    assert page.evaluate(IN_SIGHT) and page.evaluate(SMALLEST_TEXT, "text") >= 11


def test_a_projector_has_large_captions(visit):
    page = visit(xor(), "#step=150", size=PROJECTOR)
    assert page.evaluate(SMALLEST_TEXT, "#explanation *") >= 20
    assert page.evaluate(SMALLEST_TEXT, "text") >= 16 and page.evaluate(IN_SIGHT)


def test_colours_do_not_need_the_newest_css(visit):
    page = visit(steps(neuron()))
    assert "light-dark(" not in page.text_content("style")
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(26, 26, 26)"


# Notebooks


def test_two_steppers_in_a_notebook_do_not_interfere(window, tmp_path):
    (tmp_path / "notebook.html").write_text(steps(neuron())._repr_html_() * 2, "utf-8-sig")
    window.goto((tmp_path / "notebook.html").as_uri())
    frames = [window.frame_locator(f"iframe >> nth={i}") for i in range(2)]
    counters = [frame.locator("#counter:not(:empty)") for frame in frames]
    counters[0].wait_for()
    frames[0].locator("#next").click()
    assert [counter.text_content() for counter in counters] == ["1 / 14", "0 / 14"]
    assert "#" not in window.url


@pytest.mark.parametrize("quiz", [False, True])
def test_a_notebook_that_removes_the_frame_shows_a_still(window, quiz):
    window.goto("about:blank")
    cell = steps(neuron(), quiz=quiz)._repr_html_()
    window.set_content(re.sub(r"<iframe.*</iframe>", "", cell, flags=re.DOTALL))
    assert window.evaluate("document.querySelector('img').naturalWidth") > 300
    assert (
        "grad" in window.evaluate("atob(document.querySelector('img').src.split(',')[1])")
    ) != quiz
