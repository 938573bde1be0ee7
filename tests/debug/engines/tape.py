"""A correct engine that writes each operation on one tape, and keeps its rules in a table."""

import math

TAPE = []
RULES = {
    "+": lambda g, a, b: (g, g),
    "-": lambda g, a, b: (g, -g),
    "*": lambda g, a, b: (g * b, g * a),
    "/": lambda g, a, b: (g / b, -g * a / b**2),
    "sin": lambda g, a: (g * math.cos(a),),
    "sqrt": lambda g, a: (g / 2 / math.sqrt(a),),
}


def record(name, forward, *inputs):
    inputs = [x if isinstance(x, Value) else Value(x) for x in inputs]
    out = Value(forward(*[x.data for x in inputs]))
    TAPE.append((name, out, inputs))
    return out


class Value:
    def __init__(self, data):
        self.data = data
        self.grad = 0.0

    def __add__(self, other):
        return record("+", lambda a, b: a + b, self, other)

    def __sub__(self, other):
        return record("-", lambda a, b: a - b, self, other)

    def __mul__(self, other):
        return record("*", lambda a, b: a * b, self, other)

    def __truediv__(self, other):
        return record("/", lambda a, b: a / b, self, other)

    def __rsub__(self, other):
        return record("-", lambda a, b: a - b, other, self)

    def __rtruediv__(self, other):
        return record("/", lambda a, b: a / b, other, self)

    def sin(self):
        return record("sin", math.sin, self)

    def sqrt(self):
        return record("sqrt", math.sqrt, self)

    def backward(self):
        self.grad = 1.0
        entries = TAPE[::-1]
        TAPE.clear()
        for name, out, inputs in entries:
            grads = RULES[name](out.grad, *[x.data for x in inputs])
            for x, grad in zip(inputs, grads, strict=True):
                x.grad += grad
