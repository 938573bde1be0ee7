"""The "native" engine: all that knows LLVM. Each lane of a vector holds one row.

elementary  exp, log, tanh and sin as arithmetic that vector instructions can do
ir          writes LLVM IR: loops, loads, and a Program's instructions on vectors
straight    a small program as straight-line code
schedule    a large program as groups of like instructions, in a table
loops       the few loops that run such a table
kernels     puts the pieces of one module together; the .ll files are the code around the rows
machine     turns IR into machine code
memory      lays numbers out for that code
descent     calls its training loop
runtime     calls the rest, and is what the compiler sees of all this

The order of all additions depends on the job alone, and none is fused with a multiplication. So
neither the processor nor the number of threads changes a bit of the result.
"""
