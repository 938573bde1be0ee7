"""What each column of a file is good for: a numeric or a text feature, the label, or nothing."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import count

from tinygrad_lite.support.words import some

from . import cells
from .csvfile import Column, CsvFile

# docs/tables.md states each rule.
STRAY_WORDS, STRAY_SHARE = 2, 0.05
FEW_VALUES, MAX_VALUES = 50, 1000
FEW_WHOLE_NUMBERS, MAX_CLASSES = 10, 100
ENOUGH_ROWS = 20  # In fewer, a pattern may be chance.
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|#|index|unnamed: 0)|.*[a-z]I[dD]")


def is_numeric(column: Column) -> bool:
    """A few words among numbers are slips, which reading will refuse. More make the column text."""
    numbers, words = column.kinds
    most_words = max(STRAY_WORDS, STRAY_SHARE * (numbers + words))
    return column.kinds.mostly_numbers and words <= most_words


def values(column: Iterable[str], most: int) -> list[str]:
    """The different values in sorted order, each as it is first spelled. It stops past `most`."""
    found: dict[cells.Key, str] = {}
    for cell in column:
        if (key := cells.key(cell)) and key not in found:
            found[key] = cells.tidy(cell)
            if len(found) > most:
                break
    return [found[key] for key in sorted(found)]


def choose(file: CsvFile, label: int | None) -> tuple[list[int], dict[int, str]]:
    """The features, and for each column that is left out, the reason."""
    others = [j for j in range(len(file.columns)) if j != label]
    reasons = {j: reason for j in others if (reason := _useless(file, j))}
    counting = [j for j in others if j not in reasons and _counts_rows(file, j)]
    if len(reasons) + len(counting) < len(others):  # Alone, it is the x of a curve.
        reasons |= dict.fromkeys(counting, "row numbers")
    return [j for j in others if j not in reasons], dict(sorted(reasons.items()))


def is_id(file: CsvFile, j: int) -> bool:
    """By its name. pandas and R give none to their first column, which numbers the rows."""
    unnamed_first = j == 0 and file.header is not None and not file.header[0]
    return unnamed_first or ID_NAME.fullmatch(file.names[j]) is not None


def _useless(file: CsvFile, j: int) -> str | None:
    column = file.columns[j]
    if is_id(file, j):
        return "an ID"
    if is_numeric(column):
        return None
    found = len(values(column, FEW_VALUES))
    if found < 2:
        return "one value" if found else "empty"
    if found > FEW_VALUES or 2 * found > sum(key is not None for key in map(cells.key, column)):
        if column.kinds.mostly_numbers:
            word = next(filter(cells.is_word, column))
            return f'numbers mixed with text, such as "{cells.tidy(word):.20}"'
        return "text with many values"
    return None


def _counts_rows(file: CsvFile, j: int) -> bool:
    column = file.columns[j]
    first = cells.key(column.first)
    if len(file.lines) < ENOUGH_ROWS or not first or not first[0].is_integer():
        return False
    pairs = zip(column, count(int(first[0])), strict=False)
    return all(cell == str(n) or cells.key(cell) == (n, "") for cell, n in pairs)


def is_regression(file: CsvFile, j: int, decimal: str) -> bool:
    """Whether a label holds amounts: more than two numbers, and not just a few whole ones."""
    column = file.columns[j]
    found = values(column, FEW_WHOLE_NUMBERS + len(cells.GAPS_AMONG_NUMBERS))
    if len(found) <= 2 or not is_numeric(column):
        return False
    numbers: set[float] = set()
    for y in file.numbers(j, decimal):
        if not math.isnan(y) and len(numbers) <= FEW_WHOLE_NUMBERS:
            numbers.add(y)
    whole = all(y.is_integer() for y in numbers)
    return len(numbers) > (FEW_WHOLE_NUMBERS if whole else 2)


def classes(file: CsvFile, j: int, positive: str | None) -> list[str]:
    """The names of a label's classes, in the order of their numbers."""
    column = file.columns[j]
    names = values(column, MAX_CLASSES if positive is None else len(file.lines))
    if len(names) > 2 and is_numeric(column):
        file.numbers(j, ".")  # Refuses a stray word.
        names = list(filter(cells.is_number, names))
    if len(names) < 2:
        found = f"only {names[0]:.40}" if names else "none"
        raise ValueError(
            f"{file.place(j)} needs two classes, but has {found}: choose the label with --target"
        )
    if not file.header and len(names) > 2 and len(file.lines) >= ENOUGH_ROWS:
        first = cells.tidy(column.first)
        if cells.is_word(first) and Counter(map(cells.key, column))[cells.key(first)] == 1:
            raise ValueError(
                f'{file.place(j, 0)}: no other row has the class "{first:.40}": start '
                "the file with a header whose names are words"
            )
    if positive is None:
        if len(names) > MAX_CLASSES:
            raise ValueError(
                f"{file.place(j)} has more than {MAX_CLASSES} classes, which is the limit: choose "
                "one of them with --positive, or another label with --target"
            )
        return names
    chosen = [name for name in names if cells.key(name) == cells.key(positive)]
    if not chosen:
        raise ValueError(f'{file.place(j)} has no class "{positive}": it has {some(names)}')
    rest = [name for name in names if name not in chosen]
    return [rest[0] if len(rest) == 1 else f"not {chosen[0]}", chosen[0]]
