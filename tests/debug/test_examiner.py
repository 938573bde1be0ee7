"""check_engine names the fault that was planted in an engine, and nothing else."""

import itertools
import re
import runpy
import sys
from pathlib import Path
from types import ModuleType

import pytest
from helpers import ROOT

from tinygrad_lite import Value, check_engine
from tinygrad_lite.debug import causes

# For each style of engine and each kind of fault: a piece of its source, and what replaces it.
PLANTED = {
    "closures": {
        "root": ("self.grad = 1.0", "pass"),
        "overwrites": ("grad +=", "grad ="),
        "order": ("if node not in seen:", "if True:"),
        "rule": ("n * self.data ** (n - 1)", "n * self.data**n"),
        "reflected": ("-self + other", "self - other"),
        "crash": ("math.exp(", "maths.exp("),
    },
    "slopes": {
        "root": ("self.grad = 1.0", "pass"),
        "overwrites": ("grad +=", "grad ="),
        "order": ("if waiting[x] == 0:", "if x not in ready:"),
        "rule": ("1 - t * t", "1 - t"),
        "reflected": ("wrap(other) / self", "self / other"),
        "crash": ("math.log(self.data)", "math.log(self)"),
    },
    "tape": {
        "root": ("self.grad = 1.0", "pass"),
        "overwrites": ("grad +=", "grad ="),
        "order": ("TAPE[::-1]", "TAPE[:]"),
        "rule": ("g * math.cos(a)", "-g * math.cos(a)"),
        "reflected": ("other, self)", "self, other)"),
        "crash": ("g / 2 / math.sqrt(a),)", "g / 2 / math.sqrt(a))"),
    },
}
KINDS = list(PLANTED["tape"])
PYTHON_BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)


@pytest.fixture
def engine(tmp_path):
    """Make an engine from the source of one of the three, with some pieces replaced."""
    numbers = itertools.count()

    def make(style, *changes):
        source = (Path(__file__).parent / "engines" / f"{style}.py").read_text("utf-8")
        for old, new in changes:
            assert old in source
            source = source.replace(old, new)
        path = tmp_path / str(next(numbers)) / "homework.py"
        path.parent.mkdir()
        path.write_text(source, "utf-8")
        return runpy.run_path(str(path))["Value"]

    return make


def kinds(report):
    return [finding.kind for finding in report.findings]


@pytest.mark.parametrize("style", PLANTED)
def test_a_correct_engine_passes(engine, style):
    report = check_engine(engine(style))
    assert report and report.passed and report.findings == []
    assert "2 - x" in report.checked and "x.cos()" in report.missing


def test_our_own_engine_passes():
    report = check_engine(Value)
    assert report.passed and {"x ** y", "2 ** x", "x.softplus()"} <= set(report.checked)
    assert len(report.remarks) == 1 and "adds to the leaves" in report.remarks[0]


@pytest.mark.skipif(sys.platform == "emscripten", reason="the depth is not tried under Pyodide")
def test_micrograd_passes_with_two_remarks():
    report = check_engine(pytest.importorskip("micrograd.engine").Value)
    assert report.passed and {"x ** y", "x.tanh()"} <= set(report.missing)
    second, depth = report.remarks
    assert "from 1 to 3" in second and "RecursionError" in depth


@pytest.mark.parametrize(("style", "kind"), list(itertools.product(PLANTED, KINDS)))
def test_one_fault_gives_one_finding(engine, style, kind):
    report = check_engine(engine(style, PLANTED[style][kind]))
    assert kinds(report) == [kind] and not report.passed and not report


@pytest.mark.parametrize("style", PLANTED)
@pytest.mark.parametrize("pair", list(itertools.combinations(KINDS, 2)), ids="-".join)
def test_two_faults_give_two_findings(engine, style, pair):
    found = kinds(check_engine(engine(style, *[PLANTED[style][kind] for kind in pair])))
    if pair == ("overwrites", "order"):  # Each spoils the graphs that would show the other.
        assert found in (["overwrites"], ["order"])
    else:
        assert sorted(found) == sorted(pair)
        assert found[0] == "root" or "root" not in pair


