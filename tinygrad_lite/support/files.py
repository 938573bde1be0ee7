"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import stat
from collections.abc import Collection, Iterator
from typing import BinaryIO

PathLike = str | os.PathLike[str]

STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}
NUMBERED_STREAM = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")


def write(path: PathLike, content: bytes) -> None:
    """Write beside the file, then take its place in one step. A stream is written to instead."""
    with _errors_name(path):
        if (stream := _stream(path)) is not None:
            with open(stream, "wb", closefd=isinstance(stream, str)) as file:
                file.write(content)
            return
        target = os.path.realpath(path)
        with _draft(target) as draft:
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()
            if os.path.exists(target):
                os.chmod(draft.name, os.stat(target).st_mode)
            os.replace(draft.name, target)


def check_writable(path: PathLike) -> None:
    """Raise the error that `write` would, so that long work need not be done in vain."""
    with _errors_name(path):
        stream = _stream(path)
        if stream is None:
            with _draft(os.path.realpath(path)):
                pass
        elif isinstance(stream, int):
            os.write(stream, b"")


def _stream(path: PathLike) -> int | str | None:
    """What to open, if `path` is a pipe, a device or a stream that is open already.

    Behind /dev/stdout there may be an ordinary file that the shell is appending to.
    """
    name = os.fspath(path)
    if numbered := NUMBERED_STREAM.fullmatch(name):
        return int(numbered[1])
    if name in STANDARD_STREAMS:
        return STANDARD_STREAMS[name]
    if os.path.isdir(name or ".") or not os.path.basename(name):
        raise OSError(errno.EISDIR, "it is a folder")
    return name if os.path.exists(name) and not os.path.isfile(name) else None


@contextlib.contextmanager
def _draft(target: str) -> Iterator[BinaryIO]:
    """A new file beside `target`. It is removed afterwards, unless it was renamed."""
    folder = os.path.dirname(target)
    if not os.path.isdir(folder):
        raise OSError(errno.ENOENT, "its folder does not exist")
    with contextlib.suppress(FileNotFoundError):
        # Renaming ignores the old file's permissions, and so does `access` for an administrator.
        if not (os.stat(target).st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise OSError(errno.EACCES, "it is read-only")
    name = os.path.join(folder, f".{os.urandom(6).hex()}.part")
    try:
        with open(name, "xb") as file:
            yield file
    finally:
        if os.path.exists(name):
            os.remove(name)


@contextlib.contextmanager
def _errors_name(path: PathLike) -> Iterator[None]:
    """Make an error name the user's file, and not the draft."""
    try:
        yield
    except OSError as error:
        reason = f"cannot be written: {error.strerror}"
        raise OSError(error.errno, reason, os.fspath(path)) from None


def format_of(path: PathLike, formats: Collection[str]) -> str:
    """The file's ending, which must be one of `formats`."""
    ending = os.path.splitext(path)[1][1:].lower()
    if ending not in formats:
        choices = ", ".join(f".{name}" for name in formats)
        raise ValueError(f"{os.fspath(path)}: the name must end in one of {choices}")
    return ending
