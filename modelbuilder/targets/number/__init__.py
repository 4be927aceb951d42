"""A label that is a number on a scale."""
