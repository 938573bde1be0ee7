"""Print the benchmarks: `python benchmarks`, or for a part `python benchmarks engine`."""

import importlib
import os
import platform
import subprocess
import sys
import tempfile
from importlib.metadata import version

PARTS = [
    "engine",
    "transforms",
    "training",
    "networks",
    "resources",
    "pictures",
    "stepper",
    "tables",
    "interfaces",
]
PACKAGES = ["jax", "torch", "numpy", "micrograd", "llvmlite", "pygraphviz"]

wanted = sys.argv[1:] or PARTS
if not set(wanted) <= set(PARTS):
    sys.exit(f"the parts are {', '.join(PARTS)}")
if len(wanted) == 1:
    with tempfile.TemporaryDirectory() as folder:
        module = importlib.import_module(wanted[0])
        os.chdir(folder)
        module.main()
else:
    print(
        f"Python {platform.python_version()},",
        ", ".join(f"{p} {version(p)}" for p in PACKAGES),
        flush=True,
    )
    for part in wanted:  # Each in its own process: a heap full of JAX would slow the collector.
        subprocess.run([sys.executable, os.path.dirname(__file__), part], check=True)
