"""One folder for each task: what its scenarios do in the worker, and all that is only their own."""
