"""Write a model out for use elsewhere."""
