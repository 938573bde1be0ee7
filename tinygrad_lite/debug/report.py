"""What `check_engine` found, and how that is shown in a terminal and in a notebook."""

from __future__ import annotations

import html
import math
import re
import textwrap
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from ..support.words import counted
from ..viz import look
from ..viz.picture import Picture, corrected, draw
from .attempt import MOST_REPEATS, Attempt, Endless
from .questions import formula, nodes

CODE = re.compile(r"`([^`]+)`")
WIDTH = 86  # Characters in a line of the terminal's report.
LONGEST_PROGRAM = 16  # Lines.


@dataclass(frozen=True, repr=False)
class Finding:
    """One cause of wrong answers. `str()` gives all of it."""

    kind: str  # root, overwrites, order, rule, reflected or crash
    cause: str
    evidence: str  # The smallest expression that shows the fault, with both numbers.
    hint: str
    program: str  # Code that shows the fault.
    attempt: Attempt = field(compare=False)

    @property
    def sentence(self) -> str:
        return f"{self.cause} {self.evidence}"

    def draw(self) -> Picture:
        """The graph of the expression with the right numbers, and each wrong gradient marked."""
        attempt = self.attempt
        if attempt.error or not attempt.forward_is_right:  # There are no gradients to mark.
            return draw(attempt.root)
        wrong = {
            node: found if isinstance(found, float) else math.nan
            for node, _, found in attempt.inner_mistakes() + attempt.mistakes
        }
        return corrected(attempt.root, wrong)

    def __repr__(self) -> str:
        heading = _wrap(f"{self.kind}: {self.cause}")
        code = textwrap.indent(self.program, " " * 4)
        body = "\n\n".join([_wrap(self.evidence), code, _wrap(f"Hint: {self.hint}")])
        return f"{heading}\n\n{textwrap.indent(body, '  ')}"

    def _repr_html_(self) -> str:
        return (
            f"<p><b>{self.kind}: {_as_html(self.cause)}</b></p><p>{_as_html(self.evidence)}</p>"
            f'<pre style="margin: 1em 2em">{html.escape(self.program)}</pre>'
            f"<p><i>Hint:</i> {_as_html(self.hint)}</p>"
        )


@dataclass(frozen=True, repr=False)
class Report:
    """The result of `check_engine`. It is true if the engine passed."""

    name: str
    findings: list[Finding]
    checked: list[str]  # The operations that the engine has, such as "x * y" and "x.tanh()".
    missing: list[str]
    remarks: list[str]

    @property
    def passed(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.passed

    def _verdict(self) -> str:
        if self.passed:
            return f"{self.name} passed."
        return f"{self.name} failed, with {counted(len(self.findings), 'finding')}."

    def _notes(self) -> list[tuple[str, str]]:
        lists = [("Checked:", self.checked), ("Missing (not a fault):", self.missing)]
        notes = [(title, ", ".join(map(_unbroken, items))) for title, items in lists if items]
        return notes + [("Remark:", remark) for remark in self.remarks]

    def __repr__(self) -> str:
        notes = "\n".join(_wrap(f"{title} {text}", "  ") for title, text in self._notes())
        return "\n\n".join([self._verdict(), *map(str, self.findings), notes]).rstrip()

    def _repr_html_(self) -> str:
        box = '<div style="border-left: 4px solid #d9822b; padding-left: 1em; margin: 1em 0">'
        findings = "".join(f"{box}{finding._repr_html_()}</div>" for finding in self.findings)
        notes = "".join(f"<p><i>{title}</i> {html.escape(t)}</p>" for title, t in self._notes())
        verdict = f"<p><b>{html.escape(self._verdict())}</b></p>"
        return f'<div style="max-width: 50em">{verdict}{findings}{notes}</div>'


def _unbroken(code: str) -> str:
    """Keep an expression on one line."""
    return code.replace(" ", "\N{NO-BREAK SPACE}")


def _wrap(text: str, indent: str = "") -> str:
    text = CODE.sub(lambda code: _unbroken(code[0]), text)
    text = textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _as_html(text: str) -> str:
    return CODE.sub(r"<code>\1</code>", html.escape(text))


def number(x: float | str) -> str:
    return x if isinstance(x, str) else look.typed(x, 6)


def evidence(attempt: Attempt) -> str:
    """A sentence with the expression with both numbers, or the error and its line."""
    root, error = attempt.root, attempt.error
    where = ", ".join(
        f"`{v.label} = {formula(v) if v.inputs else number(v.data)}`"
        for v in nodes(root)
        if v.label and v is not root
    )
    short = root.inputs and len(_statements(attempt)) <= 6
    subject = f"For `{formula(root)}` with {where}" if short else "In the code below"
    if not error:
        node, attribute, found = first = attempt.mistakes[0]
        name = f"{node.label}.{attribute}" if node.label else f"({formula(node)}).{attribute}"
        return f"{subject}, `{name}` is {number(found)}, but should be {number(first.expected)}."
    line = attempt.line()
    place = f"line {line.lineno} of {Path(line.filename).name}" if line else "Python"
    if line and line.line:
        place += f", `{line.line}`,"
    if isinstance(error, Endless):
        return f"{subject}, {place} was stopped after it ran {MOST_REPEATS:,} times."
    if isinstance(error, RecursionError):
        return f"{subject}, {place} calls itself until Python raises RecursionError."
    message = traceback.format_exception_only(error)[-1].strip()
    return f"{subject}, {place} raised {message.removesuffix('.')}."


def program(attempt: Attempt, name: str) -> str:
    """The question as code that the student can run."""
    lines = [line.replace("Value", name) for line in _statements(attempt)]
    if len(lines) > LONGEST_PROGRAM:
        lines[4:-1] = ["...  # The same again, for each line in between.", lines[-2]]
    if attempt.forward_is_right:
        if attempt.by_hand:
            lines.append(f"{attempt.root.label}.grad = 1.0  # Until backward() does this.")
        lines.append(f"{attempt.root.label}.backward()")
    return "\n".join(lines)


def _statements(attempt: Attempt) -> list[str]:
    return [
        f"{v.label} = {formula(v) if v.inputs else f'Value({v.data})'}"
        for v in nodes(attempt.root)
        if v.label
    ]
