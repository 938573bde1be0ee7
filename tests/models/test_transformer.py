import random
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import close

from tinygrad_lite import adam, sgd
from tinygrad_lite.models import transformer
from tinygrad_lite.models.transformer import loss, row_of, start


def in_numpy(params, name):
    """The same model, written with matrices."""
    tokens = [0, *[ord(letter) - 96 for letter in name], 0]
    count = len(tokens) - 1

    def norm(x):
        return x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5)

    def softmax(x):
        return np.exp(x) / np.exp(x).sum(-1, keepdims=True)

    x = norm(np.array(params["token"])[tokens[:-1]] + np.array(params["place"])[:count])
    for layer in params["layers"]:
        W = {key: np.array(matrix).T for key, matrix in layer.items()}
        q, k, v = (
            (norm(x) @ W[key]).reshape(count, 4, 4).swapaxes(0, 1)
            for key in ("query", "key", "value")
        )
        shares = softmax(np.where(np.tri(count), q @ k.swapaxes(1, 2) / 2, -np.inf))
        x = x + (shares @ v).swapaxes(0, 1).reshape(count, 16) @ W["output"]
        x = x + np.maximum(norm(x) @ W["up"], 0) @ W["down"]
    return -np.log(softmax(x @ np.array(params["out"]).T)[range(count), tokens[1:]]).mean()


def test_the_loss_is_the_described_one_with_or_without_padding():
    params = start(layers=2)
    expected = in_numpy(params, "emma")
    assert [loss(params, row_of("emma", places=n)) for n in (5, 16)] == close([expected] * 2)
    one = start()
    assert (
        sum(
            np.size(m) for m in [one["token"], one["place"], one["out"], *one["layers"][0].values()]
        )
        == 4192
    )


def test_the_engines_take_the_same_steps():
    rows = [row_of(name, places=4) for name in ("ava", "bo", "mia")]
    eager, *compiled = (
        sgd(loss, start(width=8), rows, lr=0.01, epochs=2, batch_size=2, optimizer=adam(), engine=e)
        for e in ("eager", "python", "native")
    )
    for fit in compiled:
        assert [fit.loss, *fit.history] == close([eager.loss, *eager.history], 1e-9)


def test_it_invents_the_only_name_that_it_knows():
    fit = sgd(
        loss, start(width=8), [row_of("ava", places=4)], lr=0.03, epochs=150, optimizer=adam()
    )
    assert transformer.invent(fit.params, random.Random(0)) == "ava"


def test_three_passes_over_real_names_reach_the_published_loss(public_data, capsys):
    transformer.main(public_data / "names.txt")
    printed = capsys.readouterr().out
    assert float(re.search(r"held-out loss (\S+) on 3,203 names", printed)[1]) <= 2.25


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "No such file"), ("a\nb", "at least 10"), ("a\n" * 10 + "b" * 16, "at most 15")],
)
def test_a_bad_file_gets_one_line(text, message, folder):
    if text:
        (folder / "names.txt").write_text(text)
    command = [sys.executable, "-m", "tinygrad_lite.models.transformer", "names.txt"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and message in done.stderr
