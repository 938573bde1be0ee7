"""Which engine runs, when llvmlite is missing or cannot serve."""

import subprocess
import sys

import pytest

SCRIPT = """
import warnings
from tinygrad_lite import grad, jit, sgd

warnings.simplefilter("always")
print(jit(grad(lambda x: x * x))(3), jit(lambda x: x + 1)(3))
print(sgd(lambda p, row: (p - row[0]) ** 2, 0, [[4]], lr=0.25, epochs=2).params)
try:
    jit(abs, "native")(1)
except ValueError as error:
    print(error)
"""
# What llvmlite.binding does when it is imported, and what the user is then told.
FAULTS = {
    "missing": ("raise ModuleNotFoundError(name='llvmlite')", "llvmlite is not installed"),
    "too old": ("llvm_version_info = (11, 1, 0)", "its LLVM is older than version 14"),
    "no library": ("raise OSError('cannot load libllvmlite.so')", "cannot load libllvmlite.so"),
    "another interface": ("llvm_version_info = (99, 0, 0)", "has no attribute"),
    "no executable memory": (
        "llvm_version_info = (20, 1, 0)\n"
        "def check_jit_execution(): raise PermissionError('cannot allocate executable memory')",
        "cannot allocate executable memory",
    ),
}


@pytest.mark.parametrize(("binding", "reason"), FAULTS.values(), ids=FAULTS)
def test_without_llvmlite_the_python_engine_runs_and_says_so_once(binding, reason, folder):
    (folder / "llvmlite").mkdir()
    (folder / "llvmlite" / "__init__.py").touch()
    (folder / "llvmlite" / "binding.py").write_text(binding)
    (folder / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    *numbers, refusal = done.stdout.splitlines()
    assert numbers == ["6.0 4.0", "3.0"], done.stderr
    assert refusal.startswith('engine="native" is not available') and reason in refusal
    (warning,) = [line for line in done.stderr.splitlines() if "Warning" in line]
    assert reason in warning and 'the slower "python" engine runs' in warning
