"""A Figure that shows itself in Jupyter, without pyplot's global state."""

import io

from matplotlib.figure import Figure


class Sheet(Figure):
    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()

    def show(self, warn: bool = True) -> None:
        """Open a window. Only now does pyplot get to know the figure."""
        from matplotlib import pyplot

        pyplot.figure(FigureClass=lambda **settings: self)  # type: ignore[arg-type]
        pyplot.show()