@pytest.mark.parametrize(
    ("style", "kind", "evidence"),
    [
        ("tape", "root", "x.grad is 0, but should be 1"),
        ("closures", "overwrites", "For x + x with x = 3, x.grad is 1, but should be 2"),
        ("slopes", "reflected", "For 2 / x with x = 3, out.data is 1.5, but should be 0.666667"),
        ("closures", "rule", "For x ** 2 with x = 3, x.grad is 18, but should be 6"),
        ("tape", "order", "For (x + y) + z with x = 2, y = -1, z = 3, x.grad is 0, but should"),
        ("slopes", "crash", "line 47 of homework.py, return Value(math.log(self), "),
    ],
)
def test_a_finding_has_the_smallest_expression_and_both_numbers(engine, style, kind, evidence):
    (finding,) = check_engine(engine(style, PLANTED[style][kind])).findings
    assert evidence in finding.sentence.replace("`", "")


@pytest.mark.parametrize("kind", ["root", "overwrites", "order", "rule"])
def test_the_program_of_a_finding_shows_the_fault(engine, kind):
    theirs = engine("slopes", PLANTED["slopes"][kind])
    (finding,) = check_engine(theirs).findings
    wrong, right = {"Value": theirs}, {"Value": Value}
    exec(finding.program, wrong)
    exec(finding.program, right)
    assert f"`x.grad` is {wrong['x'].grad:g}, but should be {right['x'].grad:g}" in finding.sentence


def test_a_finding_draws_its_graph_and_marks_only_the_wrong_gradients(engine):
    (finding,) = check_engine(engine("slopes", PLANTED["slopes"]["order"])).findings
    # The shared node a gets its 2 in the end, but x and y get only the 1 that it had at first.
    assert finding.draw().svg.count("1, should be 2") == 2


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_finding_can_be_drawn(engine, kind):
    (finding,) = check_engine(engine("tape", PLANTED["tape"][kind])).findings
    assert ("should be" in str(finding.draw())) == (kind not in ("reflected", "crash"))


def test_no_hint_gives_the_code_away():
    hints = [cause.hint for cause in vars(causes).values() if isinstance(cause, causes.Cause)]
    assert hints and not [h for h in hints if "=" in h or ".grad" in h or "topological" in h]


VISIT = "        visit(self)\n"
BREADTH_FIRST = """\
        order = [self]
        for node in order:
            order += [x for x in node.inputs if x not in order]
        order.reverse()
"""
RECURSIVE = """\
    def backward(self, upstream=1.0):
        self.grad += upstream
        for x, slope in self.edges:
            x.backward(upstream * slope)

    def unused(self):
"""
BY_DATA = """\
    def __eq__(self, other):
        return self.data == other.data

    def __hash__(self):
        return hash(self.data)

    def backward"""
