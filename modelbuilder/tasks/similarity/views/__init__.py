"""The views of a model that compares texts, its try-it, and its sketch on the Scenario page."""
