import pytest
from helpers import XOR
from matplotlib.figure import Figure
from PIL import Image

from tinygrad_lite.models import MLP, plot_run, plot_sweep, replay, ring_data, sweep, train


def test_the_lesson_marks_the_collision_of_the_stuck_run_only():
    runs = [train(MLP(2, 2, seed), *XOR) for seed in (0, 7)]
    figure = plot_run(*runs)
    notes = [
        [text.get_text() for text in axes.texts if "look the same" in text.get_text()]
        for axes in figure.axes
    ]
    assert isinstance(figure, Figure) and notes == [[]] * 5 + [["(0, 1) and (1, 1)\nlook the same"]]
    assert list(figure.axes[3].lines[0].get_ydata()) == [*runs[1].history, runs[1].loss]


def test_a_units_line_is_where_its_sum_is_zero():
    run = train(MLP(2, 2, 7), *XOR)
    axes = plot_run(run).axes[1]
    for line, neuron in zip(axes.lines, run.model.layers[0].neurons, strict=True):
        w0, w1, bias = (p.data for p in neuron.parameters())
        ends = (line.get_transform() - axes.transData).transform([(0, 0), (1, 1)])
        assert [w0 * x + w1 * y + bias for x, y in ends] == pytest.approx([0, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("inputs", "hidden", "rows", "epochs"), [(1, 1, 1, 0), (2, [9, 3], 30, 5), (4, 5, 2, 1)]
)
def test_any_shape_can_be_plotted(inputs, hidden, rows, epochs):
    X, Y = ring_data(rows, 0)
    figure = plot_run(train(MLP(inputs, hidden), [(x + x)[:inputs] for x in X], Y, epochs=epochs))
    assert len(figure.axes) == 2 + (inputs == 2) and figure._repr_png_().startswith(b"\x89PNG")


def test_a_sweep_has_every_curve_and_a_boundary_for_each_minimum():
    result = sweep(*XOR, hidden=2)
    curves, *boundaries = plot_sweep(result).axes
    assert [len(c.get_segments()) for c in curves.collections] == [m.count for m in result.minima]
    assert len(boundaries) == len(result.minima)


def test_a_replay_has_a_frame_for_each_early_epoch(folder):
    replay(train(MLP(2, 2, 7), *XOR, epochs=3), "run.gif")
    with Image.open("run.gif") as gif:
        assert gif.n_frames == 4
