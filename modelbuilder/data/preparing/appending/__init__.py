"""Adds the rows of further files to a project's data, starting at `table.with_appended_rows`."""
