"""Pictures of graphs. Nothing here knows what a network is.

graph     a snapshot of the Values, and the tree of their scopes
fold      which scopes are open, and what is shown as one box
titles    what nodes and scopes are called
boxes     what each box says
diagram   the edges between the boxes
look      text, its width, and colours
dot       the DOT source
render    Graphviz's layout, as SVG, PNG or PDF
listing   the same as text
picture   draw()
stepper   steps(); rules spells each rule, and page writes page.html, .css and .js as one file
"""

from .picture import draw
from .stepper.steps import steps

__all__ = ["draw", "steps"]
