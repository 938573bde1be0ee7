"""The shape of the package: what may import what, and what works with no other package."""

import ast
import subprocess
import sys

import pytest
from helpers import ROOT

# A module may import from its own part, and from those on earlier lines.
LEVELS = [
    "ops collector context files progress",
    "value",
    "checks pickling tracer differences",
    "modes notation table",
    "transforms loops",
    "compiler viz debug",
    "descent",
    "__init__",
    "models",
]
LEVEL = {part: i for i, parts in enumerate(LEVELS) for part in parts.split()}
ONLY_IN = {
    "graphviz": "dot.py",
    "pygraphviz": "render.py",
    "llvmlite": "machine.py",
    "tqdm": "progress.py",
    "matplotlib": "panels.py plots.py",
    "numpy": "panels.py",
    "PIL": "panels.py",
    "charset_normalizer": "csvfile.py",
    "clevercsv": "csvfile.py",
}
SOURCES = sorted([*ROOT.glob("tinygrad_lite/**/*.py"), *ROOT.glob("models/*.py")])


def imports(path):
    """The full name of everything that a file imports."""
    package = [
        "tinygrad_lite",
        *[p for p in path.parent.relative_to(ROOT).parts if p != "tinygrad_lite"],
    ]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_imports_run_one_way(path):
    own = path.stem if path.parent.name == "tinygrad_lite" else path.parent.name
    for top, *rest in imports(path):
        if top == "tinygrad_lite":
            part = rest[0] if rest and rest[0] in LEVEL else "__init__"
            assert part == own or LEVEL[part] < LEVEL[own]
        elif top not in sys.stdlib_module_names:
            assert path.name in ONLY_IN[top].split()


def test_the_engine_is_read_in_one_sitting():
    texts = [(ROOT / "tinygrad_lite" / name).read_text("utf-8") for name in ("ops.py", "value.py")]
    assert sum(text.count("\n") for text in texts) <= 350


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_no_other_package():
    script = """
import sys
before = set(sys.modules)
import tinygrad_lite.models
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert python("-c", script) == "tinygrad_lite\n"


def test_a_checkout_trains_with_the_standard_library_alone():
    script = """
from models.mlp import train_network
from tinygrad_lite import grad, jit
xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
print(round(train_network(*xor, 3, 0, 0.5, 2000)[0], 9), jit(grad(lambda x: x * x))(3))
try:
    train_network(*xor, 3, 0, 0.5, 1, engine="native")
except ValueError as error:
    print(error)
"""
    assert python("-S", "-c", script).startswith('0.003277178 6.0\nengine="native" needs llvmlite')


def test_the_first_compilation_of_a_process_finds_the_c_library():
    script = "from tinygrad_lite import jit; print(jit(lambda x: x**1.5, 'native')(4))"
    assert python("-c", script) == "8.0\n"
