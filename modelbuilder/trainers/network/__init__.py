"""Neural networks, by PyTorch: one for tables and one for text."""
