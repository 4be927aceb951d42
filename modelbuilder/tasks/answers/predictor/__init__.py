"""Finds the answers to questions in passages. Exports carry this package, so of the app it imports only the runtime."""

from .finder import AnswerFinder

__all__ = ["AnswerFinder"]
