import os
import subprocess
import sys

import pytest

FORK_WHILE_BUSY = """
import os, signal, threading, warnings
from tinygrad_lite import Value, draw, jit
warnings.simplefilter("ignore")

def work(k):
    return jit(lambda x: x + k)(0), draw(Value(k) * 2).svg

def busy():
    for k in range(10**6):
        work(k)

threading.Thread(target=busy, daemon=True).start()
for k in range(12):
    threading.Event().wait(0.04)
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(work(-k)[0] != -k)
    print(os.waitpid(child, 0)[1], end="", flush=True)
os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_can_compile_and_draw_whatever_its_parents_threads_were_doing():
    done = subprocess.run([sys.executable, "-c", FORK_WHILE_BUSY], capture_output=True, text=True)
    assert done.stdout == "0" * 12, done.stderr
