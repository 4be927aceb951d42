"""Lets people mark entities, in the window or in a file that they fill in."""
