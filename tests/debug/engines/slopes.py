"""A correct engine in which each result stores its local derivatives. It uses no recursion."""

import math
from collections import Counter


def wrap(x):
    return x if isinstance(x, Value) else Value(x)


class Value:
    def __init__(self, data, *edges):
        self.data = data
        self.grad = 0.0
        self.edges = edges

    def __add__(self, other):
        other = wrap(other)
        return Value(self.data + other.data, (self, 1.0), (other, 1.0))

    def __sub__(self, other):
        other = wrap(other)
        return Value(self.data - other.data, (self, 1.0), (other, -1.0))

    def __mul__(self, other):
        other = wrap(other)
        return Value(self.data * other.data, (self, other.data), (other, self.data))

    def __truediv__(self, other):
        other = wrap(other)
        ratio = self.data / other.data
        return Value(ratio, (self, 1 / other.data), (other, -ratio / other.data))

    def __radd__(self, other):
        return self + other

    def __rsub__(self, other):
        return wrap(other) - self

    def __rtruediv__(self, other):
        return wrap(other) / self

    def __abs__(self):
        return Value(abs(self.data), (self, math.copysign(1, self.data)))

    def log(self):
        return Value(math.log(self.data), (self, 1 / self.data))

    def tanh(self):
        t = math.tanh(self.data)
        return Value(t, (self, 1 - t * t))

    def relu(self):
        return Value(max(self.data, 0), (self, self.data > 0))

    def backward(self):
        waiting, found = Counter(), [self]
        for node in found:
            for x, _ in node.edges:
                waiting[x] += 1
                if waiting[x] == 1:
                    found.append(x)
        self.grad = 1.0
        ready = [self]
        for node in ready:
            for x, slope in node.edges:
                x.grad += slope * node.grad
                waiting[x] -= 1
                if waiting[x] == 0:
                    ready.append(x)
