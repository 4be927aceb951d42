"""What the Evaluate page, the report and Try it show of a model that answers questions."""
