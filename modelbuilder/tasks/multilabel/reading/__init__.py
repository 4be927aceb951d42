"""Reads the labels of each row, from one column or from several."""
