"""steps: backpropagation one step at a time, as text, stills and a page."""
