"""The way from a source to the examples that training uses, in three stages. Each imports only earlier ones.

1. `reading` turns bytes into cells of text.
2. `interpreting` turns cells and the user's column choices into a `Dataset` of typed columns.
3. `selecting` turns a dataset and the settings into the table task's `Examples`, with the checks.
"""
