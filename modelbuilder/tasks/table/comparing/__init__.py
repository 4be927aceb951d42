"""Finds the rows on which two runs can fairly be compared: in a file, or in the project itself."""
