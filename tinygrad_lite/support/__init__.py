"""Plumbing: checks of arguments, files and progress bars."""
