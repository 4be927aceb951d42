"""Plans a join for training: its key, its cut-off and its columns. The runtime's `joins` then makes the values."""
