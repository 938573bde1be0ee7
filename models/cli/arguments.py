"""The command line: its arguments and its errors. What each command does is in commands.py."""

from __future__ import annotations

import argparse
import re
import sys
import warnings
from typing import Any, NoReturn

from tinygrad_lite import __version__
from tinygrad_lite.training import ENGINES

from . import commands, streams
from .source import DECIMAL_MARKS

EXAMPLES = {
    "train": [
        "train xor --hidden 2 --seed 7 --plot stuck.png",
        "train penguins.csv --target species --holdout 0.2 --save model.json",
        "train penguins.csv --target body_mass_g --hidden 8 --optimizer adam",
    ],
    "predict": ["predict model.json penguins.csv -o predictions.csv"],
    "sweep": ["sweep xor --hidden 2 --seeds 100 --plot sweep.png"],
    "draw": ['draw "tanh(w*x + b)" w=-3 x=2 b=6.88 -o neuron.svg'],
}
DATA = "xor, ring, a CSV file, or - for standard input"
DECIMAL = "the decimal mark, if the file is ambiguous"
NEGATED_FORMULA = re.compile(r"(?!(-h|-o|--help|--output|--blank|--quiz)($|=))-")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_fail(f"{message} (see {self.prog} --help)", 2))


def _help(*names: str) -> dict[str, Any]:
    lines = "".join(f"\n  tinygrad-lite {line}" for name in names for line in EXAMPLES[name])
    return {"epilog": f"examples:{lines}", "formatter_class": argparse.RawDescriptionHelpFormatter}


def sizes(text: str) -> int | list[int]:
    return [int(size) for size in text.split(",")] if "," in text else int(text)


def _training_options(command: Parser) -> None:
    add = command.add_argument
    add("data", metavar="DATA", help=DATA)
    add(
        "--hidden",
        type=sizes,
        default=3,
        metavar="N",
        help="hidden units, or 8,8 for two layers (default: 3)",
    )
    add("--lr", type=float, help="learning rate (default: 0.5 for classes, with plain descent)")
    add("--optimizer", choices=commands.OPTIMIZERS, default="sgd", help="(default: sgd)")
    add("--weight-decay", type=float, default=0.0, metavar="X", help="try 0.01 (default: 0)")
    add(
        "--epochs", type=int, default=2000, metavar="N", help="passes over the rows (default: 2000)"
    )
    add("--batch-size", type=int, metavar="N", help="rows in each step (default: all)")
    add("--engine", choices=ENGINES, help="what runs the training (default: the fastest)")
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--plot", metavar="FILE", help="write a plot: .png, .svg or .pdf")
    for_files = command.add_argument_group("CSV files (columns go by name, or by number from 1)")
    add = for_files.add_argument
    add("--target", metavar="COLUMN", help="the label (default: the last column)")
    add(
        "--positive", metavar="CLASS", help="the class that counts as 1 (default: the later of two)"
    )
    add("--task", choices=["classify", "regress"], help="(default: judged from the label)")
    add("--features", metavar="A,B", help="the inputs (default: all but IDs and free text)")
    add("--no-standardize", action="store_true", help="leave the features unscaled")
    add("--decimal", choices=DECIMAL_MARKS, help=DECIMAL)


def parser() -> Parser:
    top = Parser(
        prog="tinygrad-lite",
        description="Train small networks, and draw backpropagation.",
        **_help(*EXAMPLES),
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str) -> Parser:
        run = getattr(commands, name)
        made = subparsers.add_parser(
            name, help=run.__doc__, description=run.__doc__, allow_abbrev=False, **_help(name)
        )
        made.set_defaults(run=run)
        return made

    train = command("train")
    _training_options(train)
    add = train.add_argument
    add(
        "--seed",
        type=int,
        default=0,
        help="sets the start, the batches and the holdout (default: 0)",
    )
    add("--holdout", type=float, metavar="FRACTION", help="keep this share of the rows for a test")
    add("--save", metavar="FILE", help="write the model as JSON")
    add("--graph", metavar="FILE", help="draw the loss: .svg, .png, .pdf, .dot, or .html for steps")
    add("--replay", metavar="FILE", help="animate the training: .gif")

    add = command("predict").add_argument
    add("model", metavar="MODEL", help="a file from train --save")
    add("data", metavar="DATA", help=DATA)
    add("-o", "--output", metavar="FILE", help="write the CSV here (default: print it)")
    add("--decimal", choices=DECIMAL_MARKS, help=DECIMAL)

    sweep = command("sweep")
    _training_options(sweep)
    sweep.add_argument(
        "--seeds",
        type=int,
        default=100,
        metavar="N",
        help="train from seeds 0 to N-1 (default: 100)",
    )

    add = command("draw").add_argument
    add("formula", metavar="FORMULA", help="in Python's notation")
    add("values", metavar="NAME=NUMBER", nargs="*", help="a value for each name in it")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".svg, .png, .pdf, .dot, or .html for steps (default: print a listing)",
    )
    add(
        "--blank", choices=["grad", "data", "both"], help="leave these numbers out, for a worksheet"
    )
    add("--quiz", action="store_true", help="make the .html page a quiz")
    return top


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    words = sys.argv[1:] if argv is None else list(argv)
    if words[:1] == ["draw"] and words[1:2] and NEGATED_FORMULA.match(words[1]):
        words[1] = f" {words[1]}"  # A formula that starts with a minus is no option.
    top = parser()
    args, extra = top.parse_known_args(words)
    if extra and (args.command != "draw" or any(word.startswith("-") for word in extra)):
        top.error(f"unrecognized arguments: {' '.join(extra)}")
    if extra:  # Values that were typed after -o.
        args.values += extra
    streams.prepare()
    try:
        with warnings.catch_warnings(record=True) as warned:
            args.run(args)
        if warned:  # Such as a letter that matplotlib's font lacks.
            streams.remark(f"Warning: {warned[0].message}")
        return 0
    except BrokenPipeError:  # Whoever reads the output has seen enough.
        return 1
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, TypeError, ArithmeticError, ImportError, MemoryError) as error:
        return _fail(str(error) or "out of memory")


def _fail(message: object, status: int = 1) -> int:
    streams.remark(" ".join(["tinygrad-lite:", *str(message).splitlines()]))
    return status
