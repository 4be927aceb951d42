"""One row in, one answer out: regression, classification and text classification."""
