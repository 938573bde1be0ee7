"""One lock for the libraries with global state: Graphviz, LLVM, and their first import."""

import os
import threading

# It is reentrant, since the garbage collector may free machine code at any time, in any thread.
library_lock = threading.RLock()


def hold_at_fork() -> None:
    """A child that was born inside such a library would hang. The latest lock is taken first."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=library_lock.acquire,
            after_in_parent=library_lock.release,
            after_in_child=library_lock.release,
        )


hold_at_fork()
