"""The parts that the trainers built on PyTorch share."""
