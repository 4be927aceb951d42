"""Where a model is right and wrong, and why."""
