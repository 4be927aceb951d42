"""Model Builder: from a spreadsheet to a trained, understood, exported model."""

__version__ = "1.0.0"
