"""Finds the rows that are most worth labelling, suggests their labels, and takes labels in from files."""
