"""Finds the table among a file's rows: it is the block of rows that agree on their columns' kinds."""
