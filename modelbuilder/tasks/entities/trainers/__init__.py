"""The trainers of models that find entities."""
