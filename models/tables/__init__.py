"""Data for a network: CSV files, their columns, and saved models.

cells     what the text of a cell means
layout    where the table is among the rows of a file
csvfile   a file, as columns of text
columns   what each column is good for
schema    how raw rows become a network's inputs
dataset   the checks on X and Y, and the built-in data sets
examples  from a file to rows that a network can train on
raw       the same for lists, dicts and data frames
storage   a model as JSON
"""
