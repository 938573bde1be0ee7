"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import os
from collections.abc import Collection

PathLike = str | os.PathLike[str]


def write(path: PathLike, content: bytes) -> None:
    """Write beside the file, then take its place in one step."""
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device is not replaced.
        with open(path, "wb") as stream:
            stream.write(content)
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def format_of(path: PathLike, formats: Collection[str]) -> str:
    """The file's ending, which must be one of `formats`."""
    ending = os.path.splitext(path)[1][1:].lower()
    if ending not in formats:
        choices = ", ".join(f".{name}" for name in formats)
        raise ValueError(f"{os.fspath(path)}: the name must end in one of {choices}")
    return ending
