"""What is the same on every platform. .ci/other-machines runs this on the others."""

import hashlib
import random
import runpy
import struct
import threading

import pytest
from helpers import ROOT, XOR, close, neuron

from tinygrad_lite import Value, adam, check_engine, draw, sgd, steps
from tinygrad_lite.models import MLP, cli, sweep, train_network, transformer
from tinygrad_lite.support import threads
from tinygrad_lite.transforms.nested import flatten


def network(rows, hidden):
    rng = random.Random(0)
    X = [[rng.uniform(-1, 1), rng.uniform(-1, 1)] for _ in range(rows)]
    return train_network(X, [int(a * b > 0) for a, b in X], hidden, 1, 0.1, 50, "native")


def small_transformer():
    rng = random.Random(0)

    def uniform(x):  # In place of random.gauss, whose last bit depends on the C library.
        if isinstance(x, dict):
            return {name: uniform(item) for name, item in x.items()}
        return [uniform(item) for item in x] if isinstance(x, list) else rng.uniform(-0.2, 0.2)

    params = uniform(transformer.start(tokens=5, width=8))
    names = ["ada", "dab", "cab", "bad", "add", "abba", "dac"]
    rows = [transformer.row_of(name, "abcd", 5) for name in names]
    settings = {"lr": 0.01, "epochs": 20, "batch_size": 3, "optimizer": adam(), "engine": "native"}
    fit = sgd(transformer.loss, params, rows, **settings)
    return fit.loss, fit.params


# The final loss, and a hash of all the parameters. These hold for one order of additions: when the
# compiler changes that order, store the new values, and check them on the other machines.
BITS = {
    "small": (lambda: network(100, 4), "0x1.5b2a83905f0a9p-1", "95c68d9583292977"),
    "wide": (lambda: network(2000, 70), "0x1.fd3b6e69450d7p-2", "c15f43a61bdc8443"),
    "transformer": (small_transformer, "0x1.505d8bf8258aep-1", "5f4995eb664c973b"),
}


@pytest.mark.parametrize(("job", "loss", "digest"), BITS.values(), ids=BITS)
def test_the_native_engine_gives_the_same_bits_on_every_machine(job, loss, digest):
    found, *params = job()
    numbers = b"".join(struct.pack("<d", x) for x in flatten("params", params)[0])
    assert (found.hex(), hashlib.sha256(numbers).hexdigest()[:16]) == (loss, digest)


def test_a_large_batch_runs_on_several_threads(monkeypatch):
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: started.append(start(self)))
    monkeypatch.setattr(threads, "cores", lambda: 3)
    network(2000, 70)
    assert len(started) >= 2


@pytest.mark.everywhere
class TestWithNothingButPython:
    """A browser has no native engine, no Graphviz, no threads and no processes."""

    @pytest.fixture(autouse=True)
    def no_threads(self, monkeypatch):
        def start(thread):
            raise RuntimeError("can't start new thread")

        monkeypatch.setattr(threading.Thread, "start", start)

    def test_a_sweep_ends_as_its_single_runs_do(self):
        found = sweep(*XOR, hidden=2, seeds=range(20), epochs=50).losses
        assert list(found) == close([train_network(*XOR, 2, s, 0.5, 50)[0] for s in range(20)])

    def test_a_long_chain_is_freed_without_a_crash(self):
        x = Value(1)
        sum([x] * 50_000).backward()
        assert x.grad == 50_000

    def test_a_picture_prints_and_saves_as_dot(self, folder):
        picture = draw(MLP(2, 3).loss(*XOR))
        picture.save("loss.dot")
        assert (folder / "loss.dot").read_text("utf-8").startswith("digraph")
        assert "0.707" in draw(neuron()).dot and "0.707" in str(draw(neuron()))

    def test_the_steps_are_told_in_sentences(self):
        first, *_ = steps(Value(3, "x") + 1)
        assert "3 + 1 = 4" in str(first)

    def test_an_engine_is_checked(self):
        engine = runpy.run_path(ROOT / "tests" / "debug" / "engines" / "closures.py")
        assert check_engine(engine["Value"])

    def test_a_table_is_read_learned_and_predicted(self, folder):
        rows = "".join(f"{x},5;{'да' if x > 4 else 'нет'}\n" for x in range(10))
        (folder / "in.csv").write_text(f"часы;сдал\n{rows}", "utf-8-sig")
        assert cli.main(["train", "in.csv", "--save", "model.json"]) == 0
        assert cli.main(["predict", "model.json", "in.csv", "-o", "out.csv"]) == 0
        lines = (folder / "out.csv").read_text("utf-8-sig").splitlines()[1:]
        assert [("да" in line, "нет" in line) for line in lines] == [
            (x > 4, x <= 4) for x in range(10)
        ]
