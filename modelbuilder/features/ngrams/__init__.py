"""Word and character n-grams of texts, in any script."""
