"""The desktop window: a wizard that leads from data to an exported model."""
