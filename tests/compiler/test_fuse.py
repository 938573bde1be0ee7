import math

import pytest
from helpers import COMPILED

from tinygrad_lite import jit
from tinygrad_lite.compiler.fuse import dot, fuse
from tinygrad_lite.compiler.trace import trace


def test_a_chain_is_one_dot_up_to_each_sum_that_is_used_elsewhere():
    def f(a, b):
        half = a * a + a * b + b * b
        return [half, half + a * 2 + b * 3]

    assert [(op, len(operands)) for op, operands in fuse(trace(f, 2)).code] == [(dot, 7), (dot, 5)]


@pytest.mark.parametrize("engine", COMPILED)
def test_a_dot_keeps_the_order_of_its_additions_and_the_sign_of_zero(engine):
    fast = jit(lambda x, k: x[0] * k + x[1] * k + x[2] * k, engine)
    assert fast([1e16, 1.0, -1e16], 1.0) == 0 and fast([1e16, -1e16, 1.0], 1.0) == 1
    assert math.copysign(1, fast([1.0, 2.0, 3.0], -0.0)) == -1
