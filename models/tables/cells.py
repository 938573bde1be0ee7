"""What the text of a cell means: a number, a missing value or a word."""

from __future__ import annotations

import math
import re
import unicodedata
from array import array
from collections.abc import Iterable

MISSING_LABEL = {"", "?", "na", "n/a", "#n/a", "nan", "null"}
MISSING = MISSING_LABEL | {"-", "--", "–", "—", ".", "none"}  # These could be the name of a class.


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


STYLES = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # By their decimal mark.


def tidy(cell: str) -> str:
    """The text on one line, with single spaces and one spelling of each accent."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("−", "-").split())


def _marks_that_fit(text: str) -> list[str]:
    """The decimal marks with which a tidy text is a number."""
    return [mark for mark, style in STYLES.items() if style.fullmatch(text)]


def is_number(cell: str) -> bool:
    return bool(_marks_that_fit(tidy(cell)))


def is_word(cell: str) -> bool:
    return tidy(cell).lower() not in MISSING and not is_number(cell)


def mostly_numbers(column: list[str]) -> bool:
    """Whether a column is numeric: at least half of its cells, of those that are filled."""
    some = column[:: 1 + len(column) // 1000]
    return sum(map(is_number, some)) >= max(1, sum(map(is_word, some)))


def plain_numbers(column: list[str]) -> array[float] | None:
    """The column as floats, if it is all finite numbers in Python's spelling."""
    try:
        numbers = array("d", map(float, column))
    except ValueError:
        return None
    return numbers if math.isfinite(sum(numbers)) and "_" not in "".join(column) else None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell proves to be decimal: 1,5 does, and 1,500 does not."""
    fits = (_marks_that_fit(tidy(cell)) for cell in cells)
    return {marks[0] for marks in fits if len(marks) == 1}


def number(cell: str, marks: set[str]) -> float:
    """The number in a cell, or NaN if it is missing. `marks` are the file's decimal marks."""
    text = tidy(cell)
    if text.lower() in MISSING:
        return math.nan
    readings = {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
        for mark in _marks_that_fit(text)
    }
    if not readings or not all(map(math.isfinite, readings.values())):
        raise ValueError(
            f'"{text:.40}" is not a {"finite " * bool(readings)}number: mend it, or leave the cell '
            "empty"
        )
    if len(marks) == 1 and len(readings) == 2:
        return readings[next(iter(marks))]
    if len(set(readings.values())) == 2 and ("," in text or marks):
        raise ValueError(
            f'"{text}" could be {readings["."]:g} or {readings[","]:g}: save the file with decimal '
            "points, and no separator of thousands"
        )
    return next(iter(readings.values()))


def some(names: list[str], most: int = 6) -> str:
    return ", ".join(f"{name:.40}" for name in names[:most]) + ", ..." * (len(names) > most)
