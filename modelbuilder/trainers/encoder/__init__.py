"""Pretrained sentence encoders: heads on frozen embeddings, then fine-tuning."""
