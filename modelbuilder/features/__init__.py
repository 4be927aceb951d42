"""Columns to arrays, and the same steps as ONNX."""