BY_SIZE = "sorted(order, key=lambda node: -node.data)"
LOOP = "            node.rule()\n"
ADD, MUL = "other.grad += out.grad", "self.grad += other.data * out.grad"
MISTAKES = {
    "walks a set": ("closures", "reversed(order)", "seen", causes.WALK),
    "breadth first": ("closures", VISIT, BREADTH_FIRST, causes.EARLY),
    "sorts by number": ("closures", "reversed(order)", BY_SIZE, causes.WALK),
    "runs one rule": ("closures", "reversed(order)", "[self]", causes.WALK),
    "runs no rule": ("closures", "node.rule()", "node.rule", causes.NO_WALK),
    "merges equal nodes": ("closures", "    def backward", BY_DATA, causes.WALK),
    "follows each path": ("slopes", "    def backward(self):\n", RECURSIVE, causes.EVERY_PATH),
    "inputs in a set": (
        "tape",
        "(out.grad, *[x.data for x in inputs])",
        "(out.grad, *[x.data for x in sorted(inputs, key=list({*inputs}).index)])",
        causes.DERIVATIVE,
    ),
    "edges in a dict": ("slopes", "= edges", "= dict(edges).items()", causes.OVERWRITES),
    "runs rules twice": ("closures", LOOP, LOOP * 2, causes.TWICE),
    "starts each node": (
        "closures",
        "node.rule()",
        "node.grad = 1; node.rule()",
        causes.EVERY_ROOT,
    ),
    "subtracts": ("closures", "grad +=", "grad -=", causes.FACTOR),
    "** forgets its input": ("closures", "**n, (self,))", "**n)", causes.FORGETS),
    "* forgets an input": (
        "closures",
        "* other.data, (self, other)",
        "* other.data, [self]",
        causes.FORGETS,
    ),
    "calls itself": ("slopes", "wrap(other) - self", "other - self", causes.CRASH),
    "overwrites in exp": ("closures", "+= out.data", "= out.data", causes.OVERWRITES),
    "overwrites on the right": ("closures", ADD, "other.grad = out.grad", causes.OVERWRITES),
    "no upstream in +": ("closures", "+= out.grad", "+= 1", causes.UPSTREAM),
    "no upstream in *": ("closures", MUL, "self.grad += other.data", causes.UPSTREAM),
    "no upstream in **": ("closures", "(n - 1) * out.grad", "(n - 1)", causes.UPSTREAM),
    "no upstream at all": ("slopes", "slope * node.grad", "slope", causes.UPSTREAM),
    "forgets .data": ("closures", MUL, "self.grad += other * out.grad", causes.DERIVATIVE),
    "forgets to return": ("closures", "return out  # exp", "pass", causes.VALUE),
    "forgets the edge": ("slopes", "Value(t, (self, 1 - t * t))", "Value(t)", causes.NO_DERIVATIVE),
    "relu passes all": ("slopes", "self.data > 0", "1", causes.DERIVATIVE),
    "sign of a quotient": ("tape", "-g * a / b**2", "g * a / b**2", causes.DERIVATIVE),
    "log to base 10": ("slopes", "math.log(", "math.log10(", causes.VALUE),
    "rounds its number": ("tape", "self.data = data", "self.data = int(data)", causes.STORAGE),
    "cuts 2 - x off": (
        "slopes",
        "wrap(other) - self",
        "Value(other - self.data)",
        causes.REFLECTED,
    ),
    "starts last": ("closures", "self.grad = 1.0\n", "order.insert(0, Late(self))\n", causes.ROOT),
    "starts at its data": ("tape", "self.grad = 1.0", "self.grad = self.data", causes.ROOT),
    "all start at 1": ("closures", "self.grad = 0.0", "self.grad = 1.0", causes.EVERY_ROOT),
    "grad is None": ("closures", "self.grad = 0.0", "self.grad = None", causes.CRASH),
    "constructor raises": ("tape", "self.data = data", "self.data = date", causes.CRASH),
    "calls the rule early": ("closures", "out.rule = rule", "out.rule = rule()", causes.CRASH),
    "divides by zero": ("tape", "(g * b, g * a)", "(g * a * b / a, g * a)", causes.CRASH),
    "forgets self": ("slopes", "def relu(self)", "def relu()", causes.CRASH),
    "has no backward": ("tape", "def backward", "def backwards", causes.CRASH),
    "exits": ("tape", "TAPE.clear()", "raise SystemExit", causes.CRASH),
    "never ends": (
        "slopes",
        "ready.append(x)",
        "ready += [x, node] * 2; waiting[x] = 1",
        causes.ENDLESS,
    ),
}
LATE = (
    "def wrap",
    "class Late:\n    def __init__(self, root):\n"
    "        self.rule = lambda: setattr(root, 'grad', 1.0)\n\n\ndef wrap",
)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_common_mistake_gets_its_own_cause(engine, name):
    style, old, new, cause = MISTAKES[name]
    changes = [(old, new), LATE] if name == "starts last" else [(old, new)]
    first, *others = check_engine(engine(style, *changes)).findings
    assert first.kind == cause.kind and first.hint.startswith(cause.hint)
    assert not others or name == "inputs in a set"  # That spoils both * and /.


