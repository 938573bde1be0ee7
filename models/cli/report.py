"""The result of `train`, for people and as JSON."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any

from .. import measures
from ..analysis.diagnosis import Finding
from ..tables import dataset
from ..training import Run, Score
from .source import Source

ROWS_SHOWN = 8


def as_json(run: Run, held_out: Score | None, findings: list[Finding]) -> dict[str, Any]:
    def fields(score: Score) -> dict[str, float]:
        measure = run.model.head.measure
        return {"loss": score.loss, measure: score.quality, "baseline": score.baseline}

    test = {"holdout": {"rows": held_out.rows, **fields(held_out)}} if held_out else {}
    found = [finding._asdict() for finding in findings]
    return {**fields(run.score()), "outputs": run.outputs, **test, "findings": found}


def as_text(run: Run, held_out: Score | None, findings: list[Finding], source: Source) -> str:
    lines = [_score(run, run.score(), source)]
    if held_out:
        lines.append(f"held out: {_score(run, held_out, source)}")
    if source.schema and len(source.classes) == 2:
        lines.append(f"label 1 is {source.schema.target} = {source.classes[1]}")
    table = list(_sample(run, source))
    widths = [max(6, *map(len, column)) for column in zip(*table, strict=True)]
    lines += ["", *("  ".join(map(str.rjust, row, widths)) for row in table)]
    for finding in findings:
        text = f"{finding.kind}: {finding.sentence}"
        if source.lines and finding.rows:
            text += f" (They are lines {' and '.join(str(source.lines[i]) for i in finding.rows)}.)"
        lines += ["", textwrap.fill(text, 88, break_on_hyphens=False)]
    return "\n".join(lines)


def _score(run: Run, score: Score, source: Source) -> str:
    if not source.classes:
        return (
            f"rmse {score.quality:.6g} on {score.rows:,} rows (always guessing the mean: "
            f"{score.baseline:.6g})"
        )
    commonest = source.classes[int(measures.blind_guess(run.model.head, run.labels))]
    return (
        f"loss {score.loss:.6g}, accuracy {score.quality:.1%} on {score.rows:,} rows (always "
        f"guessing {commonest:.40}: {score.baseline:.1%})"
    )


def _sample(run: Run, source: Source) -> Iterator[list[str]]:
    """A heading, and some of the rows."""
    classes, many, labels = source.classes, len(source.classes) > 2, run.labels
    answer = ["guess", "probability"] if many else ["output"]
    yield ["row", "label", *answer, *(["line"] if source.lines else [])]
    for i in dataset.sample(len(run.rows), ROWS_SHOWN):
        y, output = labels[i], run.outputs[i]
        if many:
            k = int(run.model.head.guess(output))
            cells = [f"{classes[int(y)]:.24}", f"{classes[k]:.24}", f"{output[k]:.4f}"]
        elif classes:
            cells = [f"{y:g}", f"{output:.4f}"]
        else:
            cells = [f"{round(y, 12):.6g}", f"{output:.6g}"]
        yield [str(i), *cells, *map(str, source.lines[i : i + 1])]
