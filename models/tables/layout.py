"""Where the table is among the rows of a file: its width, its header, and a row of totals."""

from __future__ import annotations

import re
from collections import Counter
from itertools import dropwhile
from typing import NamedTuple

from . import cells

TOTAL = re.compile(
    "(grand |sub)?totals?|all|sum|mean|average"
    "|summe|gesamt|totale|totaal|somme|suma|итого|合[计計]",
    re.IGNORECASE,
)


class Layout(NamedTuple):
    """Rows count from 0. Those above the header, or above the data if it has none, are titles."""

    width: int
    header: int | None
    start: int


def find(rows: list[list[str]], expect_header: bool) -> Layout:
    """Judge the first rows of a file. `expect_header` settles it for a table with no numbers."""
    comments = _end_of_comments(rows)
    plain = rows[comments:]
    widths = list(dropwhile(lambda width: width == 1, map(len, plain))) or [1]  # Below titles.
    width = Counter(reversed(widths)).most_common(1)[0][0]
    full = [row for row in plain if len(row) == width]
    columns = list(zip(*full[len(full) // 2 :], strict=True))
    numeric = [j for j, column in enumerate(columns) if cells.kinds(column).mostly_numbers]
    used = sum(any(map(str.strip, column)) for column in columns)

    def numbers(row: list[str]) -> int:
        return sum(cells.is_number(row[j]) for j in numeric if j < len(row))

    def words(row: list[str]) -> int:
        return sum(cells.is_word(row[j]) for j in numeric if j < len(row))

    def filled(row: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in row[:width])

    def repeats(i: int) -> int:
        """How many cells of a row come again further down, as values do and names do not."""
        later = [row for row in rows[i + 1 :] if len(row) == width]
        return sum(
            any(row[j] == cell for row in later) for j, cell in enumerate(rows[i][:width]) if cell
        )

    def is_header(i: int) -> bool:
        row = rows[i]
        if 2 * filled(row) <= used:
            return False
        if not numeric:
            return expect_header and 2 * repeats(i) < filled(row)
        # One word alone may be a slip in a row of data. Then its label comes again further down.
        return words(row) > numbers(row) + min(1, repeats(i))

    def is_data(row: list[str]) -> bool:
        return len(row) == width and (filled(row) >= used or numbers(row) > 0)

    def fitness(i: int) -> tuple[bool, int, int]:
        """The first of the fullest rows is the header. Of comments it is the last, as in NumPy."""
        return (False, 0, i) if i < comments else (True, filled(rows[i]), -i)

    below = range(comments, len(rows))
    if numeric:
        first = next((i for i in below if 2 * numbers(rows[i]) > len(numeric)), comments + 1)
    else:
        first = next((i for i in below if is_data(rows[i])), comments) + 1
    if headers := [i for i in range(first) if is_header(i)]:
        header = max(headers, key=fitness)
        return Layout(width, header, max(comments, header + 1))
    return Layout(width, None, next((i for i in range(comments, first) if is_data(rows[i])), first))


def _end_of_comments(rows: list[list[str]]) -> int:
    """Where the "#" lines at the top end. If they go on to the last row, they are data."""
    hashed = [row[0].startswith("#") for row in rows]
    start = hashed.index(True) if any(hashed) else 0
    if any(len(row) > 1 for row in rows[:start]):
        return 0
    return next((i for i in range(start, len(rows)) if not hashed[i]), 0)


def is_total(row: list[str], above: list[list[str]]) -> bool:
    """Whether a row has numbers, and starts with a word like "Total" that no row `above` has."""
    j, first = next((j, cell) for j, cell in enumerate(row) if cell.strip())
    return (
        TOTAL.fullmatch(cells.tidy(first).removesuffix(":")) is not None
        and any(map(cells.is_number, row))
        and all(other[j : j + 1] != [first] for other in above)
    )
