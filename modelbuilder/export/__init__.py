"""Writes a model out for use elsewhere."""
