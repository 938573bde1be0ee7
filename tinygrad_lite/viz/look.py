"""How things look: numbers and labels as text, the room that text needs, and colours."""

from __future__ import annotations

import functools
import math
import unicodedata
from collections.abc import Iterable

FONT_SIZE = 14  # Points, for all text.
LONGEST_LABEL = 32  # Characters.

INK, MUTED, LINE, PAPER = "#1a1a1a", "#555555", "#666666", "#ffffff"
PANELS = ("#f4f4f4", "#e6e6e6")  # Open scopes, by depth in turn.
LIT = "#7b2fbe"
# Orange and blue stay apart under every common colour blindness, and the sign is printed as well.
POSITIVE, NEGATIVE, ALARM = (253, 174, 82), (128, 188, 224), "#8e0152"
STRENGTH = (120, 198, 150)  # Green, for a size with no sign.
DECADES = 3  # A gradient this many powers of ten below the largest is palest.


@functools.lru_cache(maxsize=4096)  # A page writes each number in many cells and steps.
def typed(x: float, precision: int = 4) -> str:
    """A number in significant digits: 0.7071, 12345, -4.5e-7."""
    if math.isnan(x):
        return "NaN"
    text = f"{x:.0f}" if 10**precision - 0.5 <= abs(x) < 99_999.5 else f"{x + 0.0:.{precision}g}"
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else text


def digits(x: float) -> str:
    """A number as a picture sets it: short, and with a true minus sign."""
    return typed(x, 3).replace("-", "−")


def printable(text: object) -> str:
    """A label on one line, with control characters spelled out."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str, length: int = LONGEST_LABEL) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


_EMS = {
    c: em
    for em, characters in [
        (0.33, " .,:;'|ijlI/\\"),
        (0.43, '()[]!"frt-·'),
        (0.64, "0123456789abcdeghknopqsuvxyz_{}*?$`"),
        (0.85, "+−×÷=<>≤^~#&w"),
        (1.0, "mMW%@…"),
    ]
    for c in characters
}


@functools.lru_cache(maxsize=4096)
def width(text: str, bold: bool = False) -> float:
    """Points that `text` needs in a wide font. The reader's fonts are unknown, so none is asked."""
    ems = sum(_EMS.get(c) or (1.1 if _is_wide(c) else 0.8) for c in text)
    return ems * FONT_SIZE * (1.13 if bold else 1)


def _is_wide(c: str) -> bool:
    return unicodedata.east_asian_width(c) in "WF" or c > "\u2100"


def largest(grads: Iterable[float]) -> float:
    return max((abs(g) for g in grads if math.isfinite(g)), default=0.0)


def decades(grads: Iterable[float]) -> float:
    """How many powers of ten the colours must cover, for these gradients to be told apart."""
    powers = [math.log10(abs(g)) for g in grads if g and math.isfinite(g)]
    return max(DECADES, max(powers, default=0) - min(powers, default=0))


def shade(grad: float, top: float, span: float = DECADES) -> str:
    """The colour of a gradient: its hue is the sign, and its depth the size, up to `top`."""
    return _tint(POSITIVE if grad > 0 else NEGATIVE, grad, top, span)


def strength(grad: float, top: float, span: float = DECADES) -> str:
    """The colour of a gradient's size alone."""
    return _tint(STRENGTH, grad, top, span)


def _tint(hue: tuple[int, int, int], grad: float, top: float, span: float) -> str:
    if not math.isfinite(grad):
        return ALARM
    if grad == 0:
        return PAPER
    depth = max(0.12, 1 + (math.log10(abs(grad)) - math.log10(top)) / span)
    return "#" + "".join(f"{round(255 - (255 - channel) * depth):02x}" for channel in hue)
