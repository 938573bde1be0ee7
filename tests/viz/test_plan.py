"""Pictures of models that were written with no thought of pictures."""

import graphlib
import re
from itertools import pairwise

import pytest
import zoo
from helpers import XOR
from reading import arrows, boxes, edges, number, outlines, pixels, texts, titles

from tinygrad_lite import Value, draw, record, scope, sigmoid
from tinygrad_lite.models import MLP, Layer, transformer
from tinygrad_lite.viz import look


def plain(build, *arguments, **options):
    root, names = build(*arguments)
    root.backward()
    return draw(root, names=names, **options)


def recorded(build, *arguments, **options):
    with record():
        return plain(build, *arguments, **options)


def assert_fits_a_slide(picture):
    assert pixels(picture) >= 16 and edges(picture) <= 45
    assert "hidden from view" not in titles(picture)
    order = graphlib.TopologicalSorter()
    for tail, head in arrows(picture):
        order.add(head, tail)
    assert len([*order.static_order()]) == len(boxes(picture))  # So there is no cycle.


def gradients(picture, pattern):
    """The last number of each box whose title matches, in the order of the titles' numbers."""
    found = [(m, box) for box in boxes(picture) if (m := re.fullmatch(pattern, box[0]))]
    return [abs(number(box[-1])) for _, box in sorted(found, key=lambda pair: int(pair[0][1]))]


MODELS = {
    zoo.transformer: {"attention ×4", "feed_forward ×4", "softmax ×12", "hidden (relu)"},
    zoo.inline_transformer: {"q (9×9)", "k (9×9)", "v (9×9)", "mixed (× +)", "token (12×9)"},
    zoo.gru: {f"cell {t}" for t in range(6)},
    zoo.convolution: {"convolve ×2", "pool ×2", "dense (3×18)"},
    zoo.autoencoder: {"encode ×3", "decode ×3", "Dense 1 ×3", "encoder[0].W (6×10)"},
    zoo.residual: {"block 0", "block 1", "block 2", "blocks[0][1].W (5×10)"},
    zoo.stacked: {"layer 0 ×4", "layer 1 ×4", "layer 2 ×4"},
}


@pytest.mark.parametrize("build", MODELS, ids=lambda build: build.__name__)
def test_recorded_code_folds_into_its_own_structure(build):
    picture = recorded(build)
    assert_fits_a_slide(picture)
    assert MODELS[build] <= set(texts(picture))


def test_our_transformer_shows_its_blocks_with_their_weights_inside():
    def build():
        params = transformer.start(width=12)
        for matrix in [
            params["token"],
            params["place"],
            params["out"],
            *params["layers"][0].values(),
        ]:
            matrix[:] = [[Value(x) for x in row] for row in matrix]
        return transformer.loss(params, transformer.row_of("bo", places=3)), params

    picture = recorded(build)
    assert_fits_a_slide(picture)
    assert outlines(picture) == ["embedding ×3", "attention ×3", "feed_forward ×3"]
    assert ["linear ×3", "up (48×12)"] in [box[:2] for box in boxes(picture)]
    assert "[linear ×3; up (48×12); |grad| ≤ " in str(picture)


@pytest.mark.parametrize("build", [zoo.transformer, zoo.inline_transformer])
def test_a_loop_over_layers_is_a_chain_and_not_a_cycle(build):
    picture = recorded(build, 2, (0, 5, 0))
    assert_fits_a_slide(picture)
    assert {"layers[0].q (9×9)", "layers[1].q (9×9)"} <= set(texts(picture))


def test_scopes_for_positions_merge_into_the_blocks():
    picture = plain(zoo.scoped_transformer)
    assert_fits_a_slide(picture)
    assert {"embedding ×4", "attention ×4", "feed-forward ×4"} <= set(titles(picture))
    assert edges(picture) <= 10


def test_each_of_a_users_layers_is_a_box():
    one_row = plain(lambda: (Layer(4, 1)(Layer(3, 4)([2, 3, -1]))[0], None))
    assert sorted(titles(one_row)) == ["layer 0", "layer 1", "weights 0", "weights 1"]
    four_rows = plain(zoo.stacked)
    assert {"layer 0 ×4", "layer 1 ×4", "layer 2 ×4"} <= set(titles(four_rows))
    assert pixels(one_row) >= 16 and pixels(four_rows) >= 16 and edges(four_rows) == 6


