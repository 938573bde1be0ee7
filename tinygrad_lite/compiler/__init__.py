"""The compiler: from a function of Values to fast code, one stage to a file.

trace     records the function as a Program, and refuses one that a recording would change
simplify  computes constants, shares repeated work and drops what is unused
fuse      finds the dot products in it
gradient  adds the backward pass
python    writes a Program as Python source
native/   writes it as machine code
backend   what those two must be able to do; engines chooses between them
jit       the public entrance
"""
