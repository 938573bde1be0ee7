"""grad and the other transforms, and the two modes of differentiation."""
