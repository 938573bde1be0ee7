"""check_engine: examine a student's own engine, and name the cause of each wrong answer.

One fault makes many answers wrong. So each question adds one new thing to what the engine has
already got right, and a wrong answer is not reported if an earlier fault explains it.
"""

from __future__ import annotations

import random

from .. import ops
from ..ops import Op
from ..value import Value
from . import causes, questions
from .attempt import Attempt, Endless, is_close
from .causes import Cause
from .questions import Form
from .remarks import remarks
from .report import Finding, Report, evidence, program

RUNS = 20  # An engine that is right by luck half of the time passes once in a million checks.
JOINS = [Form(ops.add, ("x", "y")), Form(ops.mul, ("x", "y"))]  # Larger graphs are made of these.


def check_engine(engine: type) -> Report:
    """Check a class that is built from a number, and has `.data`, `.grad` and `.backward()`.

    Each operation that the class has is compared with our own. The report has one finding for each
    cause, and the first finding is the one to fix first.

    >>> check_engine(Value).passed
    True
    """
    if not isinstance(engine, type):
        raise TypeError(f"check_engine takes the class itself, but got {engine!r:.40}")
    return Examiner(engine).report()


class Examiner:
    """Asks the questions in order, and remembers which parts of the engine it can trust."""

    def __init__(self, engine: type) -> None:
        self.engine, self.rng = engine, random.Random(0)
        self.findings: dict[tuple[str, type], Finding] = {}
        self.present: dict[Form, Attempt] = {}  # The first forward pass of each operation.
        self.faulty: dict[Form, Attempt] = {}
        self.gradients = True  # Whether backward() works well enough to ask for gradients.
        self.by_hand = False  # Whether we set the result's gradient, so that the checks can go on.
        self.joins: list[Form] = []  # Those of + and * from which larger graphs can be built.

    def report(self) -> Report:
        missing = []
        if self.check_leaf():
            missing = self.find_operations()
            self.check_start()
            self.check_joins()
            if join := self.sound_join():
                self.check_order(join)
            # An operation that is made of others calls more functions, so it comes after them.
            for form in sorted(self.present, key=lambda form: len(self.present[form].calls)):
                if form not in JOINS and self.check_alone(form):
                    self.check_in_graph(form)
        notes = ["One fault can hide another, so check again after each fix."]
        if not self.findings:
            notes = remarks(self.engine, self.joins[0].op)
        findings, checked = list(self.findings.values()), list(map(str, self.present))
        return Report(
            self.engine.__name__, findings, checked=checked, missing=missing, remarks=notes
        )

    def check_leaf(self) -> bool:
        """Check a graph of one node. Return whether a node can be made at all."""
        (x,) = questions.answered(*questions.leaves(2.5))
        fresh = Attempt(x).forward(self.engine)
        if fresh.failed:
            self.add(causes.STORAGE, fresh)
            return False
        if attempt := self.first_failure([x]):
            self.add(causes.ROOT, attempt)
            self.by_hand = True
            self.gradients = self.gradients and not self.first_failure([x])
        return True

    def find_operations(self) -> list[str]:
        """Try the forward pass of each operation, and list those that the engine does not have."""
        tried = {f: Attempt(questions.alone(f)[0]).forward(self.engine) for f in questions.forms()}
        accepted = {f.op for f in tried if not (f.is_reflected or _is_refused(tried[f]))}
        for form, attempt in tried.items():
            declined = form.is_optional and form.op in accepted and _is_refused(attempt)
            if not (declined or _is_absent(attempt)):
                self.present[form] = attempt
        if not any(form in self.present for form in JOINS):
            self.add(causes.CRASH, tried[JOINS[0]])  # With neither, no graph can be checked.
        return [str(form) for form in tried if form not in self.present]

    def check_start(self) -> None:
        """Look for a fault of backward() that would make the rules of + and * both seem wrong."""
        (zero,) = questions.leaves(0.0)
        square = self.run(questions.answered(zero * zero)[0])
        if square.mistakes == [(zero, "grad", 1.0)]:  # No rule gives anything here.
            self.add(causes.EVERY_ROOT, square)
            self.gradients = False
        total, product = [self.run(questions.alone(form)[0]) for form in JOINS]
        factor = _factor(total)
        if factor == 1 or factor is None:
            return
        helped = Attempt(total.root, by_hand=True).forward(self.engine).backward()
        if not helped.failed:
            self.add(causes.ROOT, total)
            self.by_hand = True
        elif factor == _factor(product):
            cause = causes.TWICE if factor > 1 else causes.FACTOR if factor else causes.NO_WALK
            self.add(cause, total)
            self.gradients = False

    def check_joins(self) -> None:
        """Check + and *, and whether backward() finds its way through a tree of them."""
        forms = [form for form in JOINS if form in self.present and self.check_alone(form)]
        for form in forms if self.gradients else []:
            if not (attempt := self.first_failure(questions.trees(form.op), RUNS)):
                self.joins.append(form)
            elif self.joins:  # The walk was right for +.
                self.blame(form, causes.FORGETS, attempt)
            else:
                self.add(causes.WALK, attempt)
                return
        for form in self.joins:
            self.check_in_graph(form)

    def check_order(self, join: Op) -> None:
        """Check the backward pass on graphs in which an inner node is used twice."""
        attempt = self.first_failure(questions.diamonds(join), RUNS)
        attempt = attempt or self.first_failure(questions.tangles(join))
        if attempt:
            self.add(_cause_of_sharing(attempt), attempt)
        elif attempt := self.first_failure(questions.ladder(join)):
            is_slow = isinstance(attempt.error, Endless)
            self.add(causes.EVERY_PATH if is_slow else causes.EARLY, attempt)

    def check_alone(self, form: Form) -> bool:
        """Check the value and the derivatives of one operation. Return whether they are right."""
        first, *others = questions.alone(form)
        runs = RUNS if "y" in form.operands else 1  # A set could exchange two inputs.
        if attempt := self.first_failure([first], runs) or self.first_failure(others):
            if form.is_reflected:
                cause = causes.REFLECTED
            elif not attempt.forward_is_right:
                cause = causes.VALUE
            else:
                cause = causes.NO_DERIVATIVE if _factor(attempt) == 0 else causes.DERIVATIVE
            self.blame(form, cause, attempt)
        return form not in self.faulty

    def check_in_graph(self, form: Form) -> None:
        """Check one operation when another comes after it, or before it."""
        joins, sound = [join.op for join in self.joins], self.sound_join()
        if ops.mul in joins and (attempt := self.first_failure(questions.scaled(form))):
            self.blame(form, causes.UPSTREAM, attempt)
        elif joins and (attempt := self.first_failure(questions.reused(form, joins[0]))):
            self.blame(form, _cause_of_sharing(attempt), attempt)
        elif sound and (attempt := self.first_failure(questions.fed(form, sound))):
            self.blame(form, causes.FORGETS, attempt)

    def sound_join(self) -> Op | None:
        """+ or *, if one of them has no known fault."""
        return next((form.op for form in self.joins if form not in self.faulty), None)

    def blame(self, form: Form, cause: Cause, attempt: Attempt) -> None:
        """Report a fault of `form`, unless it comes from an operation that `form` is made of."""
        calls = self.present[form].calls
        parts = [
            other
            for other, first in self.present.items()
            if first.calls < calls or other.op is form.op
        ]
        faults = [self.faulty[part] for part in parts if part in self.faulty]
        if attempt.forward_is_right:  # A gradient is spoiled by any wrong part, or by the walk.
            bad_walk = any(finding.kind == "order" for finding in self.findings.values())
            explained = bool(faults) or (bad_walk and any(p.op is not form.op for p in parts))
        else:  # A value is spoiled only by another wrong value.
            explained = not all(fault.forward_is_right for fault in faults)
        if not explained:
            self.add(cause, attempt, form)
        self.faulty[form] = attempt

    def add(self, cause: Cause, attempt: Attempt, form: Form | None = None) -> None:
        """Keep the first finding of each cause. Each wrong formula is a cause of its own."""
        if attempt.error and cause is not causes.EVERY_PATH:
            cause = causes.ENDLESS if isinstance(attempt.error, Endless) else causes.CRASH
        if cause is causes.ENDLESS and attempt.forward_is_right:
            self.gradients = False  # Each further question would take as long.
        statement = cause.statement.format(form=f"`{form}`")
        is_formula = cause.kind == "rule" and cause is not causes.UPSTREAM
        hint = f"{cause.hint} {causes.VARIES}" if attempt.varies else cause.hint
        code = program(attempt, self.engine.__name__)
        finding = Finding(
            cause.kind, statement, evidence(attempt), hint=hint, program=code, attempt=attempt
        )
        key = statement if is_formula else cause.kind, type(attempt.error)
        self.findings.setdefault(key, finding)

    def run(self, root: Value, rng: random.Random | None = None) -> Attempt:
        attempt = Attempt(root, by_hand=self.by_hand).forward(self.engine, rng)
        return attempt.backward() if self.gradients else attempt

    def first_failure(self, roots: list[Value], runs: int = 1) -> Attempt | None:
        """The first question that the engine gets wrong, in any of several runs."""
        for root in roots:
            attempts = [self.run(root)]
            while len(attempts) < runs and not isinstance(attempts[-1].error, Endless):
                attempts.append(self.run(root, self.rng))
            if failed := {evidence(attempt): attempt for attempt in attempts if attempt.failed}:
                chosen = failed[min(failed)]  # The same one, whichever came first.
                chosen.varies = len(failed) > 1 or not all(a.failed for a in attempts)
                return chosen
        return None


