"""Encoders outside the BERT family, which are traced into ONNX and used frozen."""
