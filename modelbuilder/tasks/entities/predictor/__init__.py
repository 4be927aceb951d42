"""Finds entities in texts, in the app and in an export alike."""

from .finder import Entity, EntityFinder

__all__ = ["Entity", "EntityFinder"]
