"""Results go to stdout and remarks to stderr. Either one may be closed, or full."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import sys
from typing import TextIO


def prepare() -> None:
    """What goes into a file or a pipe is UTF-8, like our other files, on Windows too."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def result(text: object) -> None:
    if sys.stdout is None:
        raise OSError(errno.EBADF, "it is closed, so the result cannot be printed", "stdout")
    try:
        print(text, flush=True)
    except OSError as error:
        _discard(sys.stdout)
        raise OSError(error.errno, error.strerror, "stdout") from None


def remark(text: str) -> None:
    """A remark that cannot be shown is dropped: it must not end up among the results."""
    try:
        if sys.stderr is not None:
            print(text, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Or Python would try again at exit, and complain."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
