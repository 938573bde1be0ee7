"""Sweeps, diagnosis and plots."""
