"""Reads texts and their spans, in the forms that labelling tools write."""
