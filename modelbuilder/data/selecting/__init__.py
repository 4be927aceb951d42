"""Chooses the rows and columns that the table task trains on, starting at `prepare_examples`."""
