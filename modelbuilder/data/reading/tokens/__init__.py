"""Turns files of tagged tokens into tables with a row for each text, so that every page and command can read them."""
