"""diagnose: say in plain sentences why a run ended where it did, and what to try."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tinygrad_lite import Value, grad
from tinygrad_lite.training import Descent, RowFunction

from ..mlp import MLP, Run
from ..tables import dataset

# docs/local-minima.md says what each threshold means.
HEALTHY_LOSS, STUCK_LOSS = 0.05, 0.1
SAMPLE = 1000  # Rows that are looked at,
WRONG_SAMPLE = 100  # and wrong rows that are looked at closely.
SAME_ACTIVATIONS, DIFFERENT_INPUTS, COLLIDING_SHARE = 0.1, 1.0, 0.25
FLAT_SLOPE, FLAT_SHARE = 0.1, 0.9
RISES, RISE, BATCH_RISE = 3, 0.001, 0.1
FALL = 0.01
NUDGE, MOVED = 1e-15, 1e-6


class Finding(NamedTuple):
    """One reason for a run's result. It prints as its sentence."""

    kind: str
    sentence: str
    rows: tuple[int, ...] = ()  # Those that the sentence names.

    def __str__(self) -> str:
        return self.sentence


def diagnose(run: Run) -> list[Finding]:
    """Return the findings for a run of `train`: none, if it is healthy.

    It trains once more, to see whether the run is chaotic. The model does not change.
    """
    if not isinstance(run, Run):
        raise TypeError(f"diagnose takes the result of train, but got {run!r:.40}")
    findings = []
    if run.loss > STUCK_LOSS and (wrong := dataset.wrong_rows(run.outputs, run.rows.columns[-1])):
        wrong = [wrong[k] for k in dataset.sample(len(wrong), WRONG_SAMPLE)]
        findings += [_collision(run, wrong), _saturated(run, wrong)]
    if run.loss > HEALTHY_LOSS:
        findings.append(_oscillating(run) or _unfinished(run))
    return [finding for finding in [*findings, _sensitive(run)] if finding]


def hidden_activations(run: Run, params: list[float], rows: list[int]) -> list[tuple[float, ...]]:
    """The last hidden layer's activations, for each of some rows."""
    X = dataset.split(run.rows)[0].take(rows)
    features = RowFunction(type(run.model).features, run.model, len(X.columns), run.settings.engine)
    return list(zip(*features.columns(params, X), strict=True))


def _numbers(numbers: Sequence[float]) -> str:
    return "(" + ", ".join(f"{x:.3g}" for x in numbers[:4]) + ", ..." * (len(numbers) > 4) + ")"


def _collision(run: Run, wrong: list[int]) -> Finding | None:
    X, Y = dataset.split(run.rows)
    rows = sorted({*wrong, *dataset.sample(len(X), SAMPLE)})
    h = dict(zip(rows, hidden_activations(run, run.params, rows), strict=True))
    spreads = [dataset.mean_and_deviation(column)[1] for column in X.take(rows).columns]
    scaled = {i: [x / spread for x, spread in zip(X[i], spreads, strict=True)] for i in rows}

    def partner(i: int) -> int | None:
        """Rows that are close anyway do not count: there the classes just touch."""
        near = [
            j for j in rows if abs(Y[i] - Y[j]) > 0.5 and math.dist(h[i], h[j]) < SAME_ACTIVATIONS
        ]
        odd = [j for j in near if not 0 < math.dist(scaled[i], scaled[j]) < DIFFERENT_INPUTS]
        return min(odd, key=lambda j: math.dist(h[i], h[j]), default=None)

    pairs = [(i, j) for i in wrong if (j := partner(i)) is not None]
    if len(pairs) < COLLIDING_SHARE * len(wrong):
        return None
    unlike = [(i, j) for i, j in pairs if X[i] != X[j]]
    typical = unlike if 2 * len(unlike) >= len(pairs) else [p for p in pairs if p not in unlike]
    i, j = sorted(min(typical, key=lambda pair: math.dist(h[pair[0]], h[pair[1]])))
    # The numbers of a file have been scaled, so its user would not recognise them.
    a, b = (str(k) if run.model.schema else f"{k} {_numbers(X[k])}" for k in (i, j))
    if X[i] == X[j]:
        return Finding(
            "collision",
            f"Rows {a} and {b} have the same inputs, but the labels {Y[i]:g} and {Y[j]:g}. No "
            "network can tell them apart: check the labels, or add a feature.",
            (i, j),
        )
    pulls = [(run.outputs[k] - Y[k]) / len(X) for k in (i, j)]  # The gradients at the score.
    cancel = "cancel" if abs(sum(pulls)) < 0.2 * max(map(abs, pulls)) else "pull against each other"
    share = f" {len(pairs) / len(wrong):.0%} of the wrong rows collide so." * (len(wrong) > 2)
    return Finding(
        "collision",
        f"Rows {a} and {b} have the labels {Y[i]:g} and {Y[j]:g}, but nearly the same hidden "
        f"activations, {_numbers(h[i])} and {_numbers(h[j])}. Their gradients at the score, "
        f"{pulls[0]:+.2g} and {pulls[1]:+.2g}, {cancel}.{share} Try another seed, or more hidden "
        "units.",
        (i, j),
    )


