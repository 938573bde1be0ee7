"""The compiler: from a function of Values to straight-line code, one stage to a file.

trace       records the function as a Program, and its gradient as another
simplify    computes constants, shares repeated work and drops what is unused
python      writes a Program as Python source
elementary  rewrites exp, log and tanh as arithmetic that vector instructions can do
llvm        writes a Program as LLVM IR; descent.ll is the training loop around it
machine     turns IR into machine code
native      calls that code
engines     chooses between python and native
jit         the public entrance
"""
