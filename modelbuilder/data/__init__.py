"""Read a source, infer what its columns hold, and check it."""
