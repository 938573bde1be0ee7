"""Tools that find a wrong gradient."""
