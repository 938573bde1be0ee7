"""Memory, compile time, Ctrl-C, and threads on a busy machine."""

import signal
import statistics
import subprocess
import sys
import threading
import time
import tracemalloc
from unittest import mock

import numpy as np
import peers
from harness import at_most, best, duration, heading, python

from tinygrad_lite.models import MLP, train, train_network
from tinygrad_lite.support import threads

MILLION_ROWS = """
import resource, numpy as np
from tinygrad_lite.models import train_network
X = np.random.default_rng(0).random((10**6, 4))
Y = X[:, 0] > 0.5
train_network(X[:99], Y[:99], 6, 0, 0.5, 1)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
train_network(X, Y, 6, 0, 0.5, 10)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000)
"""


def peak(job):
    tracemalloc.start()
    job()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def once(job):
    return best(job, seconds=0, rounds=1)[0]


def ctrl_c_delay(X, Y, hidden):
    train(MLP(X.shape[1], hidden), X[:5000], Y[:5000], epochs=0)
    main_thread = threading.get_ident()
    threading.Timer(1.5, signal.pthread_kill, [main_thread, signal.SIGINT]).start()
    due = time.perf_counter() + 1.5
    try:
        train(MLP(X.shape[1], hidden), X, Y, epochs=10**7)
    except KeyboardInterrupt:
        return time.perf_counter() - due


def main():
    heading("Resources")
    extra = float(python("-c", MILLION_ROWS))
    at_most("memory beyond an array of 1,000,000 x 4", "", "", extra, 150, " MB")
    xor = peers.problem(4, 2)
    sizes = [peak(lambda n=n: train_network(*xor, 3, 0, 0.5, n)) for n in (1, 10**6, 2 * 10**6)]
    at_most(
        "memory for each epoch",
        "",
        "a Python float in a list: 32 B",
        (sizes[2] - sizes[1]) / 10**6,
        33,
        " B",
    )

    problems = [peers.problem(20, inputs) for inputs in (800, 8000)]
    small, large = (
        once(lambda data=data: train_network(*data, 32, 0, 0.5, 1)) for data in problems
    )
    at_most(
        "the first call on 8,000 columns",
        duration(large),
        f"800: {duration(small)}",
        large / small,
        12,
    )

    signal.signal(signal.SIGINT, signal.default_int_handler)
    X = np.random.default_rng(0).random((10**6, 16))
    for rows, hidden in [(100, 3), (10**6, 64)]:
        delay = ctrl_c_delay(X[:rows], X[:rows, 0] > 0.5, hidden)
        at_most(f"Ctrl-C, {rows:,} x 16, hidden {hidden}", "", "", delay, 0.5, " s")

    X, Y = map(np.array, peers.problem(10_000, 4))
    train_network(X, Y, 6, 0, 0.5, 1)
    hogs = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(threads.cores())
    ]
    try:
        times = {1: [], threads.cores(): []}
        for cores in [*times] * 7:
            with mock.patch.object(threads, "cores", lambda cores=cores: cores):
                times[cores].append(once(lambda: train_network(X, Y, 6, 0, 0.5, 3000)))
    finally:
        for hog in hogs:
            hog.kill()
    one, several = statistics.median(times[1]), statistics.median(times[threads.cores()])
    at_most(
        "threads while every core is busy",
        duration(several),
        f"one thread {duration(one)}",
        several / one,
        1.5,
    )
