import os
import random
import re
import subprocess
import sys

import graphviz
import pytest
from helpers import XOR, evaluate, graphs, neuron
from hypothesis import given, settings
from reading import boxes, edges, pixels, shows, texts, titles

from tinygrad_lite import Op, Value, draw, grad, scope, sin, sqrt, tanh, where
from tinygrad_lite.models import MLP, ring_data
from tinygrad_lite.viz import look

LABELS = [
    "dir\\",
    "<w>",
    "\\N",
    "&lt;",
    "L1:w",
    "{a",
    "a|b",
    "\"q'",
    "</script>",
    "θ₁",
    "重み",
    "a\\\\b",
    "WWWWWWWW",
]


def drawn(root, **options):
    root.backward()
    return draw(root, **options)


def hundred_rows():
    X, Y = ring_data(100, 0)
    model = MLP(4, 6, 0)
    return model, model.loss([[a, b, a * b, a - b] for a, b in X], Y)


def test_a_neuron_shows_all_ten_values():
    picture = drawn(neuron())
    assert picture.svg.count('class="node"') == 10 and pixels(picture) >= 36
    assert {"x1", "−3", "grad −1.5", "0.707", "tanh"} <= set(texts(picture))


def test_xor_opens_one_row_that_is_not_all_zero():
    model = MLP(2, 3, 0)
    picture = drawn(model.loss(*XOR))
    shown = texts(picture)
    assert shows(picture, [x for p in model.parameters() for x in (p.data, p.grad)])
    assert {"row 3", "rows 0 to 2", "row 2 loss", "neuron 2", "sum of 4", "loss (÷ 4)"} <= set(
        shown
    )
    assert edges(picture) <= 25 and pixels(picture) >= 20


def test_a_hundred_rows_stay_legible_with_their_neurons_in_order():
    model, loss = hundred_rows()
    picture = drawn(loss)
    assert shows(picture, [p.grad for p in model.parameters()])
    assert {"rows 1 to 99", "and 96 more", "6,831 operations", "sum of 100"} <= set(texts(picture))
    heights = [float(y) for y in re.findall(r'y="([^"]*)"[^>]*>neuron \d<', picture.svg)]
    assert len(heights) == 6 and heights == sorted(heights)
    assert edges(picture) <= 30 and pixels(picture) >= 16


@pytest.mark.parametrize("step", [lambda y: y + 1, sin, lambda y: y * -0.99991])
def test_a_long_chain_shows_its_end_and_counts_the_rest(step):
    y = Value(0.5)
    for _ in range(20_000):
        y = step(y)
    picture = drawn(y)
    shown = picture.svg.count('class="node"') - 1
    assert (
        shown >= 8 and f"{20_000 - shown:,} operations" in texts(picture) and pixels(picture) >= 18
    )


def many_scopes(name):
    x, total = Value(1), 0
    for i in range(300):
        with scope(name(i)):
            total = tanh(total + x)
    return total


def one_scope():
    with scope("all"):
        return sum(tanh(Value(i)) for i in range(500))


def nested(depth):
    with scope("level"):
        return tanh(nested(depth - 1)) if depth else Value(1)


SHAPES = {
    "one leaf": lambda: Value(1),
    "wide": lambda: sum(Value(i) * Value(2) for i in range(2000)),
    "like scopes": lambda: many_scopes(lambda i: f"step {i}"),
    "one name": lambda: many_scopes(lambda i: "step"),
    "unlike scopes": lambda: many_scopes(lambda i: chr(0x4E00 + i)),
    "one scope": one_scope,
    "nested": lambda: nested(200),
    "deep network": lambda: MLP(2, [16, 16, 16], 0).loss(*ring_data(9, 0)),
    "many inputs": lambda: Op("all", lambda *x: sum(x), *[lambda *_: 1] * 300)(
        *map(Value, range(300))
    ),
    "a gradient": lambda: grad(grad(grad(tanh)))(Value(0.5)),
}


@pytest.mark.parametrize("name", SHAPES)
def test_any_graph_is_legible(name):
    picture = drawn(SHAPES[name]())
    assert pixels(picture) >= 12 and "grad" in str(picture)