def _is_absent(attempt: Attempt) -> bool:
    """Whether Python found no method for the operation, or the method is still to be written."""
    error = attempt.error
    no_method = isinstance(error, AttributeError) or "operand" in str(error)
    return isinstance(error, NotImplementedError) or (no_method and not attempt.line())


def _is_refused(attempt: Attempt) -> bool:
    """Whether the operation could not use this type of operand."""
    refusals = (TypeError, AttributeError, AssertionError, ValueError, NotImplementedError)
    return isinstance(attempt.error, refusals) or any(
        isinstance(mistake.found, str) for mistake in attempt.mistakes
    )


def _factor(attempt: Attempt) -> float | None:
    """The number by which all the gradients of one operation are too large, if there is one."""
    if attempt.error or not attempt.forward_is_right:
        return None
    found = {mistake.node: mistake.found for mistake in attempt.mistakes}
    answers = [(found.get(x, x.grad), x.grad) for x in attempt.theirs if not x.inputs and x.grad]
    factors = {theirs / ours if isinstance(theirs, float) else None for theirs, ours in answers}
    return factors.pop() if len(factors) == 1 else None


def _cause_of_sharing(attempt: Attempt) -> Cause:
    """A gradient was overwritten if the first wrong one equals one of its contributions."""
    if attempt.error:
        return causes.CRASH
    node, _, found = (attempt.inner_mistakes() + attempt.mistakes)[0]
    contributions = [
        user.grad * rule(*user.seen)
        for user in attempt.theirs
        if user.op
        for x, rule in zip(user.inputs, user.op.partials, strict=True)
        if x is node
    ]
    is_one = any(is_close(found, contribution) for contribution in contributions)
    return causes.OVERWRITES if is_one else causes.EARLY
