"""Gives each row of a table, which may be only a text, any number of labels. The table task does most of the work."""
