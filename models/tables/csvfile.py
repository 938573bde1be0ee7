"""Reading a CSV file as people save it, into columns of text."""

from __future__ import annotations

import contextlib
import csv
import functools
import io
import os
import re
import sys
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import TextIO

from tinygrad_lite.support.words import counted, some

from . import cells, layout

MAX_BYTES = 500_000_000
SEPARATORS = "\t;|, "  # If several fit, the first wins: a comma may be a decimal mark.
TOP = 200  # Rows from which the layout is judged.
CHUNK_ROWS, CHUNK_CELLS = 500, 50_000  # About the most that are separate strings at one time.
SAMPLE = 1000  # About the most cells from which a column is judged.
QUOTED = re.compile(r"\"[^\"]*\"|['\"]")
SPACES = re.compile(r" +")

Row = tuple[int, list[str]]  # The number of a line, and its cells.


class Column:
    """The cells of a column. They are kept joined, since a string for each takes 60 bytes."""

    def __init__(self) -> None:
        self.chunks: list[str] = []
        self.length = 0

    def extend(self, more: Sequence[str]) -> None:
        self.chunks.append("\0".join(more))
        self.length += len(more)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(chunk.split("\0") for chunk in self.chunks)

    def containing(self, text: str) -> Iterator[str]:
        chunks = (chunk.split("\0") for chunk in self.chunks if text in chunk)
        return (cell for chunk in chunks for cell in chunk if text in cell)

    def is_blank(self) -> bool:
        return not any(map(str.strip, self))

    @property
    def first(self) -> str:
        return self.chunks[0].partition("\0")[0]

    @functools.cached_property
    def kinds(self) -> cells.Kinds:
        """Of a sample of cells from all parts of the column."""
        return cells.kinds(islice(self, 0, None, 1 + self.length // SAMPLE))


class CsvFile:
    """The cells of a file, as text, by column. The path "-" is standard input."""

    def __init__(self, path: str, expect_header: bool = True) -> None:
        self.path = "standard input" if path == "-" else path
        self.lines = array("i")  # The line on which each row starts.
        self.empty_lines: list[int] = []  # Rows that hold nothing but separators.
        self.total_lines: list[int] = []  # Rows of totals, at the end.
        text = self._decoded(self._bytes(path))
        self.separator = _separator(text)
        rows = self._rows(text)
        top = list(islice(rows, TOP))
        if not top:
            raise ValueError(f"{self.path} is empty")
        width, header, start = layout.find([row for _, row in top], expect_header)
        self.titles = start if header is None else header  # Lines above the table.
        self.columns = [Column() for _ in range(width)]
        self._fill(chain(top[start:], rows))
        if not self.lines:
            raise ValueError(f"{self.path} has a header, but no rows below it")
        self.empty_lines = [line for line in self.empty_lines if line > top[self.titles][0]]
        names = [""] * width if header is None else self._header(*top[header])
        # A separator at the end of every line makes a column that holds nothing.
        while not names[-1] and self.columns[-1].is_blank():
            del names[-1], self.columns[-1]
        self.header = None if header is None else names
        self.names = [name or f"column {j + 1}" for j, name in enumerate(names)]
        self._names = Names(self.path, self.names)

    def _bytes(self, path: str) -> bytes:
        if path == "-" and sys.stdin is None:
            raise ValueError("standard input is closed")
        with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
            too_large = path != "-" and os.path.getsize(path) > MAX_BYTES
            content = io.BytesIO()
            while not too_large and (block := file.read(2**16)):
                content.write(block)
                too_large = content.tell() > MAX_BYTES
        if too_large:
            raise ValueError(f"{self.path} is larger than the limit of {MAX_BYTES // 10**6} MB")
        return content.getvalue()

    def _decoded(self, content: bytes) -> TextIO:
        import ftfy

        try:
            text = ftfy.guess_bytes(content)[0]
            if "\0" not in text:  # As UTF-8, it takes a quarter of the memory of a StringIO.
                return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8-sig")
        except UnicodeError:
            pass
        raise ValueError(f"{self.path} is not a text file that can be read: save it as CSV UTF-8")

    def _rows(self, text: TextIO) -> Iterator[Row]:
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
            cause = "a quote is left open, or text follows a closing quote"
            if "limit" in str(error):
                cause = f"a cell has more than {csv.field_size_limit():,} characters, the limit"
                cause += ": is a quote left open?" if reader.line_num > line else ""
            raise ValueError(f"{self.path}, line {line}: {cause}") from None

    def _header(self, line: int, row: list[str]) -> list[str]:
        names, width = [cells.tidy(name) for name in row], len(self.columns)
        if names[0] == "#" and len(names) > width:  # NumPy writes its header as a comment.
            del names[0]
        names[0] = names[0].removeprefix("# ")
        while len(names) < width and self.columns[-1].is_blank():
            del self.columns[-1]
            width -= 1
        if len(names) == width - 1:  # R leaves out the name of its column of row names.
            names.insert(0, "")
        return self._fitted(line, names)

    def _fitted(self, line: int, row: list[str]) -> list[str]:
        width = len(self.columns)
        if len(row) < width or any(map(str.strip, row[width:])):
            found = counted(len(row), "cell")
            raise ValueError(
                f"{self.path}, line {line} has {found}, but most lines have {width}: correct "
                "the line, or delete it"
            )
        return row[:width]

    def _fill(self, rows: Iterator[Row]) -> None:
        width = len(self.columns)
        size = min(CHUNK_ROWS, 10 + CHUNK_CELLS // width)
        chunk = list(islice(rows, size))
        while chunk:
            following = list(islice(rows, size))
            if len(following) < size:
                chunk, following = self._without_totals(chunk + following), []
            self.lines.extend(line for line, _ in chunk)
            fitted = [row if len(row) == width else self._fitted(line, row) for line, row in chunk]
            for column, more in zip(self.columns, zip(*fitted, strict=True), strict=True):
                column.extend(more)
            chunk = following

    def _without_totals(self, last: list[Row]) -> list[Row]:
        while len(last) > 2 and layout.is_total(last[-1][1], [row for _, row in last[:-1]]):
            self.total_lines.insert(0, last.pop()[0])
        return last

    def place(self, j: int, row: int | None = None) -> str:
        """Where a column or a cell is, for an error."""
        column = f'column "{self.names[j]}"' if self.header and self.header[j] else self.names[j]
        if row is None:
            return f"{self.path}: {column}"
        first = " (read as data, not as a header)" if row == 0 and not self.header else ""
        return f"{self.path}, line {self.lines[row]}{first}, {column}"

    def find(self, wanted: str) -> int:
        """A column by its name, in any letter case, or by its number, counting from 1."""
        number, count = wanted.strip(), len(self.names)
        if wanted not in self._names and number.isdecimal() and 1 <= int(number) <= count:
            return int(number) - 1
        if wanted not in self._names and not self.header:
            raise ValueError(
                f'{self.path} has no column "{wanted}": it has no header, so its columns are '
                f"numbered 1 to {count}"
            )
        return self._names.find(wanted)

    def decimal_mark(self, used: Sequence[int], usual: str = "") -> str:
        """The decimal mark, or "" if the file leaves it open. The columns in use are asked first.

        `usual` is the mark of the file that a model was trained on.
        """
        for group in (used, range(len(self.columns))):
            columns = [self.columns[j] for j in group if self.columns[j].kinds.mostly_numbers]
            marks = [
                mark
                for mark in ".,"
                if any(cells.proves(cell, mark) for c in columns for cell in c.containing(mark))
            ]
            if marks:
                return marks[0] if len(marks) == 1 else ""
        if self.separator in ", ":
            commas = (cell for j in used for cell in self.columns[j].containing(","))
            return "" if any(map(cells.is_number, commas)) else "."
        # Tabs and semicolons come from lands where 1.020 may be 1020, so a point needs proof.
        return "," if usual == "," else ""

    def numbers(self, j: int, decimal: str) -> array[float]:
        """A column as floats, with NaN for a gap."""
        found = array("d")
        try:
            found.extend(cells.number(cell, decimal) for cell in self.columns[j])
        except ValueError as error:
            raise ValueError(f"{self.place(j, len(found))}: {error}") from None
        return found


class Names:
    """The names of a table's columns. Letter case counts only where it tells two of them apart."""

    def __init__(self, table: str, names: list[str]) -> None:
        self.table, self.names = table, [cells.tidy(name) for name in names]
        self.places: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            self.places.setdefault(name.casefold(), []).append(j)

    def __contains__(self, wanted: str) -> bool:
        return cells.tidy(wanted).casefold() in self.places

    def find(self, wanted: str) -> int:
        wanted = cells.tidy(wanted)
        if wanted not in self:
            known = some(self.names, 12)
            raise ValueError(f'{self.table} has no column "{wanted}": its columns are {known}')
        alike = self.places[wanted.casefold()]
        found = [j for j in alike if self.names[j] == wanted] or alike
        if len(found) > 1:
            raise ValueError(
                f'{self.table}: {len(found)} columns are called "{wanted}": rename one'
            )
        return found[0]


def _separator(text: TextIO) -> str:
    """Each pair of lines has a vote, so that titles and faulty lines cannot decide it."""
    top = QUOTED.sub("x", "".join(islice(filter(str.strip, text), TOP)))
    text.seek(0)
    lines = [SPACES.sub(" ", line.strip(" ")) for line in top.split("\n") if line]
    lines = [line for line in lines if not line.startswith("#")] or lines
    sniffer, votes = csv.Sniffer(), Counter[str]()
    sniffer.preferred = list(SEPARATORS)
    for sample in list(map("\n".join, pairwise(lines))) or lines:
        with contextlib.suppress(csv.Error):
            votes[sniffer.sniff(sample, SEPARATORS).delimiter] += 1
    return max(SEPARATORS, key=votes.__getitem__) if votes else ","
