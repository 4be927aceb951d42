"""The Python API, and the parts of it that the command line shares: options, sessions and training."""
