"""Turns cells into the values that a model takes, by the `ColumnRule` of each column."""
