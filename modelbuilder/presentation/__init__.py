"""Figures, tables and wording that the window, the command line and the report all draw. It needs no Qt."""