@pytest.mark.parametrize("name", ["walks a set", "breadth first", "inputs in a set"])
def test_an_engine_that_depends_on_addresses_always_gets_the_same_causes(engine, name):
    style, old, new, _ = MISTAKES[name]
    reports = [check_engine(engine(style, (old, new))) for _ in range(5)]
    # Whether the numbers are seen to vary from run to run is up to the memory allocator.
    assert len({tuple(finding.cause for finding in report.findings) for report in reports}) == 1


@pytest.mark.parametrize(
    ("style", "changes", "missing"),
    [
        ("slopes", [("other = wrap(other)", "pass"), ("def __radd__", "def _")], "x * 2"),
        ("closures", [("(self, n):", "(self, n):\n        assert type(n) is int")], "x ** 0.5"),
        (
            "tape",
            [('return record("sin", math.sin, self)', "raise NotImplementedError")],
            "x.sin()",
        ),
        ("tape", [("def __sub__", "def _"), ("def __truediv__", "def _")], "x - y"),
        ("tape", [("grad = 0.0", "grad = None"), ("+= grad", "= (x.grad or 0) + grad")], "-x"),
    ],
)
def test_what_is_left_out_is_listed_and_does_not_fail(engine, style, changes, missing):
    report = check_engine(engine(style, *changes))
    assert report.passed and missing in report.missing


def test_an_engine_with_no_operations_does_not_pass(engine):
    report = check_engine(engine("tape", ("def __add__", "def _"), ("def __mul__", "def _")))
    assert kinds(report) == ["crash"] and "unsupported operand" in str(report)


def test_a_tape_that_is_never_cleared_passes_with_a_remark(engine):
    report = check_engine(engine("tape", ("TAPE.clear()", "pass"), ("def __mul__", "def _")))
    assert report.passed and "Training needs that" in " ".join(report.remarks)


def test_checking_prints_nothing_and_leaves_the_debugger_in_place(engine, capsys):
    before = sys.gettrace()
    assert check_engine(engine("tape", ("TAPE.clear()", "print(TAPE); TAPE.clear()"))).passed
    assert capsys.readouterr().out == "" and sys.gettrace() is before


def test_the_report_fits_a_terminal_and_keeps_text_as_text_in_a_notebook(engine):
    report = check_engine(engine("tape", ("TAPE.clear()", "raise ValueError('<b>old</b>')")))
    assert str(report).startswith("Value failed, with 1 finding.\n\ncrash: ")
    assert max(map(len, str(report).splitlines())) <= 88
    assert "<b>old" not in report._repr_html_()
    assert "ValueError: &lt;b&gt;old" in report._repr_html_()


def test_an_instance_is_refused():
    with pytest.raises(TypeError, match="the class itself"):
        check_engine(Value(2.0))


def test_the_manuals_marking_file_accepts_its_solution_and_rejects_a_fault():
    blocks = PYTHON_BLOCK.findall((ROOT / "docs" / "exercises.md").read_text("utf-8"))
    (marking,) = [block for block in blocks if "import pytest" in block]
    solution = "\n".join(b for b in blocks if "class MyValue" in b or "def train_xor" in b)
    namespace, right, wrong = {}, ModuleType("right"), ModuleType("wrong")
    exec(marking, namespace)
    exec(solution, vars(right))
    exec(solution.replace("x.grad +=", "x.grad ="), vars(wrong))
    tests = [test for name, test in namespace.items() if name.startswith("test_")]
    assert len(tests) == 3
    for test in tests:
        test(right)
    with pytest.raises(AssertionError, match="overwrites: "):
        tests[0](wrong)
