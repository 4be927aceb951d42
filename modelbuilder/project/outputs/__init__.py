"""Writes results whole or not at all, and never over a project or its data."""
