"""A progress bar that appears only if a job turns out to be long, and someone is watching."""

from __future__ import annotations

import importlib.util
import sys
import time
from typing import Any

PATIENCE = 0.5  # Seconds. A shorter job does not even import tqdm.


class Progress:
    """Use in a `with` block, and call `advance` as the work gets done."""

    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit, self.done = total, unit, 0
        self.due = time.monotonic() + PATIENCE
        self.bar: Any = None

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def advance(self, amount: int) -> None:
        self.done += amount
        if self.bar is not None:
            self.bar.update(amount)
        elif time.monotonic() > self.due and _watched():
            from tqdm import tqdm

            self.bar = tqdm(total=self.total, initial=self.done, unit=self.unit, leave=False)


def _watched() -> bool:
    on_screen = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    return on_screen and importlib.util.find_spec("tqdm") is not None
