"""Carries out a project's steps on its data, starting at `prepared_dataset`. Each kind of step has a module."""
