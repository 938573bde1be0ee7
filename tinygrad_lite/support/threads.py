"""Work on several threads, which Ctrl-C can always interrupt."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable

PATIENCE = 0.1  # Seconds. On Windows, a wait with no timeout does not hear Ctrl-C.


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def together(work: Callable[[], None], count: int, *, join_in: bool) -> None:
    """Run `work` on up to `count` threads. Each call must take tasks until there are none left.

    Python cannot see Ctrl-C from inside machine code, so this thread should `join_in` on short
    work only. If the wait is interrupted, the caller must tell the other threads to stop.
    """
    if count == 1 and join_in:
        return work()
    errors: list[BaseException] = []

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)

    workers = []
    for _ in range(count - join_in):
        worker = threading.Thread(target=guarded, daemon=True)
        try:
            worker.start()
        except RuntimeError:  # A browser has no threads, and a process may be short of memory.
            break
        workers.append(worker)
    if join_in or not workers:
        work()
    for worker in workers:
        while worker.is_alive() and not errors:
            worker.join(PATIENCE)
    if errors:
        raise errors[0]
