"""The neural network for text, which reads a bag of n-grams."""
