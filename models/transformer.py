"""A transformer that learns to invent names, written one number at a time.

`python -m tinygrad_lite.models.transformer names.txt` trains it on a file with a name on each line.
The design is that of A. Karpathy's microgpt.
"""

from __future__ import annotations

import argparse
import random
import sys
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from tinygrad_lite import adam, cross_entropy, pick, relu, sgd, softmax, sqrt

PLACES = 16  # The most tokens that are predicted: 15 letters, and the end.
HEADS = 4
END = 0  # The token that starts and ends a name. The letters count from 1.

Vector = list[Any]  # Of floats or Values: the same code runs on both, and compiles.
Matrix = list[Vector]
Params = dict[str, Any]


def start(tokens: int = 27, width: int = 16, layers: int = 1, seed: int = 0) -> Params:
    """Random parameters, as nested lists of floats."""
    rng = random.Random(seed)

    def matrix(rows: int, columns: int) -> Matrix:
        return [[rng.gauss(0, 0.08) for _ in range(columns)] for _ in range(rows)]

    def layer() -> Params:
        square = {name: matrix(width, width) for name in ("query", "key", "value", "output")}
        return square | {"up": matrix(4 * width, width), "down": matrix(width, 4 * width)}

    return {
        "token": matrix(tokens, width),
        "place": matrix(PLACES, width),
        "layers": [layer() for _ in range(layers)],
        "out": matrix(tokens, width),
    }


def linear(weights: Matrix, x: Vector) -> Vector:
    return [sum(w * xi for w, xi in zip(row, x, strict=True)) for row in weights]


def norm(x: Vector) -> Vector:
    scale = 1 / sqrt(sum(xi * xi for xi in x) / len(x) + 1e-5)
    return [xi * scale for xi in x]


def plus(x: Vector, y: Vector) -> Vector:
    return [xi + yi for xi, yi in zip(x, y, strict=True)]


def embedding(params: Params, token: Any, place: int) -> Vector:
    return norm(plus(pick(params["token"], token), params["place"][place]))


def attention(layer: Params, x: Vector, keys: Matrix, values: Matrix) -> Vector:
    """Each head mixes the values of the places so far, by how well their keys match the query."""
    query = linear(layer["query"], x)
    keys.append(linear(layer["key"], x))
    values.append(linear(layer["value"], x))
    size, mixed = len(x) // HEADS, []
    for head in range(HEADS):
        own = range(head * size, (head + 1) * size)
        matches = [sum(query[i] * key[i] for i in own) / size**0.5 for key in keys]
        shares = softmax(matches)
        mixed += [sum(s * value[i] for s, value in zip(shares, values, strict=True)) for i in own]
    return linear(layer["output"], mixed)


def feed_forward(layer: Params, x: Vector) -> Vector:
    hidden = [relu(h) for h in linear(layer["up"], x)]
    return linear(layer["down"], hidden)


def scores(params: Params, tokens: Vector) -> Matrix:
    """For each place, a score for each token that could come next."""
    memories: list[tuple[Matrix, Matrix]] = [([], []) for _ in params["layers"]]
    found = []
    for place, token in enumerate(tokens):
        x = embedding(params, token, place)
        for layer, (keys, values) in zip(params["layers"], memories, strict=True):
            x = plus(x, attention(layer, norm(x), keys, values))
            x = plus(x, feed_forward(layer, norm(x)))
        found.append(linear(params["out"], x))
    return found


def loss(params: Params, row: Vector) -> Any:
    """The mean cross-entropy of one name. A row is its tokens, and how many are predicted."""
    *tokens, count = row
    total: Any = 0
    for place, found in enumerate(scores(params, tokens[:-1])):
        total += (place < count) * cross_entropy(found, tokens[place + 1])
    return total / count


def row_of(name: str, letters: str = ascii_lowercase, places: int = PLACES) -> list[int]:
    """A name as a row, padded to `places`, since all rows must have one length."""
    if len(name) >= places or not set(name) <= set(letters):
        raise ValueError(f'"{name:.40}" must have at most {places - 1} of the letters {letters}')
    tokens = [END, *(letters.index(letter) + 1 for letter in name)]
    return [*tokens, *[END] * (places - len(name)), len(name) + 1]


def invent(params: Params, rng: random.Random, letters: str = ascii_lowercase) -> str:
    """Draw one letter after another, until the end is drawn."""
    tokens = [END]
    while len(tokens) < PLACES:
        (token,) = rng.choices(range(len(letters) + 1), softmax(scores(params, tokens)[-1]))
        if token == END:
            break
        tokens.append(token)
    return "".join(letters[token - 1] for token in tokens[1:])


def main(path: str, passes: int = 3) -> None:
    """Train on the names in a file, and print the loss and some new names."""
    lines = Path(path).read_text("utf-8-sig").lower().splitlines()
    names, rng = [line.strip() for line in lines if line.strip()], random.Random(0)
    if len(names) < 10:
        raise ValueError(f"at least 10 names are needed, one on each line, but found {len(names)}")
    rng.shuffle(names)
    letters = "".join(sorted(set("".join(names))))
    rows = [row_of(name, letters) for name in names]
    held_out, training = rows[: len(rows) // 10], rows[len(rows) // 10 :]
    params = start(tokens=len(letters) + 1)
    fit = sgd(loss, params, training, lr=0.003, epochs=passes, batch_size=32, optimizer=adam())
    test = sgd(loss, fit.params, held_out, lr=0.003, epochs=0)
    print(f"loss {fit.loss:.3f} on {len(training):,} names")
    print(f"held-out loss {test.loss:.3f} on {len(held_out):,} names")
    print("new names:", ", ".join(invent(fit.params, rng, letters) for _ in range(10)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("path", metavar="NAMES", help="a UTF-8 file with one name on each line")
    parser.add_argument("--passes", type=int, default=3, help="over the names (default: 3)")
    args = parser.parse_args()
    try:
        main(args.path, args.passes)
    except (OSError, ValueError, MemoryError, KeyboardInterrupt) as error:
        sys.exit(f"{args.path}: {getattr(error, 'strerror', 0) or str(error) or repr(error)}")
