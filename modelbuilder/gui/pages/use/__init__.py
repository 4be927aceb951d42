"""The Use page and its parts."""
