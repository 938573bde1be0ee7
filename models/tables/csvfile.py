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
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
SAMPLE = 200  # Rows from which the layout is judged.

Row = tuple[int, list[str]]  # The number of a line, and its cells.


class CsvFile:
    """The cells of a file, as text, by column."""

    def __init__(self, path: str) -> None:
        self.path = path
        text = _text(path)
        self.separator = _separator(text)
        self.empty_lines: list[int] = []  # Rows that hold nothing but separators.
        rows = self._rows(text)
        top = list(islice(rows, SAMPLE))
        if not top:
            raise ValueError(f"{path} is empty")
        width = Counter(len(row) for _, row in reversed(top)).most_common(1)[0][0]
        header, start = _layout([row for _, row in top], width)
        self.titles = start if header is None else header  # Lines above the table.
        self.lines, self.columns = array("q"), [list[str]() for _ in range(width)]
        self._fill(chain(top[start:], rows), width)
        if not self.lines:
            raise ValueError(f"{path} has a header, but no rows below it")
        table_start = self.lines[0] if header is None else top[header][0]
        self.empty_lines = [line for line in self.empty_lines if line > table_start]
        names = [""] * width if header is None else self._header(*top[header])
        # A separator at the end of every line makes a column that holds nothing.
        while not (names[-1] or any(map(str.strip, self.columns[-1]))):
            del names[-1], self.columns[-1]
        self.header = None if header is None else names
        self.names = [name or f"column {j + 1}" for j, name in enumerate(names)]
        self._places: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            self._places.setdefault(name, []).append(j)

    def _rows(self, text: io.StringIO) -> Iterator[Row]:
        """The rows that hold anything."""
        lines = (f"{line.strip()}\n" for line in text) if self.separator == " " else text
        # Strict, or a quote that is left open would swallow the rows after it.
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for row in reader:
                if "".join(row).strip():
                    yield line, row
                elif len(row) > 1:
                    self.empty_lines.append(line)
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(
                f"{self.path}, line {line}: a quote is left open, or text follows it ({error})"
            ) from None

    def _header(self, line: int, row: list[str]) -> list[str]:
        names, width = [cells.tidy(name) for name in row], len(self.columns)
        if names[0] == "#" and len(names) > width:  # NumPy writes its header as a comment.
            del names[0]
        names[0] = names[0].removeprefix("# ")
        if len(names) == width - 1:  # R leaves out the name of its column of row names.
            names.insert(0 if any(map(str.strip, self.columns[-1])) else width, "")
        return self._fitted((line, names), width)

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

    def place(self, j: int, row: int | None = None) -> str:
        """Where a column or a cell is, for an error."""
        column = f'column "{self.names[j]}"' if self.header and self.header[j] else self.names[j]
        first = " (read as data, not as a header)" if row == 0 and not self.header else ""
        return (
            f"{self.path}: {column}"
            if row is None
            else f"{self.path}, line {self.lines[row]}{first}, {column}"
        )

    def find(self, wanted: str) -> int:
        """A column by its name, in any letter case, or by its number, counting from 1."""
        names, wanted = self.names, cells.tidy(wanted)
        found = self._places.get(wanted)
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


def _text(path: str) -> io.StringIO:
    import charset_normalizer

    with open(path, "rb") as file:
        too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
        if too_large or len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    match = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS).best()
    if match is None or "\0" in str(match):
        raise ValueError(f"{path} is not a text file that can be read: save it as CSV, in UTF-8")
    return io.StringIO(str(match), newline=None)


def _separator(text: io.StringIO) -> str:
    import clevercsv

    lines = list(islice(filter(str.strip, text), SAMPLE))
    text.seek(0)
    sample = "".join(lines[-40:])[:50_000]  # Far enough down to be below any titles.
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|", " "])
    return (dialect and dialect.delimiter) or ","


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
        header = max(headers, key=lambda i: min(width, sum(map(bool, rows[i]))))  # The first such.
        return header, header + 1
    return None, next((i for i in range(first) if is_data(rows[i])), first)
