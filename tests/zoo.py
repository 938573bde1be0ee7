"""Models as users write them, with no scopes. Each builder returns a loss and its `names=`."""

import random
from itertools import pairwise

from tinygrad_lite import Value, exp, log, relu, scope, sigmoid, tanh
from tinygrad_lite.models import Layer


def matrix(rng, rows, columns, size=0.5):
    return [[Value(rng.gauss(0, size)) for _ in range(columns)] for _ in range(rows)]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def linear(W, x):
    return [dot(row, x) for row in W]


def plus(a, b):
    return [x + y for x, y in zip(a, b, strict=True)]


def norm(x):
    scale = (dot(x, x) / len(x) + 1e-5) ** -0.5
    return [xi * scale for xi in x]


def softmax(scores):
    exps = [exp(s) for s in scores]
    total = sum(exps)
    return [e / total for e in exps]


def transformer_parameters(layers, width):
    rng, square = random.Random(0), (width, width)
    shapes = dict.fromkeys("qkvo", square) | {"up": (2 * width, width), "down": (width, 2 * width)}
    return {
        "token": matrix(rng, 12, width),
        "place": matrix(rng, 10, width),
        "layers": [
            {name: matrix(rng, *shape, 0.3) for name, shape in shapes.items()}
            for _ in range(layers)
        ],
        "out": matrix(rng, 12, width, 0.2),
    }


def attention(layer, x, keys, values):
    query = linear(layer["q"], x)
    keys.append(linear(layer["k"], x))
    values.append(linear(layer["v"], x))
    mixed = []
    for h in range(0, len(x), 3):
        scores = [dot(query[h : h + 3], key[h : h + 3]) / 2 for key in keys]
        shares = softmax(scores)
        mixed += [dot(shares, [value[i] for value in values]) for i in range(h, h + 3)]
    return linear(layer["o"], mixed)


def feed_forward(layer, x):
    hidden = [relu(h) for h in linear(layer["up"], x)]
    return linear(layer["down"], hidden)


def transformer(layers=1, tokens=(0, 5, 3, 3, 0)):
    params = transformer_parameters(layers, 9)
    caches, total = [([], []) for _ in range(layers)], 0
    for t, token in enumerate(tokens[:-1]):
        x = norm(plus(params["token"][token], params["place"][t]))
        for layer, cache in zip(params["layers"], caches, strict=True):
            x = plus(x, attention(layer, norm(x), *cache))
            x = plus(x, feed_forward(layer, norm(x)))
        chances = softmax(linear(params["out"], x))
        total = total - log(chances[tokens[t + 1]])
    return total / (len(tokens) - 1), params


def inline_transformer(layers=1, tokens=(0, 5, 3, 3, 0)):
    """One long function, whose blocks are only runs of lines."""
    params = transformer_parameters(layers, 9)
    keys, values, losses = [[] for _ in range(layers)], [[] for _ in range(layers)], []
    for t in range(len(tokens) - 1):
        x = [a + b for a, b in zip(params["token"][tokens[t]], params["place"][t], strict=True)]
        for i in range(layers):
            layer, before = params["layers"][i], x
            x = norm(x)
            q, k, v = (linear(layer[name], x) for name in "qkv")
            keys[i].append(k)
            values[i].append(v)
            shares = softmax([dot(q, key) / 3 for key in keys[i]])
            mixed = [
                sum(s * v[j] for s, v in zip(shares, values[i], strict=True)) for j in range(9)
            ]
            x = before = [a + b for a, b in zip(linear(layer["o"], mixed), before, strict=True)]
            x = [h.relu() for h in linear(layer["up"], norm(x))]
            x = [a + b for a, b in zip(linear(layer["down"], x), before, strict=True)]
        losses.append(-softmax(linear(params["out"], x))[tokens[t + 1]].log())
    return sum(losses) / len(losses), params


def scoped_transformer(tokens=(0, 5, 3, 3, 0)):
    """With a scope for each position and block, so that it needs no record()."""
    params = transformer_parameters(1, 9)
    (layer,), cache, losses = params["layers"], ([], []), []
    for t, token in enumerate(tokens[:-1]):
        with scope(f"position {t}"):
            with scope("embedding"):
                x = norm(plus(params["token"][token], params["place"][t]))
            with scope("attention"):
                change = attention(layer, norm(x), *cache)
            x = plus(x, change)
            with scope("feed-forward"):
                change = feed_forward(layer, norm(x))
            losses.append(-log(softmax(linear(params["out"], plus(x, change)))[tokens[t + 1]]))
    return sum(losses) / len(losses), params


