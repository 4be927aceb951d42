"""Encoders of the BERT family, which can be fine-tuned and are read without transformers."""
