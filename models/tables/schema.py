"""How raw rows become a network's inputs, and how its output becomes a label again."""

from __future__ import annotations

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from tinygrad_lite.support.words import some
from tinygrad_lite.training import Rows

from . import cells

NAMES_ITS_SCOPES = True  # So record() adds none for the calls in this file.


@dataclass(frozen=True)
class Numeric:
    """A column of numbers. It gives one input, `(x - mean) / deviation`."""

    name: str
    fill: float | None  # What stands in for a gap, if that is known.
    mean: float
    deviation: float

    def scaled(self, x: Any) -> Any:
        """The input for a float or a Value."""
        return (x - self.mean) / self.deviation

    def inputs(self, column: Iterable[float]) -> list[array[float]]:
        """A gap is NaN. It stays so if there is nothing to fill it with."""
        fill = math.nan if self.fill is None else self.fill
        return [array("d", (self.scaled(fill if math.isnan(x) else x) for x in column))]

    def filled(self, column: Iterable[float]) -> int:
        """How many gaps `inputs` fills."""
        return 0 if self.fill is None else sum(map(math.isnan, column))

    def input_names(self) -> list[str]:
        return [self.name]


@dataclass(frozen=True)
class Text:
    """A column of words. It gives an input for each value, which is 1 in the rows that hold it."""

    name: str
    values: list[str]
    shares: list[float]  # Of the training rows. They stand in for a gap or an unknown value.

    def inputs(self, column: Iterable[str]) -> list[array[float]]:
        places = {cells.key(value): k for k, value in enumerate(self.values)}
        codes = [places.get(key, -1) for key in map(cells.key, column)]
        inputs = []
        for k, share in enumerate(self.shares):
            by_code = [0.0] * len(self.values) + [share]  # The code of a gap is -1.
            by_code[k] = 1.0
            inputs.append(array("d", map(by_code.__getitem__, codes)))
        return inputs

    def filled(self, column: Iterable[str]) -> int:
        """How many gaps `inputs` fills."""
        return sum(key is None for key in map(cells.key, column))

    def unknown(self, column: Iterable[str]) -> Counter[str]:
        """The values that were not in the training rows, and how often each comes."""
        known = {None, *map(cells.key, self.values)}
        return Counter(cells.tidy(cell) for cell in column if cells.key(cell) not in known)

    def describe(self, unknown: Counter[str]) -> str:
        return (
            f"Cells of {self.name} with a value that the model has not seen, and treats as a "
            f"gap: {unknown.total():,} ({some(list(unknown))})."
        )

    def input_names(self) -> list[str]:
        return [f"{self.name} = {value}" for value in self.values]


Feature = Numeric | Text


@dataclass(frozen=True)
class Label:
    """The column to predict. The network learns a class's number, or `(y - mean) / deviation`."""

    name: str
    classes: list[str]  # Empty for regression.
    mean: float = 0.0
    deviation: float = 1.0

    def codes(self, column: Iterable[str]) -> array[float]:
        """The number of each cell's class, or NaN. The class "not x" takes all values but x."""
        gaps = cells.GAPS_AMONG_NUMBERS if cells.is_number(self.classes[-1]) else cells.GAPS
        places = dict.fromkeys(map(cells.key, gaps), math.nan)
        places |= {cells.key(name): float(k) for k, name in enumerate(self.classes)}
        other = 0.0 if self.classes[0] == f"not {self.classes[1]}" else math.nan
        return array("d", (places.get(key, other) for key in map(cells.key, column)))

    def scaled(self, column: Iterable[float]) -> array[float]:
        return array("d", ((y - self.mean) / self.deviation for y in column))

    def unscaled(self, output: Any) -> Any:
        """The network's output, a float or a Value, in the label's own units."""
        return output if self.classes else output * self.deviation + self.mean


@dataclass(frozen=True)
class Schema:
    """What a model must know to read other rows as it read those of its own file."""

    columns: list[Feature]
    label: Label
    positions: list[int]  # Of the features and then the label, counting from 0,
    width: int  # among this many columns.
    header: bool
    decimal: str  # The decimal mark, or "" if the file left it open.

    @property
    def features(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def target(self) -> str:
        return self.label.name

    @property
    def classes(self) -> list[str]:
        return self.label.classes

    def _scales_itself(self) -> NoReturn:
        raise AttributeError(
            "a model scales its rows itself, so give it raw ones, as in model.predict(rows): "
            "schema.scaled, schema.means and schema.deviations would scale them twice"
        )

    scaled = means = deviations = property(_scales_itself)

    def input_names(self) -> list[str]:
        return [name for column in self.columns for name in column.input_names()]

    def inputs(self, columns: Iterable[Any]) -> Rows:
        """The network's inputs, from floats for each numeric column and cells for each other."""
        pairs = zip(self.columns, columns, strict=True)
        inputs = [one for feature, column in pairs for one in feature.inputs(column)]
        return Rows(inputs, len(inputs[0]))

    def by_position(self, table: str, width: int) -> Sequence[int]:
        """Where the features are among `width` columns that have no names."""
        *features, label = self.positions
        if width == self.width:
            return features
        if width == self.width - 1:
            return [j - 1 if j > label else j for j in features]
        raise ValueError(
            f"{table} has {width} columns, but the model's file had {self.width}: give the same "
            "ones, with or without the label"
        )
