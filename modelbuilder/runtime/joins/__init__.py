"""Brings in the columns of a related table, or summaries of its rows, in the same way for training and for scoring."""
