"""Reading a CSV file as people save it: find the table in it, and its header if it has one."""

from __future__ import annotations

import csv
import io
import os
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from . import cells

MAX_BYTES = 500_000_000
SAMPLE = 200  # Rows from which the layout is judged.

Row = tuple[int, list[str]]  # The number of a line, and its cells.


class CsvFile:
    """The cells of a file, as text, by column."""

    def __init__(self, path: str) -> None:
        self.path = path
        rows = _rows(path)
        top = list(islice(rows, SAMPLE))
        if not top:
            raise ValueError(f"{path} is empty")
        width = Counter(len(row) for _, row in reversed(top)).most_common(1)[0][0]
        header, start = _layout([row for _, row in top], width)
        self.titles = start - (header is not None)  # Lines above the table.
        self.lines, self.columns = array("q"), [list[str]() for _ in range(width)]
        names = [""] * width if header is None else self._fitted(top[header], width)
        self._fill(chain(top[start:], rows), width)
        if not self.lines:
            raise ValueError(f"{path} has a header, but no rows below it")
        # A separator at the end of every line makes a column that holds nothing.
        while not (names[-1].strip() or any(map(str.strip, self.columns[-1]))):
            del names[-1], self.columns[-1]
        self.header = None if header is None else [cells.tidy(name) for name in names]

    def _fitted(self, row: Row, width: int) -> list[str]:
        line, found = row
        if len(found) < width or any(map(str.strip, found[width:])):
            raise ValueError(
                f"{self.path}, line {line} has {len(found)} cells, but most lines have {width}"
            )
        return found[:width]

    def _fill(self, rows: Iterator[Row], width: int) -> None:
        while chunk := list(islice(rows, 500)):
            self.lines.extend(line for line, _ in chunk)
            fitted = [row[1] if len(row[1]) == width else self._fitted(row, width) for row in chunk]
            for column, more in zip(self.columns, zip(*fitted, strict=True), strict=True):
                column += more

    def name(self, j: int) -> str:
        return self.header[j] if self.header and self.header[j] else f"column {j + 1}"

    def place(self, j: int, row: int | None = None) -> str:
        """Where a column or a cell is, for an error."""
        column = f'column "{self.name(j)}"' if self.header and self.header[j] else self.name(j)
        return (
            f"{self.path}: {column}"
            if row is None
            else f"{self.path}, line {self.lines[row]}, {column}"
        )

    def find(self, wanted: str) -> int:
        """A column by its name, in any letter case, or by its number, counting from 1."""
        names, wanted = [self.name(j) for j in range(len(self.columns))], cells.tidy(wanted)
        found = [j for j, name in enumerate(names) if name == wanted]
        found = found or [j for j, name in enumerate(names) if name.casefold() == wanted.casefold()]
        if len(found) > 1:
            raise ValueError(f'{self.path}: {len(found)} columns are called "{wanted}": rename one')
        if found:
            return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        known = (
            cells.some(names, 12) if self.header else f"numbered 1 to {len(names)}, with no header"
        )
        raise ValueError(f'{self.path} has no column "{wanted}": its columns are {known}')


def _rows(path: str) -> Iterator[Row]:
    """The rows that hold anything."""
    import charset_normalizer
    import clevercsv

    with open(path, "rb") as file:
        content = (
            b""
            if (size := os.fstat(file.fileno()).st_size) > MAX_BYTES
            else file.read(MAX_BYTES + 1)
        )
    if max(size, len(content)) > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "utf_16_le", "cp1252"]
    ).best()
    if match is None or "\0" in str(match):
        raise ValueError(f"{path} is not a text file that can be read: save it as CSV, in UTF-8")
    text = io.StringIO(str(match), newline=None)
    sample = "".join(islice(filter(str.strip, text), 40))[:50_000]
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|", " "])
    if sample and dialect is None:
        raise ValueError(f"{path}: cannot tell what separates the columns")
    text.seek(0)
    reader = csv.reader(
        text,
        delimiter=(dialect and dialect.delimiter) or ",",
        quotechar=(dialect and dialect.quotechar) or '"',
        skipinitialspace=True,
        strict=True,  # Or a quote that is left open would swallow the rows after it.
    )
    line = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {line}: {error}; is a quote left open?") from None


def _layout(rows: list[list[str]], width: int) -> tuple[int | None, int]:
    """Which row is the header, if any, and at which the data starts. Above them may be titles."""
    full = [row for row in rows if len(row) == width]
    numeric = [
        j for j in range(width) if cells.mostly_numbers([row[j] for row in full[len(full) // 2 :]])
    ]

    def numbers(row: list[str]) -> int:
        return sum(cells.is_number(row[j]) for j in numeric if j < len(row))

    def words(row: list[str]) -> int:
        return sum(cells.is_word(row[j]) for j in numeric if j < len(row))

    def is_header(i: int) -> bool:
        row = rows[i]
        # One word alone may be a slip in a row of data. Then its label comes again further down.
        repeated = any(a == b for below in rows[i + 1 :] for a, b in zip(row, below, strict=False))
        wordy = words(row) > numbers(row) + repeated or not numeric
        return wordy and 2 * sum(map(bool, row)) > width

    def is_data(row: list[str]) -> bool:
        return len(row) == width and (all(row) or numbers(row) > 0)

    first = next((i for i, row in enumerate(rows) if 2 * numbers(row) > len(numeric)), 1)
    if headers := [i for i in range(first) if is_header(i)]:
        return headers[-1], headers[-1] + 1
    return None, next((i for i in range(first) if is_data(rows[i])), first)
