"""diagnose: say in plain sentences why a run ended where it did, and what to try."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tinygrad_lite.support.words import some
from tinygrad_lite.training import Descent

from .. import measures, training
from ..tables import dataset, raw
from ..training import Run, Score
from . import probes

# docs/diagnosis.md says what each threshold means.
HEALTHY_LOSS, STUCK_LOSS = 0.05, 0.1
SAMPLE = 1000  # Rows that are looked at,
WRONG_SAMPLE = 100  # and wrong rows that are looked at closely.
SAME_ACTIVATIONS, DIFFERENT_INPUTS, COLLIDING_SHARE = 0.1, 1.0, 0.25
FLAT_SLOPE, FLAT_SHARE = 0.1, 0.9
VANISHED = 1e-3
GAP, STANDARD_ERRORS = 0.05, 2
LOSS_GAP, LOSS_GAP_SHARE, ENOUGH_ROWS = 0.15, 0.25, 50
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


def diagnose(run: Run, held_out: tuple[Any, Any] | None = None) -> list[Finding]:
    """Return the findings for a run of `train`, causes first. A healthy run has none.

    `held_out` is an `(X, Y)` that the run did not see. Only with it can overfitting be found.
    It trains once more, to see whether the run is chaotic. The model does not change.
    """
    if not isinstance(run, Run):
        raise TypeError(f"diagnose takes the result of train, but got {run!r:.40}")
    if held_out is None:
        return findings(run, None)
    if not (isinstance(held_out, (tuple, list)) and len(held_out) == 2):
        raise TypeError(f"held_out must be a pair (X, Y), but is {held_out!r:.40}")
    return findings(run, run.score(raw.labelled(run.model, *held_out)))


def findings(run: Run, held_out: Score | None) -> list[Finding]:
    """A cause that explains the rest stands alone: advice about its symptoms would mislead."""
    head, labels = run.model.head, run.labels
    loss = run.loss / measures.spread(head, run.rows.columns[-1]) ** 2
    oscillating = _oscillating(run) if loss > HEALTHY_LOSS else None
    cause = _overfit(run, held_out) if held_out else None
    if not cause and loss > STUCK_LOSS:
        cause = _symmetric(run) or _dead(run) or _vanishing(run)
    found = [oscillating, cause]
    is_unexplained = not cause and loss > STUCK_LOSS
    if is_unexplained and (wrong := measures.wrong_rows(head, run.outputs, labels)):
        wrong = [wrong[k] for k in dataset.sample(len(wrong), WRONG_SAMPLE)]
        found += [_collision(run, wrong), _saturated(run, wrong)]
    if not (cause or oscillating) and loss > HEALTHY_LOSS:
        found.append(_unfinished(run))
    return [finding for finding in [*found, _sensitive(run)] if finding]


def _overfit(run: Run, test: Score) -> Finding | None:
    """A gap between the two results counts only if chance is unlikely to have made it."""
    own = run.score()
    chance = STANDARD_ERRORS * math.sqrt(1 / own.rows + 1 / test.rows)
    if run.model.head.classes:
        both = (own.quality * own.rows + test.quality * test.rows) / (own.rows + test.rows)
        found = own.quality - test.quality > max(GAP, chance * math.sqrt(both * (1 - both)))
        if test.rows >= ENOUGH_ROWS:  # Being too sure shows in the loss before the accuracy.
            found |= test.loss - own.loss > max(LOSS_GAP, LOSS_GAP_SHARE * own.loss)
        a, b = (f"{s.quality:.0%} and the loss {s.loss:.2g}" for s in (own, test))
        result = f"the accuracy is {a}, but on the held-out ones it is {b}"
    else:  # The log of an rmse varies by about 1 / sqrt(2 * rows).
        beyond_chance = test.quality > own.quality * math.exp(chance / math.sqrt(2))
        found = beyond_chance and test.quality**2 - own.quality**2 > GAP * own.baseline**2
        result = f"the rmse is {own.quality:.3g}, but on the held-out ones {test.quality:.3g}"
    if not found:
        return None
    return Finding(
        "overfit",
        f"On the training rows {result}. The network has learned details that hold for its own "
        f"rows only. Try weight_decay={3 * run.settings.weight_decay or 0.01:g}, fewer hidden "
        "units, or more rows.",
    )


def _layer_name(run: Run, i: int) -> str:
    return "the hidden layer" if len(run.model.layers) == 1 else f"hidden layer {i + 1}"


def _symmetric(run: Run) -> Finding | None:
    place = {id(p): k for k, p in enumerate(run.model.parameters())}
    for i, layer in enumerate(run.model.layers):
        units = [[place[id(p)] for p in neuron.parameters()] for neuron in layer.neurons]
        kinds = {tuple((run.start[k], round(run.params[k], 6)) for k in unit) for unit in units}
        if 2 * len(kinds) <= len(units):
            return Finding(
                "symmetric",
                f"The units of {_layer_name(run, i)} started with equal weights, so they got "
                f"equal gradients and are still copies: its {len(units)} units do the work of "
                f"{len(kinds)}. Try random starting weights, as a new MLP has.",
            )
    return None


def _dead(run: Run) -> Finding | None:
    outputs, slopes = probes.slopes(run, dataset.sample(len(run.rows), SAMPLE))
    for i, layer in enumerate(zip(outputs, slopes, strict=True)):
        dead = [not any(output) and not any(slope) for output, slope in zip(*layer, strict=True)]
        if 2 * sum(dead) >= len(dead):
            return Finding(
                "dead",
                f"In {_layer_name(run, i)}, {sum(dead)} of the {len(dead)} units are off on every "
                "row. Their output and their slope are 0, so no gradient can turn them on again. "
                f"Start again with tanh, another seed or {_smaller_lr(run)}.",
            )
    return None


def _vanishing(run: Run) -> Finding | None:
    if len(run.model.layers) < 3:
        return None
    layers = probes.gradients(run, dataset.sample(len(run.rows), SAMPLE))
    first, *_, last = (max(math.hypot(*unit) for unit in layer) for layer in layers)
    if not first < VANISHED * last:
        return None
    return Finding(
        "vanishing",
        f"The gradient fades on its way back: in the first of the {len(layers)} hidden layers it "
        f"is {first / last:.1g} times that in the last, so the early layers hardly learn. Try "
        "fewer layers, or tanh, which is four times as steep as a sigmoid.",
    )


def _numbers(numbers: Sequence[float]) -> str:
    more = ", ..." if len(numbers) > 4 else ""
    return f"({', '.join(f'{x:.3g}' for x in numbers[:4])}{more})"


def _collision(run: Run, wrong: list[int]) -> Finding | None:
    X, Y, head = dataset.split(run.rows)[0], run.labels, run.model.head
    apart = 0.5 if head.classes else 2 * measures.spread(head, Y)  # Labels that differ by more.
    rows = sorted({*wrong, *dataset.sample(len(X), SAMPLE)})
    h = dict(zip(rows, probes.activations(run, rows, run.params), strict=True))
    spreads = [dataset.mean_and_deviation(column)[1] for column in X.take(rows).columns]
    scaled = {i: [x / spread for x, spread in zip(X[i], spreads, strict=True)] for i in rows}

    def partner(i: int) -> int | None:
        """Rows that are close anyway do not count: there the classes just touch."""
        near = [
            j for j in rows if abs(Y[i] - Y[j]) > apart and math.dist(h[i], h[j]) < SAME_ACTIVATIONS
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
    named = head.classes > 2 and run.model.schema and run.model.schema.classes
    labels = " and ".join(named[int(Y[k])] if named else f"{Y[k]:g}" for k in (i, j))
    if X[i] == X[j]:
        return Finding(
            "collision",
            f"Rows {a} and {b} have the same inputs, but the labels {labels}. No "
            "network can tell them apart: check the labels, or add a feature.",
            (i, j),
        )
    pull = ""
    if head.classes == 2:
        pulls = [(run.outputs[k] - Y[k]) / len(X) for k in (i, j)]  # The gradients at the score.
        cancel = abs(sum(pulls)) < 0.2 * max(map(abs, pulls))
        verb = "cancel" if cancel else "pull against each other"
        pull = f" Their gradients at the score, {pulls[0]:+.2g} and {pulls[1]:+.2g}, {verb}."
    share = ""
    if len(wrong) > 2:
        share = f" This holds for {len(pairs) / len(wrong):.0%} of the wrong rows."
    return Finding(
        "collision",
        f"Rows {a} and {b} have the labels {labels}, but nearly the same hidden activations, "
        f"{_numbers(h[i])} and {_numbers(h[j])}.{pull}{share} Try another seed, or more hidden "
        "units.",
        (i, j),
    )


def _saturated(run: Run, wrong: list[int]) -> Finding | None:
    slopes = probes.slopes(run, wrong)[1][-1]
    typical = [sorted(map(abs, unit))[math.ceil(FLAT_SHARE * len(wrong)) - 1] for unit in slopes]
    flat = [j for j, slope in enumerate(typical) if slope < FLAT_SLOPE]
    if 2 * len(flat) < len(slopes):
        return None
    names = some(flat, 4)
    units = f"unit {names} is" if len(flat) == 1 else f"units {names} are"
    return Finding(
        "saturated",
        f"Hidden {units} flat on the rows that are still wrong: the slope there is at most "
        f"{max(typical[j] for j in flat):.2g}, so little gradient reaches the weights that "
        "could fix them. Try another seed, a smaller lr, or smaller inputs.",
    )


def _smaller_lr(run: Run, factor: int = 4) -> str:
    return "a smaller lr" if callable(run.settings.lr) else f"lr={run.settings.lr / factor:g}"


def _oscillating(run: Run) -> Finding | None:
    losses = [*run.history, run.loss][-max(10, len(run.history) // 4) :]
    least = RISE if run.settings.batch_size is None else BATCH_RISE
    rises = [b - a for a, b in pairwise(losses) if b > a * (1 + least)]
    if len(rises) < RISES:
        return None
    return Finding(
        "oscillating",
        f"The loss jumps up and down: it rose in {len(rises)} of the last {len(losses) - 1} "
        f"epochs, by up to {max(rises):.2g}. The step is too large: try {_smaller_lr(run)}.",
    )


def _unfinished(run: Run) -> Finding | None:
    if not run.history:
        return Finding("unfinished", f"No epoch was run, so the loss is still {run.loss:.3g}.")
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
    model, engine = run.model, run.settings.engine
    try:
        again = Descent(training.traced_loss(model, engine), run.rows, run.settings).fit(nudged)
    except FloatingPointError:
        outcome = "it diverges"
    else:
        outputs = training.predictor(model, dataset.split(run.rows)[0], engine)(again.params)
        pairs = zip(outputs, run.outputs, strict=True)
        moved = max(math.dist(a, b) if isinstance(a, list) else abs(a - b) for a, b in pairs)
        if moved <= MOVED * measures.spread(model.head, run.labels):
            return None
        outcome = (
            f"an output moves by {moved:.2g}, and the loss from {run.loss:.6g} to {again.loss:.6g}"
        )
    return Finding(
        "sensitive",
        f"The run is chaotic: from a start that differs in the 16th digit, {outcome}. No other "
        f"program or engine will reproduce it. Try {_smaller_lr(run, 10)}.",
    )
