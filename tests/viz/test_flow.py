import math
import sys

import pytest
import zoo
from helpers import XOR

from tinygrad_lite import Value, gradient_flow, record, relu, scope, sigmoid
from tinygrad_lite.models import MLP


def halving(steps, name="step {}"):
    h = Value(1)
    for t in range(steps):
        with scope(name.format(t)):
            h = h * -0.5
    return h


def test_sizes_follow_the_chain_rule_with_no_backward_pass():
    root = halving(20)
    flow = gradient_flow(root)
    assert [row[:4] for row in flow] == [(f"step {t}", 0, 0.5 ** (19 - t), 0) for t in range(20)]
    bars = [line.count("#") for line in str(flow).splitlines()[1:]]
    assert bars == sorted(bars) and bars[0] <= 2 and bars[-1] == 24 and root.grad == 0


def test_rows_of_data_merge_and_layers_do_not():
    flow = gradient_flow(MLP(2, [3, 3]).loss(*XOR))
    assert [(row.level, row.name) for row in flow] == [
        (0, "hidden weights 1"),
        (0, "hidden weights 2"),
        (0, "output weights"),
        (0, "row ×4"),
        (1, "inputs ×4"),
        (1, "hidden layer 1 ×4"),
        (1, "hidden layer 2 ×4"),
        (1, "output ×4"),
        (1, "log loss ×4"),
    ]
    assert flow[-1].size == 0.25 and flow[-1].values == 12


def test_the_share_of_zeros_counts_what_a_dead_relu_blocks():
    with scope("sums"):
        sums = [Value(x) + 1 for x in (-5, -3, -2, 4)]
    with scope("relu"):
        outputs = [relu(x) for x in sums]
    flow = gradient_flow(3 * sum(outputs))
    assert [(row.size, row.zeros) for row in flow] == [(0.75, 0.75), (3, 0)] and "75%" in str(flow)


def test_ten_sigmoid_layers_and_a_recurrent_net_fade():
    layers = gradient_flow(zoo.stacked([4] * 11, 2, sigmoid)[0])[10:]
    with record():
        loss, names = zoo.recurrent()
    flow = gradient_flow(loss, names=names)
    assert [row.name for row in flow] == ["W", "u", *[f"t = {t}" for t in range(20)]]
    assert len(layers) == 10 and layers[0].size < 1e-4 * layers[-1].size
    assert flow[2].size < 1e-5 * flow[-1].size


def test_a_graph_with_no_scopes_goes_by_depth():
    flow = gradient_flow(Value(1) * 2 * 3)
    assert [(row.name, row.size) for row in flow] == [
        ("depth 0", 6),
        ("depth 1", 3),
        ("depth 2", 1),
    ]
    assert len(gradient_flow(zoo.rounds(500)[0])) <= 30


@pytest.mark.parametrize("slope", [0, math.inf, math.nan, 1e-320])
def test_any_gradient_prints_and_plots(slope):
    flow = gradient_flow(halving(2) * slope)
    assert str(flow).count("\n") == 2 and len(flow.plot().axes) == 2


def test_the_plot_has_a_bar_for_each_row(folder):
    flow = gradient_flow(halving(3, "$\\bad{{ {}$"))
    ends = [bar.get_x() + bar.get_width() for bar in flow.plot().axes[0].patches]
    assert ends == pytest.approx([math.log10(0.25), math.log10(0.5), 0])
    flow.save("flow.png")
    assert (folder / "flow.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_says_what_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        gradient_flow(halving(2)).plot()
