import math
import platform
import random
import signal
import struct
import threading
import time

import mpmath as mp
import pytest
from helpers import REFERENCE, SPECIAL, close

from tinygrad_lite import jit, ops, sgd
from tinygrad_lite.compiler.native import descent, machine
from tinygrad_lite.models import ring_data, train_network
from tinygrad_lite.support import threads


@pytest.mark.parametrize("name", ["exp", "log", "tanh", "sin", "cos", "sigmoid", "softplus"])
def test_our_own_functions_are_within_5_ulp_over_all_doubles(name):
    rng, op = random.Random(0), ops.TABLE[name]
    points = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(1500)]
    points += [rng.uniform(-span, span) for span in (0.5, 2, 25, 750) for _ in range(1000)]
    points += [5e-324, 2e-308, 1.7e308, 709.78, 709.79, -745.1, -745.2, 1 + 2e-16, 1 - 1e-16]
    points += [k * math.pi / 2 for k in [*range(-50, 50), *rng.sample(range(10**6), 500)]]
    fast = jit(op, "native")
    for x in points:
        if (
            math.isnan(x)
            or (name == "log" and x < 0)
            or (name not in ("log", "sin", "cos") and abs(x) > 1e4)
        ):
            assert fast(x) == close(op(x), 0)
            continue
        with mp.workdps(40):
            exact = REFERENCE[name](mp.mpf(x))
            assert fast(x) == float(exact) or abs(fast(x) - exact) <= 5 * mp.mpf(
                math.ulp(float(exact))
            ), x
    assert [fast(x) for x in SPECIAL] == close([op(x) for x in SPECIAL], 1e-15)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for x86 processors")
@pytest.mark.parametrize(("rows", "hidden"), [(5, 4), (3001, 4), (301, 70)])
def test_the_bits_do_not_depend_on_the_vector_width(rows, hidden, monkeypatch, forget_code):
    processors = [("x86-64", ""), machine.HOST]
    processors += [("x86-64", "+avx2,+fma")] * ("+avx2" in machine.HOST[1])
    results = []
    for processor in processors:
        forget_code()
        monkeypatch.setattr(machine, "HOST", processor)
        results.append(train_network(*ring_data(rows, 0), hidden, 1, 5, 100, "native"))
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("short_call", [descent.SHORT_CALL, 1000])
@pytest.mark.parametrize(("rows", "hidden"), [(5003, 4), (503, 70)])
def test_the_bits_do_not_depend_on_the_threads(short_call, rows, hidden, monkeypatch):
    data, results = ring_data(rows, 0), []
    monkeypatch.setattr(descent, "SHARED_CALL", 0)
    monkeypatch.setattr(descent, "SHORT_CALL", short_call)
    for cores in (1, 2, 3, 8):
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        results.append(train_network(*data, hidden, 1, 0.1, 12, "native"))
    assert all(result == results[0] for result in results)
    assert results[0][0] == close(train_network(*data, hidden, 1, 0.1, 12, "python")[0])


def test_a_missing_c_function_is_an_error_and_no_crash():
    with pytest.raises(RuntimeError, match="no_such_function"):
        machine.Code("declare double @no_such_function(double)", machine.HOST)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_interrupt_stops_the_threads_of_a_long_call(monkeypatch):
    monkeypatch.setattr(descent, "SHORT_CALL", 0)

    def fit(rows):
        return sgd(
            lambda p, row: sum(p ** (row[0] + k) for k in range(2000)), 1, rows, lr=1e-9, epochs=1
        )

    fit([[1.0]] * 1000)
    before, handler = (
        set(threading.enumerate()),
        signal.signal(signal.SIGALRM, signal.default_int_handler),
    )
    signal.setitimer(signal.ITIMER_REAL, 1)
    with pytest.raises(KeyboardInterrupt):
        fit([[1.0]] * 10**6)  # One step of about a minute.
    signal.signal(signal.SIGALRM, handler)
    for _ in range(1000):
        if not (running := set(threading.enumerate()) - before):
            break
        time.sleep(0.01)
    assert not running


def test_too_little_memory_is_an_error_and_no_abort(monkeypatch):
    monkeypatch.setattr(machine, "HEADROOM", 2**62)
    with pytest.raises(MemoryError, match="not enough memory to compile"):
        machine.Code("", machine.HOST)
