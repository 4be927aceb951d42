"""Reads passages, questions and answers, and finds each answer's place in its passage."""

from modelbuilder.tasks.answers.reading.questions import read_answers

__all__ = ["read_answers"]
