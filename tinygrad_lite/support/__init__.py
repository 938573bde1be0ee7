"""Plumbing.

checks    arguments, with errors that name them
files     writing, so that a failure leaves the old file whole
figures   plots, each on a sheet that shows itself in Jupyter
words     counts and lists in sentences
progress  a bar for long jobs
threads   work that Ctrl-C can interrupt; locks keeps libraries safe across fork
bytecode  the names that a function's code reads
"""