@settings(max_examples=25)
@given(graphs("sub"))
def test_a_small_graph_has_an_edge_for_each_use(steps):
    root = sum(evaluate(steps, [Value(0.3), Value(-1), Value(2)]))
    seen, uses = [root], 0
    for node in seen:
        inputs = [x for x in node.inputs if type(x) is Value]
        uses += len(inputs)
        seen += {x: 0 for x in inputs if not any(x is y for y in seen)}
    assert edges(drawn(root)) == uses


def test_operands_constants_and_small_numbers_are_visible():
    x, y = Value(4.5e-7, "x"), Value(2, "y")
    assert edges(draw(x * x)) == 2
    assert {"x ÷ y", "4.5e−7", "1 − □", "× 3"} <= set(texts(draw(3 * (1 - x / y))))


def test_gradients_appear_only_after_a_backward_pass_of_this_graph():
    x = Value(2)
    (x * x).backward()
    y = x * 3
    before = draw(y)
    assert "grad" in drawn(y).svg and "grad" not in before.svg


def test_colour_shows_sign_and_size_and_nan_stands_out():
    def rgb(grad):
        return list(bytes.fromhex(look.shade(grad, 1)[1:]))

    assert (
        rgb(1)[0] > rgb(1)[2]
        and rgb(-1)[0] < rgb(-1)[2]
        and sum(rgb(1)) < sum(rgb(0.01)) < sum(rgb(0))
    )
    assert look.ALARM in draw(Value(-1).log()).svg and look.ALARM not in drawn(neuron()).svg


def test_names_label_a_picture_but_not_the_values():
    w, xs = Value(1, "own"), [Value(2)]
    y = w * xs[0]
    assert {"own", "xs[0]", "y (×)"} <= set(texts(draw(y, names=locals()))) and y.label == ""


def test_depth_and_open_override_the_default():
    loss = MLP(2, 3, 0).loss(*XOR)
    assert "hidden layer" not in texts(draw(loss, depth=0))
    assert texts(draw(loss, depth=2)).count("neuron 0") == 4
    assert {"row 1", "h[2] (tanh)"} <= set(texts(draw(loss, open="row 1/hidden layer/neuron 2")))
    with pytest.raises(ValueError, match=r'no scope is called "rows".*"row 0"'):
        draw(loss, open="rows")
    with pytest.raises(ValueError, match="limit is 400: fold it"):
        draw(hundred_rows()[1], depth=9)


@pytest.mark.parametrize("label", [*LABELS, "", "\nlead", "\0", " "])
def test_labels_stay_text(label, folder):
    with scope(label):
        y = Op(label, abs, lambda out, x: 1)(Value(1, label))
    picture, spelled = drawn(y * 2, depth=1), label.replace("\n", "\\n").replace("\0", "\\x00")
    assert texts(picture).count(spelled) == 3 or not label.strip()
    assert spelled in str(picture)
    for ending, start in [
        ("png", b"\x89PNG"),
        ("pdf", b"%PDF"),
        ("dot", b"digraph"),
        ("SVG", b"<svg"),
    ]:
        picture.save(f"p.{ending}")
        assert (folder / f"p.{ending}").read_bytes().startswith(start)


def test_an_unknown_format_leaves_the_file_alone(folder):
    (folder / "p.txt").write_text("old")
    with pytest.raises(ValueError, match=r"\.svg, \.png"):
        draw(neuron()).save("p.txt")
    assert (folder / "p.txt").read_text() == "old"


def test_jupyter_and_graphviz_get_their_own_forms():
    picture = draw(neuron())
    assert isinstance(picture.to_graphviz(), graphviz.Digraph)
    picture.to_graphviz().node("extra")
    assert picture.to_graphviz().source == picture.dot and "extra" not in picture._repr_svg_()


def test_every_process_draws_the_same_bytes_in_silence_with_no_system_graphviz():
    script = f"""
from tinygrad_lite import draw
from tinygrad_lite.models import MLP
picture = draw(MLP(2, 3, 0).loss(*{XOR}))
print(ascii(picture.svg + picture.dot))
"""
    picture = draw(MLP(2, 3, 0).loss(*XOR))
    for seed in "12":
        env = os.environ | {"PYTHONHASHSEED": seed, "PATH": ""}
        done = subprocess.run(
            [sys.executable, "-c", script], env=env, capture_output=True, text=True
        )
        assert (done.stdout.strip(), done.stderr) == (ascii(picture.svg + picture.dot), "")


