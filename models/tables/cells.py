"""What the text of a cell means: a number, a gap or a word."""

from __future__ import annotations

import functools
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

GAPS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}
GAPS_AMONG_NUMBERS = GAPS | {"-", "--", "–", "—", ".", "none"}  # Among words, these are words.
TRUTH = {"false": "0", "true": "1"}
UNIT = re.compile(r"^([+-]?)[$€£¥₹] ?| ?[$€£¥₹%]$")
POINT_CURRENCY = re.compile(r"[$£¥₹]")  # Written with a decimal point, so $1,200 is 1200.


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}  # By decimal mark.
SEPARATORS = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}

Key = tuple[float, str]


def tidy(cell: str) -> str:
    """The text on one line, with single spaces and one spelling of each accent."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("−", "-").split())


@functools.lru_cache(10_000)
def readings(cell: str) -> dict[str, float]:
    """The number in a cell, for each decimal mark with which it is one."""
    text = tidy(cell)
    text = TRUTH.get(text.lower()) or UNIT.sub(r"\1", text, count=1)
    found = {
        mark: float(text.translate(SEPARATORS[mark]))
        for mark, pattern in NUMBER.items()
        if pattern.fullmatch(text)
    }
    if "." in found and "," in text and POINT_CURRENCY.search(cell):
        return {".": found["."]}
    return found


def is_number(cell: str) -> bool:
    return bool(NUMBER["."].fullmatch(cell) or readings(cell))  # The first test is quicker.


def is_word(cell: str) -> bool:
    return not is_number(cell) and tidy(cell).lower() not in GAPS_AMONG_NUMBERS


class Kinds(NamedTuple):
    """How many of some cells are numbers, and how many are words. The rest are gaps."""

    numbers: int
    words: int

    @property
    def mostly_numbers(self) -> bool:
        return self.numbers >= max(1, self.words)


def kinds(column: Iterable[str]) -> Kinds:
    found = list(column)
    others = [cell for cell in found if not is_number(cell)]
    return Kinds(len(found) - len(others), sum(map(is_word, others)))


def proves(cell: str, mark: str) -> bool:
    """Whether a cell shows that `mark` is the decimal mark: 1,5 does, and 1,500 does not."""
    return list(readings(cell)) == [mark]


def number(cell: str, decimal: str) -> float:
    """The number in a cell, or NaN for a gap. `decimal` is the mark, or "" if it is not known."""
    if decimal == "." or "." not in cell:  # Most cells are spelled as in Python, which is quick.
        try:
            if math.isfinite(x := float(cell)) and "_" not in cell:
                return x
        except ValueError:
            pass
    found = readings(cell)
    if not found:
        if not is_word(cell):
            return math.nan
        raise ValueError(f'"{tidy(cell):.40}" is not a number: correct it, or leave the cell empty')
    if not decimal and len(set(found.values())) == 2:
        raise ValueError(
            f'"{tidy(cell)}" could be {found["."]:g} or {found[","]:g}: say which mark is the '
            "decimal one, with --decimal point or --decimal comma"
        )
    x = found[decimal] if decimal in found else next(iter(found.values()))
    if not math.isfinite(x):
        raise ValueError(
            f'"{tidy(cell):.40}" is not a finite number: correct it, or leave the cell empty'
        )
    return x


@functools.lru_cache(10_000)
def key(cell: str) -> Key | None:
    """What makes two cells one value, and sorts them: "Yes" is "yes", and "1.0" is "1".

    A gap has no key.
    """
    if found := readings(cell):
        return next(iter(found.values())), ""
    text = unicodedata.normalize("NFKC", tidy(cell)).casefold()
    return None if text in GAPS else (math.inf, text)
