"""Counts and lists, as they are written in a sentence."""

from collections.abc import Sequence


def counted(count: int, one: str, many: str = "") -> str:
    """Such as "1 row" or "2,000 rows". `many` is a plural that does not just add an "s"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def some(items: Sequence[object], most: int = 6, longest: int = 40) -> str:
    """The first few items, each cut to `longest` characters: "a, b and 7 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(str(item)[:longest] for item in items[:most]) + more
