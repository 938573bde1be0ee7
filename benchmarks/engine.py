"""The eager engine beside micrograd, with the garbage collector left on."""

import tracemalloc
from functools import partial

import micrograd.engine
import peers
from harness import at_most, best, duration, faster, heading, same

from tinygrad_lite import Value
from tinygrad_lite.models import train_network


def chain(kind, length):
    y = x = kind(1.0)
    for _ in range(length):
        y = y * x
    return y


def bytes_per_node(kind, length=100_000):
    tracemalloc.start()
    graph = chain(kind, length)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return size / length, graph


def main():
    heading("Against micrograd")
    for engine, rows, inputs, hidden, epochs, target in [
        ("eager", 100, 4, 6, 20, 5),
        ("eager", 4, 2, 3, 500, 2),
        ("python", 100, 4, 6, 300, 200),
    ]:
        arguments = (*peers.problem(rows, inputs), hidden, 0, 0.5, epochs)
        ours, theirs = (
            partial(train_network, *arguments, engine),
            partial(peers.with_micrograd, *arguments),
        )
        same(ours()[0], theirs())
        times = best(ours, theirs)
        faster(
            f'`"{engine}"`: {rows} x {inputs}, hidden {hidden}, {epochs} epochs',
            times[0],
            {"micrograd": times[1]},
            target,
        )
    ours, theirs = bytes_per_node(Value)[0], bytes_per_node(micrograd.engine.Value)[0]
    at_most("bytes for each node", f"{ours:.0f}", f"micrograd {theirs:.0f}", ours / theirs, 0.5)
    short, long = best(
        *[lambda n=n: chain(Value, n).backward() for n in (10**6, 3 * 10**6)], rounds=2
    )
    at_most(
        "a chain of 3,000,000, both passes",
        duration(long),
        f"1,000,000: {duration(short)}",
        long / short,
        4.5,
    )
