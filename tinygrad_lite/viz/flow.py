"""gradient_flow: how large the gradient is in each scope, as a table with bars and as a plot."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..support import checks, figures, files
from ..value import Value
from . import look, titles
from .graph import Graph
from .groups import Group, classes, runs, side_by_side

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BAR = 24  # Characters.
MOST_STAGES = 30  # Rows for a graph that has no scopes.
MOST_LABELS = 70  # In a plot.
ZERO_COLOUR, SIZE_COLOUR = "#999999", "#3a9a66"


class Row(NamedTuple):
    """One scope, or like scopes that work side by side, such as the rows of a batch."""

    name: str
    level: int  # How many rows it lies inside.
    size: float  # The mean of |gradient| over the Values that were made in it.
    zeros: float  # The share of those Values whose gradient is exactly 0.
    values: int  # How many they are.


class GradientFlow(Sequence[Row]):
    """The rows, in the order of the forward pass. It prints as a table."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        powers = [math.log10(row.size) for row in rows if 0 < row.size < math.inf] or [0.0]
        self._highest = math.ceil(max(powers))
        self._lowest = min(math.ceil(min(powers)) - 1, self._highest - look.DECADES)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, i: Any) -> Any:
        return self._rows[i]

    def _length(self, row: Row) -> float:
        """Of a row's bar, in powers of ten."""
        return math.log10(row.size) - self._lowest if 0 < row.size < math.inf else 0

    def __repr__(self) -> str:
        span = self._highest - self._lowest
        low, high = f"1e{self._lowest}", f"1e{self._highest}"
        lines = [("scope", "mean |grad|", "zeros", low + high.rjust(BAR - len(low)))]
        for row in self._rows:
            bar = "#" * math.ceil(BAR * self._length(row) / span)
            name = "  " * row.level + row.name
            lines.append((name, look.typed(row.size, 3), _percent(row.zeros), bar))
        width = max(len(line[0]) for line in lines)
        return "\n".join(
            f"{name:{width}}  {size:>11}  {zeros:>5}  {bar}".rstrip()
            for name, size, zeros, bar in lines
        )

    def plot(self) -> Figure:
        """A matplotlib Figure: the sizes on a logarithmic axis, and the shares that are 0."""
        places = range(len(self))
        height = 1.1 + 0.24 * min(len(self), MOST_LABELS)
        figure = figures.new(9, height)
        sizes, zeros = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
        sizes.barh(places, [*map(self._length, self)], left=self._lowest, color=SIZE_COLOUR)
        zeros.barh(places, [100 * row.zeros for row in self], color=ZERO_COLOUR)
        labelled = places[:: math.ceil(len(self) / MOST_LABELS)]
        for i in labelled:
            end, text = self._lowest + self._length(self[i]), look.digits(self[i].size)
            sizes.text(end, i, f" {text}", va="center", size=9)
        names = ["    " * self[i].level + self[i].name for i in labelled]
        sizes.set_yticks(labelled, names, ha="left", parse_math=False)
        sizes.tick_params("y", length=0, pad=0.62 * max(map(look.width, names)) + 10)
        zeros.tick_params("y", length=0)
        span = self._highest - self._lowest
        powers = range(self._lowest, self._highest + 1, math.ceil(span / 10))
        sizes.set_xticks(powers, [f"$10^{{{power}}}$" for power in powers])
        sizes.set(xlabel="mean size of the gradient", ylim=(len(self) - 0.4, -0.6))
        sizes.set_xlim(self._lowest, self._highest + 0.1 * span)
        zeros.set(xlabel="exactly 0 (%)", xlim=(0, 100))
        for axes in (sizes, zeros):
            axes.spines[["top", "right"]].set_visible(False)
        return figure

    def save(self, path: files.PathLike) -> None:
        """Write the plot to a file whose name ends in .png, .svg or .pdf."""
        figures.save(self.plot(), path)


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def gradient_flow(root: Value, *, names: object = None) -> GradientFlow:
    """Measure the gradient of `root` in each scope. It needs no `backward()`, and sets no `.grad`.

    With `names`, as for `draw`, each array of parameters gets a row too.

    >>> from tinygrad_lite import scope
    >>> h = Value(1.0)
    >>> for t in range(3):
    ...     with scope(f"step {t}"):
    ...         h = h / 10
    >>> gradient_flow(h)
    scope   mean |grad|  zeros  1e-3                 1e0
    step 0         0.01     0%  ########
    step 1          0.1     0%  ################
    step 2            1     0%  ########################
    """
    graph = Graph(checks.value("root", root), names)
    return GradientFlow([*_rows(graph, [graph.top], 0)] if graph.top.height else _stages(graph))


def _row(graph: Graph, name: str, level: int, nodes: list[int]) -> Row:
    grads = [graph.derivatives[n] for n in nodes]
    size = sum(abs(grad) / len(grads) for grad in grads)
    return Row(name, level, size, zeros=grads.count(0) / len(grads), values=len(grads))


def _rows(graph: Graph, outer: list[Group], level: int) -> Iterator[Row]:
    """The rows for what lies inside `outer`."""
    bundles = [
        bundle
        for run in runs(outer)
        if run[0].is_scope or (run[0].name and not run[0].operations)
        for bundle in (side_by_side(run) if run[0].operations else classes(run, lambda g: g.name))
    ]
    computing = [bundle for bundle in bundles if bundle[0].operations]
    namesakes = Counter(titles.merged(graph, bundle) for bundle in bundles)
    for bundle in sorted(bundles, key=lambda bundle: bundle[0].members[0]):
        members = [n for group in bundle for n in group.members]
        operations = [n for n in members if graph.inputs[n]]
        name = titles.merged(graph, bundle)
        if operations and len(computing) == 1 and _repeats(bundle, outer, level):
            yield from _rows(graph, bundle, level)
            continue
        if namesakes[name] > 1 and bundle[0].uses:  # Say which "linear" it is.
            read = [graph.group_of[x] for n in operations for x in graph.inputs[n] if x is not None]
            arrays = dict.fromkeys(group.name for group in read if group.shape)
            name += f" ({look.shortened(', '.join(arrays))})"
        yield _row(graph, name, level, operations or members)
        yield from _rows(graph, bundle, level + 1) if operations else []


def _repeats(only: list[Group], outer: list[Group], level: int) -> bool:
    """Whether the only scopes inside `outer` would tell nothing new, as a layer's neurons do."""
    first = only[0]
    if level == 0:  # The function, or the loop over the data, around the whole model.
        return first.kind != "scope" and first.height > 0
    return len(only) > len(outer) or first.name[-1:].isdigit()


def _stages(graph: Graph) -> list[Row]:
    """With no scopes to go by, we go by the distance from the leaves."""
    step = math.ceil((graph.top.depth + 1) / MOST_STAGES)
    rows = []
    by_depth = sorted(graph.top.members, key=graph.depth.__getitem__)
    for nodes in classes(by_depth, lambda n: graph.depth[n] // step):
        first, last = graph.depth[nodes[0]], graph.depth[nodes[-1]]
        name = f"depth {first}" if first == last else f"depths {first} to {last}"
        rows.append(_row(graph, name, 0, nodes))
    return rows
