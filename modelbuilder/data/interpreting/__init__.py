"""Turns cells into typed columns, starting at `load_dataset`. It knows nothing of labels or scenarios."""
