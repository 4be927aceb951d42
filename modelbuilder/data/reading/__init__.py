"""Turns a file, a folder or a database into cells of text, starting at `read_contents` or `TableReader`."""
