"""Finds things in pictures, and draws a box around each."""
