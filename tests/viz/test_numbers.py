"""Worksheets, and pictures of someone else's wrong gradients."""

import re

import pytest
import zoo
from helpers import XOR, neuron
from reading import boxes, texts

from tinygrad_lite import Value, draw, record
from tinygrad_lite.models import MLP
from tinygrad_lite.viz.picture import corrected

GAP = "______"


def product(x=3):
    return (Value(x, "x") * Value(-2, "y")).relu() + 7


def shapes(picture):
    """The outline of every box and cell."""
    nodes = re.findall(r'class="node">(.*?)</g>', picture.svg, re.DOTALL)
    return [re.findall(r' (?:points|d)="([^"]*)"', node) for node in nodes]


def transformer():
    with record():
        return zoo.transformer(tokens=(0, 5, 0))[0]


@pytest.mark.parametrize("build", [neuron, product, lambda: MLP(2, 3).loss(*XOR), transformer])
def test_a_worksheet_has_the_layout_of_its_key_and_no_colour(build):
    root = build()
    early = draw(root, blank="grad")
    root.backward()
    key = draw(root)
    assert early.svg == draw(root, blank="grad").svg
    for blank in ("grad", "data", "both"):
        sheet = draw(root, blank=blank)
        assert shapes(sheet) == shapes(key) and "dotted" not in sheet.dot
        colours = re.findall(r'"#(..)(..)(..)"', sheet.svg)
        assert colours and all(red == green == blue for red, green, blue in colours)


def test_a_worksheet_gives_the_leaves_and_asks_for_the_rest():
    root = Value(3, "x") * 5
    assert boxes(draw(root, blank="data")) == [["x", "3"], ["× 5", GAP]]
    assert boxes(draw(root, blank="grad")) == [
        ["x", "3", f"grad {GAP}"],
        ["× 5", "15", f"grad {GAP}"],
    ]
    both = draw(root, blank="both")
    assert boxes(both) == [["x", "3", f"grad {GAP}"], ["× 5", GAP, f"grad {GAP}"]]
    assert "15" not in str(both) and str(both).count(GAP) == 3 and root.grad == 0


def test_nothing_in_a_worksheet_depends_on_its_answers():
    dead, alive = (draw(product(x), blank="both").dot for x in (3, -3))
    assert dead == alive.replace(">−3<", ">3<")


@pytest.mark.parametrize("blank", ["gradient", "", True, ["grad"]])
def test_an_unknown_blank_is_refused(blank):
    with pytest.raises(ValueError, match='"grad", "data" or "both"'):
        draw(product(), blank=blank)


def test_a_wrong_gradient_stands_beside_the_right_one():
    x = Value(3, "x")
    picture = corrected(x * x, {x: -3.0})
    assert {"grad −3, should be 6", "grad 1"} <= set(texts(picture))
    assert "-3, should be 6" in str(picture) and x.grad == 0


@pytest.mark.parametrize("blank", ["grad", "both"])
def test_a_worksheet_hides_the_size_of_a_folded_gradient(blank):
    sheet = draw(zoo.stacked()[0], blank=blank)
    assert {text for text in texts(sheet) if "|grad|" in text} == {f"|grad| ≤ {GAP}"}
    assert set(re.findall(r"≤ ([^];]*)", str(sheet))) == {GAP}
