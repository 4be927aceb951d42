"""Parse cells and run the graph. Exports carry this package as it is, so its imports are relative."""
