"""Turns columns into arrays, and writes the same steps as ONNX."""