def recurrent(steps=20):
    rng = random.Random(0)
    W, u, h = matrix(rng, 3, 3, 0.4), matrix(rng, 1, 3)[0], [0.1] * 3
    for t in range(steps):
        h = [tanh(dot(row, h) + ui * (t % 2)) for row, ui in zip(W, u, strict=True)]
    return sum(h), {"W": W, "u": u}


def gru(steps=6):
    rng = random.Random(0)
    params = {name: matrix(rng, 4, 6) for name in ("update", "reset", "new")}

    def cell(x, h):
        z = [sigmoid(a) for a in linear(params["update"], x + h)]
        r = [sigmoid(a) for a in linear(params["reset"], x + h)]
        kept = [ri * hi for ri, hi in zip(r, h, strict=True)]
        new = [tanh(a) for a in linear(params["new"], x + kept)]
        return [(1 - zi) * hi + zi * ni for zi, hi, ni in zip(z, h, new, strict=True)]

    h = [0.1] * 4
    for _ in range(steps):
        h = cell([rng.random(), rng.random()], h)
    return dot(h, h), params


def convolution():
    rng = random.Random(0)
    kernels, dense = [matrix(rng, 3, 3) for _ in range(2)], matrix(rng, 3, 18)

    def convolve(image, kernel):
        out = [[0] * 6 for _ in range(6)]
        for i in range(6):
            for j in range(6):
                patch = [image[i + a][j + b] * kernel[a][b] for a in range(3) for b in range(3)]
                out[i][j] = relu(sum(patch))
        return out

    def pool(m):
        corners = [(i, j) for i in (0, 2, 4) for j in (0, 2, 4)]
        return [(m[i][j] + m[i + 1][j] + m[i][j + 1] + m[i + 1][j + 1]) / 4 for i, j in corners]

    image = [[rng.random() for _ in range(8)] for _ in range(8)]
    features = [x for kernel in kernels for x in pool(convolve(image, kernel))]
    return -log(softmax(linear(dense, features))[1]), {"kernels": kernels, "dense": dense}


class Dense:
    def __init__(self, rng, inputs, outputs):
        self.W, self.b = matrix(rng, outputs, inputs), [Value(0.1) for _ in range(outputs)]

    def __call__(self, x):
        return [tanh(dot(row, x) + b) for row, b in zip(self.W, self.b, strict=True)]


class Autoencoder:
    def __init__(self, rng):
        self.encoder = [Dense(rng, 10, 6), Dense(rng, 6, 2)]
        self.decoder = [Dense(rng, 2, 6), Dense(rng, 6, 10)]

    def encode(self, x):
        for layer in self.encoder:
            x = layer(x)
        return x

    def decode(self, code):
        for layer in self.decoder:
            code = layer(code)
        return code


def autoencoder():
    rng = random.Random(0)
    model, loss = Autoencoder(rng), 0
    for x in [[rng.random() for _ in range(10)] for _ in range(3)]:
        again = model.decode(model.encode(x))
        loss += sum((a - b) ** 2 for a, b in zip(again, x, strict=True))
    return loss, {"model": model}


def residual(count=3):
    rng = random.Random(0)
    blocks = [(Dense(rng, 5, 10), Dense(rng, 10, 5)) for _ in range(count)]

    def block(x, first, second):
        return plus(x, second(first(x)))

    x = [1.0, 0.5, -1.0, 0.2, 0.3]
    for first, second in blocks:
        x = block(x, first, second)
    return dot(x, x), {"blocks": blocks}


def stacked(sizes=(3, 4, 4, 1), rows=4, activation=tanh):
    rng = random.Random(0)
    layers = [Layer(a, b, rng, activation) for a, b in pairwise(sizes)]
    errors = []
    for _ in range(rows):
        x = [rng.uniform(-2, 2) for _ in range(sizes[0])]
        for layer in layers:
            x = layer(x)
        errors.append((x[0] - 1) ** 2)
    return sum(errors), None


def rounds(count=15):
    h = Value(0.5, "h")
    for _ in range(count):
        h = (h * 1.1 + 0.1).tanh()
    return h, None


def squared_error(points=10):
    w, b = Value(0.5, "w"), Value(0.1, "b")
    return sum((w * x + b - (2 * x + 1)) ** 2 for x in range(1, points + 1)), None


def scalar_recurrence(steps=18):
    w, b, h = Value(0.8, "w"), Value(0.1, "b"), 1.0
    for _ in range(steps):
        h = tanh(w * h + b)
    return h, None
