"""Sentence similarity: how alike two texts are, and which rows of two files match."""
