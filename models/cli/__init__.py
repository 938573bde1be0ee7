"""The command `tinygrad-lite`."""

from .arguments import main

__all__ = ["main"]
