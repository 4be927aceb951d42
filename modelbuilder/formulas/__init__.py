"""Reads formulas that are written as in Excel. `runtime.formulas` works them out."""
