"""One lock for the libraries with global state: Graphviz, LLVM, and their first import."""

import logging  # noqa: F401 (fork must take our lock before that of logging, so it registers first)
import os
import threading

# It is reentrant, since the garbage collector may free machine code at any time, in any thread.
library_lock = threading.RLock()

if hasattr(os, "register_at_fork"):  # A child that was born inside such a library would hang.
    os.register_at_fork(
        before=library_lock.acquire,
        after_in_parent=library_lock.release,
        after_in_child=library_lock.release,
    )
