"""Lists to act on: the top rows of a scored file, with the chosen columns and their reasons."""
