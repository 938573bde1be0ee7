"""Gradient descent, on any engine."""
