"""Runs trials on the workers of a Dask cluster. Only `connecting` imports Dask, which is an optional extra."""