def _saturated(run: Run, wrong: list[int]) -> Finding | None:
    model, X = run.model, dataset.split(run.rows)[0]

    def slopes(model: MLP, x: list[Value]) -> list[Value]:
        """A unit's slope is the derivative of its activation with respect to its bias."""
        neurons = model.layers[-1].neurons
        biases = [neuron.bias for neuron in neurons]

        def total(variables: list[Value]) -> Value:
            for neuron, bias in zip(neurons, variables, strict=True):
                neuron.bias = bias
            return sum(model.features(x), Value(0.0))

        found: list[Value] = grad(total)(biases)
        total(biases)
        return found

    function = RowFunction(slopes, model, len(X.columns), run.settings.engine)
    columns = function.columns(run.params, X.take(wrong))
    typical = [sorted(map(abs, c))[math.ceil(FLAT_SHARE * len(wrong)) - 1] for c in columns]
    flat = [j for j, slope in enumerate(typical) if slope < FLAT_SLOPE]
    if 2 * len(flat) < len(columns):
        return None
    units = f"unit {flat[0]} is" if len(flat) == 1 else f"units {_numbers(flat)[1:-1]} are"
    return Finding(
        "saturated",
        f"Hidden {units} flat on the rows that are still wrong: the slope there is at most "
        f"{max(typical[j] for j in flat):.2g}, so little gradient reaches the weights that "
        "could mend them. Try another seed, a smaller lr, or smaller inputs.",
    )


def _smaller_lr(run: Run) -> str:
    return "a smaller lr" if callable(run.settings.lr) else f"lr={run.settings.lr / 4:g}"


def _oscillating(run: Run) -> Finding | None:
    losses = [*run.history, run.loss][-max(10, len(run.history) // 4) :]
    least = RISE if run.settings.batch_size is None else BATCH_RISE
    rises = [b - a for a, b in pairwise(losses) if b > a * (1 + least)]
    if len(rises) < RISES:
        return None
    return Finding(
        "oscillating",
        f"The loss jumps up and down: it rose in {len(rises)} of the last {len(losses) - 1} "
        "epochs, "
        f"by up to {max(rises):.2g}. The step is too large: try {_smaller_lr(run)}.",
    )


def _unfinished(run: Run) -> Finding | None:
    if not run.history:
        return Finding("unfinished", f"The loss of {run.loss:.3g} is the start's. Try some epochs.")
    span = math.ceil(len(run.history) / 10)
    fall = run.history[-span] - run.loss
    if run.settings.batch_size and len(run.history) > 1:  # Single epochs are too noisy.
        fall = (sum(run.history[-2 * span : -span]) - sum(run.history[-span:])) / span
    not_slowing = 20 * fall > run.history[0] - run.loss > 0
    if not (fall > FALL * run.loss or not_slowing):
        return None
    return Finding(
        "unfinished",
        f"The loss is still falling: by {fall:.2g}, to {run.loss:.3g}, from epoch "
        f"{len(run.history) - span} to the end. Try more epochs, or a larger lr.",
    )


def _sensitive(run: Run) -> Finding | None:
    nudged = [p * (1 + NUDGE * (-1) ** k) for k, p in enumerate(run.start)]
    try:
        again = Descent(run.model.traced_loss(run.settings.engine), run.rows, run.settings).fit(
            nudged
        )
    except FloatingPointError:
        outcome = "it diverges"
    else:
        outputs = run.model.predictor(dataset.split(run.rows)[0], run.settings.engine)(again.params)
        moved = max(abs(a - b) for a, b in zip(outputs, run.outputs, strict=True))
        if moved <= MOVED:
            return None
        outcome = (
            f"an output moves by {moved:.2g}, and the loss from {run.loss:.6g} to {again.loss:.6g}"
        )
    return Finding(
        "sensitive",
        f"The run is chaotic: from a start that differs in the 16th digit, {outcome}. No other "
        f"program or engine will reproduce it. Try {_smaller_lr(run)}.",
    )