def named_steps():
    w, h = Value(0.5, "w"), Value(1, "h")
    for t in range(20):
        with scope(f"step {t}"):
            h = h * w
    return h, None


def test_the_gradient_is_seen_to_fade_over_twenty_steps():
    picture = plain(named_steps)
    assert_fits_a_slide(picture)
    halved = [0.5 ** (19 - t) for t in range(20)]
    assert gradients(picture, r"step (\d+)") == pytest.approx(halved, rel=0.005)
    assert edges(picture) == 21 and "to 20 boxes" in texts(picture)
    sizes = gradients(recorded(zoo.recurrent), r"t = (\d+)")
    assert len(sizes) == 20 and sizes[0] < 1e-5 * sizes[-1]


@pytest.mark.parametrize(
    "build",
    [
        lambda: zoo.stacked([4] * 11, 2, sigmoid),
        lambda: (MLP(2, [4] * 10, 0, sigmoid).loss(*XOR), None),
    ],
)
def test_the_gradient_is_seen_to_fade_over_ten_layers(build):
    picture = plain(build)
    assert_fits_a_slide(picture)
    sizes = gradients(picture, r"(?:hidden )?layer (\d+).*")
    assert len(sizes) == 10 and sizes[0] < 1e-4 * sizes[-1] and edges(picture) <= 16


@pytest.mark.parametrize("build", [zoo.rounds, zoo.squared_error, zoo.scalar_recurrence])
@pytest.mark.parametrize("how", [plain, recorded])
def test_a_small_loop_is_readable_on_a_laptop(build, how):
    picture = how(build)
    assert pixels(picture, (1280, 800)) >= 12 and "hidden from view" not in titles(picture)


def test_a_wrapped_chain_reads_like_lines_of_text():
    y = Value(0, "0")
    for i in range(1, 40):
        y = y + 1
        y.label = str(i)
    found = re.findall(r'x="([^"]*)" y="([^"]*)"[^>]*bold[^>]*>(\d+)', draw(y).svg)
    places = [(float(x), float(y)) for x, y, _ in sorted(found, key=lambda box: int(box[2]))]
    moves = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(places)]
    new_lines = [down for right, down in moves if right < 0]
    assert len(places) == 40 and len(new_lines) > 1 and min(new_lines) > 30


def test_a_heat_map_has_the_sign_of_each_gradient_and_keeps_a_nan_in_sight():
    def squares(slopes):
        W = [[Value(1) for _ in row] for row in slopes]
        with scope("layer"):
            rows = [zoo.dot(weights, row) for weights, row in zip(W, slopes, strict=True)]
        (total := sum(rows)).backward()
        return re.findall(r'<td bgcolor="(#\w+)" width', draw(total, names={"W": W}, depth=0).dot)

    colours = [bytes.fromhex(c[1:]) for c in squares([[1] * 9, [-1] * 9, [0] * 9])]
    assert [(red > blue) - (red < blue) for red, _, blue in colours] == [1] * 9 + [-1] * 9 + [0] * 9
    large = [[1.0] * 40 for _ in range(20)]
    large[19][39] = float("nan")
    assert [c == look.ALARM for c in squares(large)] == [False] * 127 + [True]


def test_calls_can_be_opened_and_can_be_left_out_of_a_path():
    assert "cell 2" in outlines(recorded(zoo.gru, open="cell 2"))

    def rows():
        model = MLP(2, 2)

        def error(x):
            return model(x) ** 2

        with scope("first"):
            return error([0, 1]) + 1, None

    assert "neuron 1" in outlines(recorded(rows, open="first/hidden layer/neuron 1"))


def test_two_full_layers_are_not_joined_neuron_by_neuron():
    picture = plain(lambda: (MLP(2, 8, classes=3).loss([[0, 1], [1, 0], [1, 1]], [0, 1, 2]), None))
    assert_fits_a_slide(picture)
    assert edges(picture) <= 2 * len(boxes(picture))


@pytest.mark.parametrize(
    ("count", "expected"), [(8, [f"row {i}" for i in range(8)]), (9, ["rows 0 to 8"])]
)
def test_more_than_eight_like_scopes_are_one_box(count, expected):
    w, errors = Value(0.5, "w"), []
    for i in range(count):
        with scope(f"row {i}"):
            errors.append(w * i)
    found = titles(draw(sum(errors), depth=0))
    assert sorted(title for title in found if title.startswith("row")) == expected