@pytest.mark.parametrize("font", ["Arial", "DejaVu Sans"])
def test_text_fits_its_cell_in_a_browser(browser, font):
    page = browser.new_page()
    pictures = (
        drawn(hundred_rows()[1]).svg + drawn(sum(Value(-1e-7, label) for label in LABELS[-7:])).svg
    )
    page.set_content(f"<style>text {{ font-family: '{font}' }}</style>{pictures}")
    spare = page.eval_on_selector_all(
        "text", "all => all.map(t => t.previousElementSibling.getBBox().width - t.getBBox().width)"
    )
    assert len(spare) > 150 and min(spare) >= 0


def test_a_large_table_shows_its_shape():
    assert "hidden weights (16×3)" in texts(draw(MLP(2, 16).loss(*XOR), depth=0))


def test_a_folded_box_hides_neither_inf_nor_a_labelled_sum():
    terms = []
    for i in range(30):
        with scope(f"batch {i}"):
            terms.append(Value(abs(i - 17)).log())
    half = sum(terms[:15])
    half.label = "half"
    assert {"half (sum of 15)", "−inf", "batch 0 to batch 29"} <= set(
        texts(draw(sum(terms[15:], half), depth=0))
    )


def test_gradients_of_another_root_are_not_shown():
    y = Value(2) * 2
    (y * 3).backward()
    assert "grad" not in draw(y + 1).svg


@pytest.mark.parametrize(
    ("x", "text"),
    [(0.70711, "0.707"), (-6.881, "−6.88"), (1234.4, "1234"), (2.5e9, "2.5e9"), (-0.0, "0")],
)
def test_a_number_has_three_significant_digits(x, text):
    assert boxes(draw(Value(x, "x"))) == [["x", text]]


def test_operands_go_by_the_users_own_names():
    p, y, b, x = Value(1, "p"), Value(2, "y"), Value(3, "b"), Value(4, "x")
    assert sorted(titles(draw((p - y) * b))) == ["b", "p", "p − y", "y", "×"]
    assert titles(draw(x - -1)) == ["x", "− (−1)"]


def test_operands_of_one_name_are_told_apart_on_their_edges():
    shown = texts(draw(Value(1, "x") / Value(2, "x")))
    assert {"v1 ÷ v2", "v1", "v2"} <= set(shown)


def test_unnamed_values_have_the_names_that_the_text_uses():
    picture = draw(Value(5) - Value(2))
    assert {*titles(picture)} == {"v1", "v2", "v1 − v2"} and "v3 = v1 - v2" in str(picture)


def test_a_changed_leaf_shows_the_number_that_was_used():
    x = Value(2, "x")
    y = x * -3
    x.data = 3.5
    assert boxes(draw(y)) == [["x", "2"], ["× (−3)", "−6"]]


def test_an_edge_that_passes_nothing_is_marked():
    def marked(picture):
        return re.findall(r"box(\d+) -> box(\d+) .*dotted", picture.dot)

    x = Value(-4, "x")
    picture = drawn(where(x > 0, sqrt(x), x * 2))
    assert titles(picture) == ["x", "v2 (sqrt)", "v3 (× 2)", "where(0, v2, v3)"]
    assert "where(0, v2, v3)" in str(picture) and marked(picture) == [("1", "3")]
    assert marked(drawn(x.relu())) == [("0", "1")] and not marked(drawn((-x).relu()))


def test_several_roots_share_one_picture():
    x = Value(3, "x")
    square = x * x
    picture = draw([square, square + 1, sin(x)])
    assert len(boxes(picture)) == 4 and picture.dot.count("peripheries=2") == 3
    with pytest.raises(ValueError, match="empty list"):
        draw([])
    with pytest.raises(TypeError, match=r"root\[1\] must be a Value"):
        draw([x, 2.0])


@pytest.mark.parametrize("seed", range(8))
def test_sixty_values_are_legible_with_none_hidden(seed):
    rng = random.Random(seed)
    values = [Value(rng.random()) for _ in range([1, 4, 15, 30][seed % 4])]
    unused = list(range(len(values)))
    while len(values) + len(unused) < 60 or len(unused) > 1:
        a = unused.pop(0)
        is_late = len(values) + len(unused) >= 59 and unused
        b = unused.pop(0) if is_late else rng.randrange(len(values))
        unused.append(len(values))
        values.append(values[a] * values[b])
    picture = drawn(values[-1])
    assert len(boxes(picture)) == len(values) <= 60 and pixels(picture) >= 12
