"""Finding names, places and other entities in text."""
