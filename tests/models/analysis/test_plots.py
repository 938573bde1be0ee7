import numpy as np
import pytest
from helpers import XOR, close
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

from tinygrad_lite import adam, sgd
from tinygrad_lite.models import (
    MLP,
    plot_losses,
    plot_run,
    plot_sweep,
    replay,
    ring_data,
    sweep,
    train,
)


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


def test_a_replay_has_a_frame_for_each_early_epoch_and_plays_in_a_notebook(folder):
    run = train(MLP(2, 2, 7), *XOR, epochs=2, optimizer=adam(), lr=lambda step: 0.1)
    assert replay(run, "run.gif")._repr_html_().startswith('<img src="data:image/gif;base64,R0lG')
    with Image.open("run.gif") as gif:
        assert gif.n_frames == 3


def test_titles_name_what_differs_and_many_units_draw_no_lines():
    figure = plot_run(*[train(MLP(2, 16), *XOR, lr=lr, epochs=1) for lr in (0.1, 2)])
    titles = [part.get_suptitle().split(",")[0] for part in figure.subfigs]
    assert titles == ["With lr 0.1", "With lr 2"] and not figure.axes[1].lines


def test_show_hands_the_figure_to_pyplot(monkeypatch):
    shown = []
    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gcf()))
    figure = plot_losses(train(MLP(2, 2), *XOR, epochs=1))
    figure.show()
    pyplot.close("all")
    assert shown == [figure]


def test_losses_of_runs_and_fits_are_overlaid():
    runs = [train(MLP(2, 2), *XOR, 0.1, 5, optimizer=rule) for rule in (None, adam())]
    runs.append(sgd(lambda p, row: (p - row[0]) ** 2, 0.0, [[1]], lr=0.25, epochs=2))
    (axes,) = plot_losses(*runs).axes
    assert list(axes.lines[2].get_ydata()) == [1, 0.25, 0.0625]
    names = [text.get_text()[:5] for text in axes.get_legend().get_texts()]
    assert names == ["plain", "adam(", "fit 3"]
    with pytest.raises(ValueError, match="each of the 3 curves"):
        plot_losses(*runs, labels=["one"])


def test_a_fitted_curve_is_in_the_files_own_units(command):
    command("train exams.csv --target hours --features sleep --epochs 9 --save m.json")
    model = MLP.load("m.json")
    axes = plot_run(train(model, [[4], [9]], [2, 11], epochs=0)).axes[1]
    x, y = axes.lines[0].get_data()
    assert list(y) == close(model.predict(x[:, None]), 1e-9) and axes.get_xlabel() == "sleep"
    assert list(np.ravel(axes.collections[0].get_offsets())) == close([4, 2, 9, 11])


def test_each_class_lies_in_a_region_of_its_own_colour():
    X = [[0, 0], [0, 1], [1, 0]]
    for axes in plot_run(train(MLP(2, 4, classes=3), X, [0, 1, 2])).axes[1:]:
        (image,), (left, right, low, high) = axes.images, axes.images[0].get_extent()
        for points in [c for c in axes.collections if c.get_label().startswith("label")]:
            ((x, y),), colour = points.get_offsets(), points.get_facecolor()[0][:3]
            row, column = (y - low) / (high - low), (x - left) / (right - left)
            pixel = image.get_array()[int(120 * row), int(120 * column)]
            assert list(np.argsort(pixel)) == list(np.argsort(colour))


@pytest.mark.parametrize("head", [{"classes": 5}, {"regression": True}])
@pytest.mark.parametrize(("inputs", "hidden"), [(1, 1), (2, 3)])
def test_the_other_kinds_of_output_can_be_plotted(head, inputs, hidden):
    X, Y = [[i, i % 2][:inputs] for i in range(5)], range(5)
    run = train(MLP(inputs, hidden, **head), X, Y, epochs=3)
    assert len(plot_run(run).axes) == (2 if inputs == 1 and "classes" in head else 3)
    result = sweep(X, Y, hidden, seeds=[0], epochs=3, **head)
    assert result.losses == [run.loss] and plot_sweep(result).axes[0].collections
