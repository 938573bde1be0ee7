"""Pictures of graphs. Nothing here knows what a network is.

graph     a snapshot of the Values
names     the caller's names for them
groups    the tree of scopes, and which are alike
grouping  puts the nodes in that tree; statements reads the user's source for it
plan      one choice of open and folded scopes; fold lists the choices worth trying
titles    what nodes and scopes are called
boxes     what each box says; tables arranges leaves in rows, and in heat maps
diagram   the edges between the boxes
fitting   the first choice that is legible on a slide, cut into bands if it is long
sketch    a rough layout, which needs no Graphviz
look      text, its width, and colours
numbers   numbers as they are, blank on a worksheet, or marked as wrong
dot       the DOT source
render    Graphviz's layout, as SVG, PNG or PDF
listing   the same as text
picture   draw()
flow      gradient_flow()
stepper   steps()
"""

from .flow import gradient_flow
from .picture import draw
from .stepper.steps import steps

__all__ = ["draw", "gradient_flow", "steps"]
