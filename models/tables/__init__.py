"""Data for a network: CSV files, their columns, and saved models."""
