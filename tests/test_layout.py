"""The shape of the package: what may import what, and what works with no other package."""

import ast
import graphlib
import subprocess
import sys

import pytest
from helpers import ROOT

# A file may import from its own part, and from the parts on earlier lines.
LEVELS = [
    "loops",
    "ieee context protocols",
    "ops",
    "value",
    "freeing pickling support",
    "functions",
    "transforms",
    "compiler viz",
    "training debug",
    "__init__",
    "models",
]
LEVEL = {part: i for i, parts in enumerate(LEVELS) for part in parts.split()}
# The files or folders that may use each other package.
ONLY_IN = {
    "graphviz": "viz",
    "pygraphviz": "render.py",
    "llvmlite": "machine.py",
    "tqdm": "progress.py",
    "matplotlib": "analysis sheet.py",
    "numpy": "analysis arrays.py",
    "PIL": "analysis",
    "IPython": "analysis",
    "ftfy": "tables",
}


def module_name(path):
    parts = [p for p in path.relative_to(ROOT).with_suffix("").parts if p != "tinygrad_lite"]
    return ".".join(["tinygrad_lite", *parts]).removesuffix(".__init__")


SOURCES = {
    module_name(path): path
    for folder in ("tinygrad_lite", "models")
    for path in sorted((ROOT / folder).rglob("*.py"))
}


def statements(node):
    """All of a file, even inside functions, but for what only a type checker reads."""
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from statements(child)


def imports(name):
    """The modules that a module imports."""
    package = name.split(".")[: None if SOURCES[name].stem == "__init__" else -1]
    for node in statements(ast.parse(SOURCES[name].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            module = ".".join([*base, *filter(None, [node.module])])
            for alias in node.names:
                yield inner if (inner := f"{module}.{alias.name}") in SOURCES else module


def part(name):
    return [*name.split("."), "__init__"][1]


@pytest.mark.parametrize("name", SOURCES)
def test_imports_run_one_way(name):
    for other in imports(name):
        top = other.split(".")[0]
        if top == "tinygrad_lite":
            assert part(other) == part(name) or LEVEL[part(other)] < LEVEL[part(name)], other
        elif top not in sys.stdlib_module_names:
            assert set(ONLY_IN[top].split()) & set(SOURCES[name].parts), other


def test_no_file_leads_back_to_itself():
    """A package's `__init__` is left out as a target, since importing any of its files runs it."""
    needs = {
        name: {x for x in imports(name) if x in SOURCES and not name.startswith(f"{x}.")}
        for name in SOURCES
    }
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) == len(SOURCES)


def test_the_models_use_the_declared_interface_alone():
    allowed = {
        "",
        "ops",
        "support.checks",
        "support.figures",
        "support.files",
        "support.progress",
        "support.threads",
        "support.words",
        "training",
        "viz",
        "viz.picture",
    }
    used = {x for name in SOURCES if part(name) == "models" for x in imports(name) if x in SOURCES}
    assert {x.partition(".")[2] for x in used if part(x) != "models"} <= allowed


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_no_other_package():
    script = """
import sys
before = set(sys.modules)
import tinygrad_lite.models
loaded = {name.split(".")[0] for name in set(sys.modules) - before}
print(*loaded - sys.stdlib_module_names - {"_missing_stdlib_info"})  # Part of Python 3.15.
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
    assert python("-E", "-S", "-c", script).startswith(
        '0.003277178 6.0\nengine="native" is not available'
    )


def test_the_first_compilation_of_a_process_finds_the_c_library():
    script = "from tinygrad_lite import jit; print(jit(lambda x: x**1.5, 'native')(4))"
    assert python("-c", script) == "8.0\n"
