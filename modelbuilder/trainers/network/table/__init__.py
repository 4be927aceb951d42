"""The neural network for tables."""
