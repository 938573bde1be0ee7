"""Graphviz itself: where it is missing, and across a fork."""

import os
import platform
import subprocess
import sys

import pytest
import zoo
from helpers import XOR

from tinygrad_lite import draw, gradient_flow, record, steps
from tinygrad_lite.models import MLP
from tinygrad_lite.viz import render


@pytest.fixture
def no_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    render._library.cache_clear()
    render.svg.cache_clear()


def test_all_but_images_works_without_graphviz(no_graphviz, folder):
    loss = MLP(2, 3).loss(*XOR)
    assert "rows 0 to 2" in draw(loss).dot and "rows 0 to 2" in str(draw(loss))
    assert len(steps(loss)) > 100 and "hidden layer" in str(gradient_flow(loss))
    with record():
        draw(zoo.transformer()[0]).save("model.dot")
    source = (folder / "model.dot").read_text("utf-8")
    assert "feed_forward ×4" in source and "dir=back" in source  # It is wrapped, too.


@pytest.mark.parametrize(
    ("system", "machine", "cause"),
    [
        ("emscripten", "wasm32", "does not run in a browser"),
        ("win32", "ARM64", "no wheel for Windows on ARM"),
        ("darwin", "arm64", "pip install pygraphviz"),
    ],
)
def test_an_image_says_what_is_missing(no_graphviz, monkeypatch, system, machine, cause):
    picture = draw(zoo.rounds(1)[0])
    assert picture.dot
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(ImportError, match=cause) as error:
        picture.svg  # noqa: B018
    assert "libX11" not in str(error.value)


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
def test_only_linux_is_told_of_its_libraries(monkeypatch, system):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    assert ("libX11" in render._missing(ImportError("no library"))) == (system == "linux")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_child_can_draw_though_another_thread_was_drawing_at_the_fork():
    script = """
import itertools, os, signal, threading
from tinygrad_lite import Value, draw

def keep_drawing():
    for i in itertools.count():
        draw(sum(Value(i + k) for k in range(5))).svg
        if done:
            break

done, statuses = False, []
thread = threading.Thread(target=keep_drawing)
thread.start()
for i in range(8):
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(0 if "<svg" in draw(Value(i) * 0.5).svg else 1)
    statuses.append(os.waitpid(child, 0)[1])
done = True
print(statuses)
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.strip() == str([0] * 8), done.stderr


@pytest.mark.parametrize(
    ("second", "overlap"), [((2, 8), False), ((11, 20), False), ((5, 15), True)]
)
def test_outlines_that_cross_are_noticed(monkeypatch, second, overlap):
    outline = '<g class="cluster">\n<path fill="none" d="M{0},-{0}C{1},-{1}"/>'
    monkeypatch.setattr(render, "svg", lambda dot: outline.format(0, 10) + outline.format(*second))
    assert render.outlines_overlap("") == overlap
