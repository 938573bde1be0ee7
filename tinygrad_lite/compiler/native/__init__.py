"""The "native" engine: all that knows LLVM."""
