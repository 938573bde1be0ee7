"""The command `tinygrad-lite`.

arguments    the options, and errors as one line
commands     what each command does
source       the data of train and sweep
report       the result of train
predictions  the result of predict
formula      the graph that draw shows
streams      stdout and stderr
"""

from .arguments import main

__all__ = ["main"]
